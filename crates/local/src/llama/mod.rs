//! The Llama forward pass, with weights quantized to 8 bits as they load.

use std::path::Path;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::safetensors::BufferedSafetensors;
use candle_core::{DType, Device, Module, Result, Tensor};
use candle_nn::ops::{rms_norm, softmax_last_dim};
use candle_nn::rotary_emb::rope;

use crate::config::Config;

pub(crate) struct Llama {
    config: Config,
    embedding: Tensor,
    blocks: Vec<Block>,
    final_norm: Tensor,
    head: QMatMul,
}

struct Block {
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

/// The keys and values of one conversation: two tensors a block, each `[heads, room, head size]`.
pub(crate) struct Memory {
    tensors: Vec<Tensor>,
    length: usize,
}

/// The keys and values of a stretch of tokens.
pub(crate) struct Stretch(Vec<Tensor>);

impl Llama {
    pub(crate) fn load(path: &Path, config: Config) -> Result<Self> {
        let file = BufferedSafetensors::new(std::fs::read(path)?)?;
        let stored = |name: &str| file.load(&format!("{name}.weight"), &Device::Cpu);
        let vector = |name: &str| stored(name)?.to_dtype(DType::F32);
        let matrix =
            |name: &str| QMatMul::from_qtensor(QTensor::quantize(&vector(name)?, GgmlDType::Q8_0)?);
        let block = |index| {
            let name = |part| format!("model.layers.{index}.{part}");
            Ok(Block {
                attention_norm: vector(&name("input_layernorm"))?,
                query: matrix(&name("self_attn.q_proj"))?,
                key: matrix(&name("self_attn.k_proj"))?,
                value: matrix(&name("self_attn.v_proj"))?,
                output: matrix(&name("self_attn.o_proj"))?,
                mlp_norm: vector(&name("post_attention_layernorm"))?,
                gate: matrix(&name("mlp.gate_proj"))?,
                up: matrix(&name("mlp.up_proj"))?,
                down: matrix(&name("mlp.down_proj"))?,
            })
        };
        Ok(Self {
            embedding: stored("model.embed_tokens")?,
            blocks: (0..config.num_hidden_layers)
                .map(block)
                .collect::<Result<_>>()?,
            final_norm: vector("model.norm")?,
            head: matrix(if file.get("lm_head.weight").is_ok() {
                "lm_head"
            } else {
                "model.embed_tokens"
            })?,
            config,
        })
    }

    pub(crate) fn context_length(&self) -> usize {
        self.config.max_position_embeddings
    }

    pub(crate) fn memory(&self, room: usize) -> Result<Memory> {
        let shape = (
            self.config.num_key_value_heads,
            room,
            self.config.head_size(),
        );
        let tensors =
            (0..2 * self.blocks.len()).map(|_| Tensor::zeros(shape, DType::F32, &Device::Cpu));
        Ok(Memory {
            tensors: tensors.collect::<Result<_>>()?,
            length: 0,
        })
    }

    /// Reads `tokens` into `memory` and returns the state after the last of them.
    pub(crate) fn read(&self, tokens: &[u32], memory: &mut Memory) -> Result<Tensor> {
        let Config {
            num_attention_heads: heads,
            num_key_value_heads: shared_heads,
            rms_norm_eps: epsilon,
            ..
        } = self.config;
        let (count, start, size) = (tokens.len(), memory.length, self.config.head_size());
        let (cos, sin) = self.rotation(start, count)?;
        let mask = causal_mask(start, count, heads / shared_heads)?;
        let by_head = |x: Tensor, heads| {
            x.reshape((1, count, heads, size))?
                .transpose(1, 2)?
                .contiguous()
        };

        let mut x = self
            .embedding
            .index_select(&Tensor::new(tokens, &Device::Cpu)?, 0)?
            .to_dtype(DType::F32)?;
        for (block, stored) in self.blocks.iter().zip(memory.tensors.chunks(2)) {
            let normed = rms_norm(&x, &block.attention_norm, epsilon)?;
            let queries = rope(&by_head(block.query.forward(&normed)?, heads)?, &cos, &sin)?;
            stored[0].slice_set(
                &rope(
                    &by_head(block.key.forward(&normed)?, shared_heads)?,
                    &cos,
                    &sin,
                )?
                .squeeze(0)?,
                1,
                start,
            )?;
            stored[1].slice_set(
                &by_head(block.value.forward(&normed)?, shared_heads)?.squeeze(0)?,
                1,
                start,
            )?;
            let (keys, values) = (
                stored[0].narrow(1, 0, start + count)?,
                stored[1].narrow(1, 0, start + count)?,
            );

            // Heads that share keys are stacked as rows, so the keys need no copying.
            let queries = (queries.reshape((shared_heads, (), size))? / (size as f64).sqrt())?;
            let scores = queries.matmul(&keys.t()?)?;
            let scores = if count > 1 {
                scores.broadcast_add(&mask)?
            } else {
                scores
            };
            let mixed = softmax_last_dim(&scores)?.matmul(&values)?;
            let mixed = mixed
                .reshape((heads, count, size))?
                .transpose(0, 1)?
                .reshape((count, heads * size))?;
            x = (x + block.output.forward(&mixed)?)?;

            let normed = rms_norm(&x, &block.mlp_norm, epsilon)?;
            x = (x + block
                .down
                .forward(&(block.gate.forward(&normed)?.silu()? * block.up.forward(&normed)?)?)?)?;
        }
        memory.length += count;
        x.narrow(0, count - 1, 1)?.force_contiguous()
    }

    /// The score of each token as the next one.
    pub(crate) fn logits(&self, state: &Tensor) -> Result<Vec<f32>> {
        self.head
            .forward(&rms_norm(
                state,
                &self.final_norm,
                self.config.rms_norm_eps,
            )?)?
            .flatten_all()?
            .to_vec1()
    }

    fn rotation(&self, start: usize, count: usize) -> Result<(Tensor, Tensor)> {
        let pairs = self.config.head_size() / 2;
        let angle = |index: usize| {
            (start + index / pairs) as f32
                / self
                    .config
                    .rope_theta
                    .powf((index % pairs) as f32 / pairs as f32)
        };
        let angles = Tensor::from_vec(
            (0..count * pairs).map(angle).collect(),
            (count, pairs),
            &Device::Cpu,
        )?;
        Ok((angles.cos()?, angles.sin()?))
    }
}

fn causal_mask(start: usize, count: usize, stacked: usize) -> Result<Tensor> {
    let row = |row: usize| {
        (0..start + count).map(move |seen| {
            if seen > start + row % count {
                f32::NEG_INFINITY
            } else {
                0.0
            }
        })
    };
    Tensor::from_vec(
        (0..stacked * count).flat_map(row).collect(),
        (stacked * count, start + count),
        &Device::Cpu,
    )
}

impl Memory {
    /// A copy of the last `count` tokens' keys and values.
    pub(crate) fn copy_last(&self, count: usize) -> Result<Stretch> {
        let copies = self.tensors.iter().map(|tensor| {
            tensor
                .narrow(1, self.length - count, count)?
                .force_contiguous()
        });
        copies.collect::<Result<_>>().map(Stretch)
    }

    pub(crate) fn append(&mut self, stretch: &Stretch, count: usize) -> Result<()> {
        for (tensor, copy) in self.tensors.iter().zip(&stretch.0) {
            tensor.slice_set(copy, 1, self.length)?;
        }
        self.length += count;
        Ok(())
    }
}
