//! The Llama forward pass, with weights quantized to 8 bits as they load.
//!
//! One pass reads tokens of several conversations, so that the weights are fetched from memory once
//! for all of them. A token's numbers are worked out in a fixed order from its own conversation
//! alone. They are thus the same in any company, and on any number of threads.

mod attention;
mod block;
mod matrix;
mod memory;
mod norm;
mod rotation;
mod tensor_file;

use rayon::prelude::*;

use self::block::Block;
use self::matrix::{Inputs, Matrix};
pub(crate) use self::memory::{Memory, PAGE_TOKENS, Page};
use self::norm::Norm;
use self::rotation::Rotation;
use self::tensor_file::{OwnedTensor, TensorFile};
use crate::TensorError;
use crate::config::Config;

const EMBEDDING: &str = "model.embed_tokens";
const HEAD: &str = "lm_head";

pub(crate) struct Llama {
    config: Config,
    embedding: OwnedTensor,
    blocks: Vec<Block>,
    final_norm: Norm,
    head: Matrix,
}

/// The next tokens of one conversation.
pub(crate) struct Passage<'a> {
    /// At least one, and no more than the page that `memory` is filling has room for.
    pub(crate) tokens: &'a [u32],
    pub(crate) memory: &'a mut Memory,
}

/// Where a token that is being read stands.
struct Place {
    /// Its passage, among those of the pass.
    passage: usize,
    /// How many tokens of its conversation come before it.
    position: usize,
    rotation: Rotation,
}

impl Llama {
    /// `bytes` are those of a safetensors file.
    pub(crate) fn load(bytes: &[u8], config: Config) -> Result<Self, TensorError> {
        let file = TensorFile::new(bytes)?;
        let by_token = [config.vocab_size, config.hidden_size];
        let embedding = file.tensor(EMBEDDING, &by_token)?.into_owned();
        let blocks = (0..config.num_hidden_layers)
            .into_par_iter()
            .map(|layer| Block::load(&file, &config, layer))
            .collect::<Result<_, _>>()?;
        // A small model has no head of its own, and uses its embedding twice.
        let head_name = if file.has(HEAD) { HEAD } else { EMBEDDING };
        Ok(Self {
            embedding,
            blocks,
            final_norm: Norm::load(&file, "model.norm", &config)?,
            head: Matrix::quantize(&file.tensor(head_name, &by_token)?),
            config,
        })
    }

    pub(crate) fn context_length(&self) -> usize {
        self.config.max_position_embeddings
    }

    /// Reads each passage into its memory. Returns the state after the last token of each.
    pub(crate) fn read(&self, passages: &mut [Passage<'_>]) -> Vec<Vec<f32>> {
        let mut places = Vec::new();
        let mut states = Vec::new();
        let mut last_rows = Vec::new();
        for (index, passage) in passages.iter_mut().enumerate() {
            for &token in passage.tokens {
                let position = passage.memory.add_token(&self.config);
                places.push(Place {
                    passage: index,
                    position,
                    rotation: Rotation::at(position, &self.config),
                });
                states.push(self.embedding.row(token as usize));
            }
            last_rows.push(states.len() - 1);
        }
        for block in &self.blocks {
            block.forward(&self.config, &mut states, &places, passages);
        }
        last_rows
            .into_iter()
            .map(|row| std::mem::take(&mut states[row]))
            .collect()
    }

    /// For each state, the score of each token as the next one.
    pub(crate) fn logits(&self, states: &[Vec<f32>]) -> Vec<Vec<f32>> {
        let normed = Inputs::of(states, |state| self.final_norm.apply(state));
        self.head.times(&normed)
    }
}
