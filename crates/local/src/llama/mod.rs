//! The Llama forward pass, with weights quantized to 8 bits as they load.

mod block;
mod memory;
mod positions;
mod tensor_file;

use std::path::Path;

use candle_core::quantized::QMatMul;
use candle_core::{DType, Device, Module, Result, Tensor};
use candle_nn::ops::rms_norm;

use self::block::Block;
pub(crate) use self::memory::{Memory, Stretch};
use self::positions::Positions;
use self::tensor_file::TensorFile;
use crate::config::Config;

const EMBEDDING: &str = "model.embed_tokens";
const HEAD: &str = "lm_head";

pub(crate) struct Llama {
    config: Config,
    embedding: Tensor,
    blocks: Vec<Block>,
    final_norm: Tensor,
    head: QMatMul,
}

impl Llama {
    pub(crate) fn load(path: &Path, config: Config) -> Result<Self> {
        let file = TensorFile::open(path)?;
        let embedding = file.as_stored(EMBEDDING)?;
        let blocks = (0..config.num_hidden_layers)
            .map(|index| Block::load(&file, index))
            .collect::<Result<_>>()?;
        let final_norm = file.as_floats("model.norm")?;
        // A small model has no head of its own, and uses its embedding twice.
        let head_name = if file.has(HEAD) { HEAD } else { EMBEDDING };
        let head = file.quantized(head_name)?;
        Ok(Self {
            config,
            embedding,
            blocks,
            final_norm,
            head,
        })
    }

    pub(crate) fn context_length(&self) -> usize {
        self.config.max_position_embeddings
    }

    /// An empty memory, with room for this many tokens.
    pub(crate) fn memory(&self, room: usize) -> Result<Memory> {
        Memory::new(&self.config, room)
    }

    /// Reads `tokens` into `memory` and returns the state after the last of them.
    pub(crate) fn read(&self, tokens: &[u32], memory: &mut Memory) -> Result<Tensor> {
        let count = tokens.len();
        let positions = Positions::new(&self.config, memory.length, count)?;
        let ids = Tensor::new(tokens, &Device::Cpu)?;
        let mut states = self.embedding.index_select(&ids, 0)?.to_dtype(DType::F32)?;
        for (block, remembered) in self.blocks.iter().zip(&memory.blocks) {
            states = block.forward(&self.config, &states, &positions, remembered)?;
        }
        memory.length += count;
        states.narrow(0, count - 1, 1)?.force_contiguous()
    }

    /// The score of each token as the next one.
    pub(crate) fn logits(&self, state: &Tensor) -> Result<Vec<f32>> {
        let normed = rms_norm(state, &self.final_norm, self.config.rms_norm_eps)?;
        self.head.forward(&normed)?.flatten_all()?.to_vec1()
    }
}
