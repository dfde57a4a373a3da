//! One transformer block: attention, then a feed-forward network.

use candle_core::quantized::QMatMul;
use candle_core::{Module, Result, Tensor};
use candle_nn::ops::{rms_norm, softmax_last_dim};

use super::memory::KeysAndValues;
use super::positions::Positions;
use super::tensor_file::TensorFile;
use crate::config::Config;

pub(super) struct Block {
    attention_norm: Tensor,
    query: QMatMul,
    key: QMatMul,
    value: QMatMul,
    output: QMatMul,
    mlp_norm: Tensor,
    gate: QMatMul,
    up: QMatMul,
    down: QMatMul,
}

impl Block {
    pub(super) fn load(file: &TensorFile, index: usize) -> Result<Self> {
        let layer = |name| format!("model.layers.{index}.{name}");
        Ok(Self {
            attention_norm: file.as_floats(&layer("input_layernorm"))?,
            query: file.quantized(&layer("self_attn.q_proj"))?,
            key: file.quantized(&layer("self_attn.k_proj"))?,
            value: file.quantized(&layer("self_attn.v_proj"))?,
            output: file.quantized(&layer("self_attn.o_proj"))?,
            mlp_norm: file.as_floats(&layer("post_attention_layernorm"))?,
            gate: file.quantized(&layer("mlp.gate_proj"))?,
            up: file.quantized(&layer("mlp.up_proj"))?,
            down: file.quantized(&layer("mlp.down_proj"))?,
        })
    }

    /// Takes and returns a row for each new token, and writes their keys and values to `memory`.
    pub(super) fn forward(
        &self,
        config: &Config,
        states: &Tensor,
        positions: &Positions,
        memory: &KeysAndValues,
    ) -> Result<Tensor> {
        let normed = rms_norm(states, &self.attention_norm, config.rms_norm_eps)?;
        let new = self.keys_and_values(config, &normed, positions)?;
        memory.write(positions.start, &new)?;
        let seen = memory.part(0, positions.end())?;
        let states = (states + self.attend(config, &normed, positions, &seen)?)?;

        let normed = rms_norm(&states, &self.mlp_norm, config.rms_norm_eps)?;
        states + self.feed_forward(&normed)?
    }

    fn keys_and_values(
        &self,
        config: &Config,
        normed: &Tensor,
        positions: &Positions,
    ) -> Result<KeysAndValues> {
        let heads = config.num_key_value_heads;
        let size = config.head_size();
        let keys = split_by_head(&self.key.forward(normed)?, heads, size)?;
        let values = split_by_head(&self.value.forward(normed)?, heads, size)?;
        Ok(KeysAndValues {
            keys: positions.rotate(&keys)?.squeeze(0)?,
            values: values.squeeze(0)?,
        })
    }

    fn attend(
        &self,
        config: &Config,
        normed: &Tensor,
        positions: &Positions,
        seen: &KeysAndValues,
    ) -> Result<Tensor> {
        let heads = config.num_attention_heads;
        let size = config.head_size();
        let queries = split_by_head(&self.query.forward(normed)?, heads, size)?;
        let queries = positions.rotate(&queries)?;
        // Heads that share keys are stacked as rows, so the keys need no copying.
        let stacked = queries.reshape((config.num_key_value_heads, (), size))?;
        let scaled = (stacked / (size as f64).sqrt())?;

        let scores = scaled.matmul(&seen.keys.t()?)?;
        let scores = positions.hide_later_tokens(scores)?;
        let mixed = softmax_last_dim(&scores)?.matmul(&seen.values)?;

        let by_token = mixed
            .reshape((heads, positions.count, size))?
            .transpose(0, 1)?
            .reshape((positions.count, heads * size))?;
        self.output.forward(&by_token)
    }

    fn feed_forward(&self, normed: &Tensor) -> Result<Tensor> {
        let gate = self.gate.forward(normed)?.silu()?;
        let gated = (gate * self.up.forward(normed)?)?;
        self.down.forward(&gated)
    }
}

/// Turns `[tokens, heads × size]` into `[1, heads, tokens, size]`.
fn split_by_head(rows: &Tensor, heads: usize, size: usize) -> Result<Tensor> {
    let tokens = rows.dim(0)?;
    rows.reshape((1, tokens, heads, size))?
        .transpose(1, 2)?
        .contiguous()
}
