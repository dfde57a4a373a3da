//! Where the tokens that are being read stand in the conversation, as attention needs to know it.

use candle_core::{Device, Result, Tensor};
use candle_nn::rotary_emb::rope;

use crate::config::Config;

/// The `count` positions from `start` on. It is worked out once, and serves every block.
pub(super) struct Positions {
    pub(super) start: usize,
    pub(super) count: usize,
    cosines: Tensor,
    sines: Tensor,
    mask: Tensor,
}

impl Positions {
    pub(super) fn new(config: &Config, start: usize, count: usize) -> Result<Self> {
        let angles = rotation_angles(config, start, count)?;
        Ok(Self {
            start,
            count,
            cosines: angles.cos()?,
            sines: angles.sin()?,
            mask: causal_mask(config, start, count)?,
        })
    }

    pub(super) fn end(&self) -> usize {
        self.start + self.count
    }

    /// Applies the rotary embedding to queries or keys.
    pub(super) fn rotate(&self, by_head: &Tensor) -> Result<Tensor> {
        rope(by_head, &self.cosines, &self.sines)
    }

    pub(super) fn hide_later_tokens(&self, scores: Tensor) -> Result<Tensor> {
        // A single token has none after it.
        if self.count <= 1 {
            return Ok(scores);
        }
        scores.broadcast_add(&self.mask)
    }
}

/// A row for each position, with an angle for each pair of numbers in a head.
fn rotation_angles(config: &Config, start: usize, count: usize) -> Result<Tensor> {
    let pairs = config.head_size() / 2;
    let mut angles = Vec::with_capacity(count * pairs);
    for position in start..start + count {
        for pair in 0..pairs {
            let positions_per_radian = config.rope_theta.powf(pair as f32 / pairs as f32);
            angles.push(position as f32 / positions_per_radian);
        }
    }
    Tensor::from_vec(angles, (count, pairs), &Device::Cpu)
}

/// Minus infinity where a token would see a later one, and zero elsewhere. It has a row for each
/// position, repeated for each of the heads that share their keys.
fn causal_mask(config: &Config, start: usize, count: usize) -> Result<Tensor> {
    let stacked_heads = config.num_attention_heads / config.num_key_value_heads;
    let end = start + count;
    let mut rows = Vec::with_capacity(count * end);
    for position in start..end {
        for seen in 0..end {
            let is_later = seen > position;
            rows.push(if is_later { f32::NEG_INFINITY } else { 0.0 });
        }
    }
    let shape = (stacked_heads * count, end);
    Tensor::from_vec(rows.repeat(stacked_heads), shape, &Device::Cpu)
}
