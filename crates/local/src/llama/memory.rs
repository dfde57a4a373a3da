//! The keys and values of the tokens that have been read, so that none is read twice.

use candle_core::{DType, Device, Result, Tensor};

use crate::config::Config;

/// The dimension of keys and values along which the tokens lie.
const TOKEN_DIMENSION: usize = 1;

/// The keys and values of one conversation. Its room is allotted once, and written in place.
pub(crate) struct Memory {
    pub(super) blocks: Vec<KeysAndValues>,
    /// How many tokens it holds.
    pub(super) length: usize,
}

/// A copy of the keys and values of some tokens in a row.
pub(crate) struct Stretch {
    blocks: Vec<KeysAndValues>,
    length: usize,
}

/// Those of one block, each `[heads, tokens, head size]`.
pub(super) struct KeysAndValues {
    pub(super) keys: Tensor,
    pub(super) values: Tensor,
}

impl Memory {
    pub(super) fn new(config: &Config, room: usize) -> Result<Self> {
        let shape = (config.num_key_value_heads, room, config.head_size());
        let mut blocks = Vec::with_capacity(config.num_hidden_layers);
        for _ in 0..config.num_hidden_layers {
            blocks.push(KeysAndValues {
                keys: Tensor::zeros(shape, DType::F32, &Device::Cpu)?,
                values: Tensor::zeros(shape, DType::F32, &Device::Cpu)?,
            });
        }
        Ok(Self { blocks, length: 0 })
    }

    /// A copy of the last `length` tokens' keys and values.
    pub(crate) fn copy_last(&self, length: usize) -> Result<Stretch> {
        let start = self.length - length;
        let blocks = self
            .blocks
            .iter()
            .map(|block| block.part(start, length)?.copy())
            .collect::<Result<_>>()?;
        Ok(Stretch { blocks, length })
    }

    pub(crate) fn append(&mut self, stretch: &Stretch) -> Result<()> {
        for (block, new) in self.blocks.iter().zip(&stretch.blocks) {
            block.write(self.length, new)?;
        }
        self.length += stretch.length;
        Ok(())
    }
}

impl KeysAndValues {
    /// Overwrites the tokens from `start` on. candle does that through a shared reference.
    pub(super) fn write(&self, start: usize, new: &Self) -> Result<()> {
        self.keys.slice_set(&new.keys, TOKEN_DIMENSION, start)?;
        self.values.slice_set(&new.values, TOKEN_DIMENSION, start)
    }

    /// A view of `length` tokens from `start` on.
    pub(super) fn part(&self, start: usize, length: usize) -> Result<Self> {
        Ok(Self {
            keys: self.keys.narrow(TOKEN_DIMENSION, start, length)?,
            values: self.values.narrow(TOKEN_DIMENSION, start, length)?,
        })
    }

    fn copy(&self) -> Result<Self> {
        Ok(Self {
            keys: self.keys.force_contiguous()?,
            values: self.values.force_contiguous()?,
        })
    }
}
