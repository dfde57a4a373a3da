//! What one token takes from itself and the tokens before it.

use std::ops::Range;

use super::memory::{Layer, Memory, PAGE_TOKENS};
use crate::config::Config;

/// The keys and values that one token can see in one block.
pub(super) struct Seen<'a> {
    pages: Vec<&'a Layer>,
    tokens: usize,
}

impl<'a> Seen<'a> {
    pub(super) fn at(position: usize, layer: usize, memory: &'a Memory) -> Self {
        let tokens = position + 1;
        Self {
            pages: memory.layers(layer, tokens).collect(),
            tokens,
        }
    }

    /// For each head of `queries`, the values mixed by how well their keys fit it.
    #[inline(always)]
    pub(super) fn attend(&self, queries: &[f32], config: &Config) -> Vec<f32> {
        let size = config.head_size();
        let heads_per_key = config.num_attention_heads / config.num_key_value_heads;
        let mut mixed = vec![0.0; queries.len()];
        let heads = queries.chunks_exact(size).zip(mixed.chunks_exact_mut(size));
        for (head, (query, mixed)) in heads.enumerate() {
            let start = head / heads_per_key * size;
            let part = start..start + size;
            let mut shares = self.scores(query, part.clone());
            softmax(&mut shares);
            self.mix(&shares, part, mixed);
        }
        mixed
    }

    /// `part` is the head's numbers among those of a key.
    #[inline(always)]
    fn scores(&self, query: &[f32], part: Range<usize>) -> Vec<f32> {
        let scale = (query.len() as f32).sqrt().recip();
        let mut scores = Vec::with_capacity(self.pages.len() * PAGE_TOKENS);
        for page in &self.pages {
            let mut of_page = [0.0; PAGE_TOKENS];
            for (number, keys) in query.iter().zip(&page.keys[part.clone()]) {
                add_scaled(&mut of_page, number * scale, keys);
            }
            scores.extend(of_page);
        }
        scores.truncate(self.tokens);
        scores
    }

    #[inline(always)]
    fn mix(&self, shares: &[f32], part: Range<usize>, mixed: &mut [f32]) {
        for (page, shares) in self.pages.iter().zip(shares.chunks(PAGE_TOKENS)) {
            let values = page.values.chunks_exact(page.keys.len());
            for (value, &share) in values.zip(shares) {
                add_scaled(mixed, share, &value[part.clone()]);
            }
        }
    }
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], scale: f32, numbers: &[f32]) {
    for (sum, number) in sums.iter_mut().zip(numbers) {
        *sum += scale * number;
    }
}

#[inline(always)]
fn softmax(scores: &mut [f32]) {
    let highest = scores.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let mut total = 0.0;
    for score in scores.iter_mut() {
        *score = (*score - highest).exp();
        total += *score;
    }
    for score in scores {
        *score /= total;
    }
}
