//! Takes weights out of a safetensors file, by the name of their layer.

use std::borrow::Cow;

use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors};

use crate::TensorError;

pub(super) struct TensorFile<'a> {
    tensors: SafeTensors<'a>,
}

/// Rows of numbers, as the file stores them.
pub(super) struct Tensor<'a> {
    bytes: Cow<'a, [u8]>,
    number: Number,
    pub(super) columns: usize,
}

pub(super) type OwnedTensor = Tensor<'static>;

#[derive(Clone, Copy)]
enum Number {
    F32,
    F16,
    Bf16,
}

impl<'a> TensorFile<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Result<Self, TensorError> {
        let tensors = SafeTensors::deserialize(bytes)?;
        Ok(Self { tensors })
    }

    pub(super) fn has(&self, layer: &str) -> bool {
        self.tensors.tensor(&weight_name(layer)).is_ok()
    }

    pub(super) fn rows_of(&self, layer: &str) -> Result<usize, TensorError> {
        let view = self.tensors.tensor(&weight_name(layer))?;
        Ok(view.shape().first().copied().unwrap_or_default())
    }

    /// The weights of `layer`, which must have this shape.
    pub(super) fn tensor(&self, layer: &str, shape: &[usize]) -> Result<Tensor<'a>, TensorError> {
        let name = weight_name(layer);
        let view = self.tensors.tensor(&name)?;
        if view.shape() != shape || shape.contains(&0) {
            return Err(TensorError::Shape { name });
        }
        let number = match view.dtype() {
            Dtype::F32 => Number::F32,
            Dtype::F16 => Number::F16,
            Dtype::BF16 => Number::Bf16,
            _ => return Err(TensorError::NumberType { name }),
        };
        Ok(Tensor {
            bytes: Cow::Borrowed(view.data()),
            number,
            columns: shape[shape.len() - 1],
        })
    }
}

impl Tensor<'_> {
    pub(super) fn into_owned(self) -> OwnedTensor {
        Tensor {
            bytes: Cow::Owned(self.bytes.into_owned()),
            number: self.number,
            columns: self.columns,
        }
    }

    pub(super) fn rows(&self) -> usize {
        self.bytes.len() / self.bytes_in_row()
    }

    pub(super) fn row(&self, index: usize) -> Vec<f32> {
        let bytes = &self.bytes[index * self.bytes_in_row()..][..self.bytes_in_row()];
        match self.number {
            Number::F32 => floats(bytes, f32::from_le_bytes),
            Number::F16 => floats(bytes, |number| f16::from_le_bytes(number).to_f32()),
            Number::Bf16 => floats(bytes, |number| bf16::from_le_bytes(number).to_f32()),
        }
    }

    fn bytes_in_row(&self) -> usize {
        match self.number {
            Number::F32 => 4 * self.columns,
            Number::F16 | Number::Bf16 => 2 * self.columns,
        }
    }
}

fn floats<const SIZE: usize>(bytes: &[u8], convert: impl Fn([u8; SIZE]) -> f32) -> Vec<f32> {
    let (numbers, _) = bytes.as_chunks();
    numbers.iter().copied().map(convert).collect()
}

fn weight_name(layer: &str) -> String {
    format!("{layer}.weight")
}

#[cfg(test)]
impl OwnedTensor {
    pub(super) fn of_rows(rows: &[Vec<f32>]) -> Self {
        let numbers = rows.iter().flatten();
        Self {
            bytes: numbers.flat_map(|number| number.to_le_bytes()).collect(),
            number: Number::F32,
            columns: rows[0].len(),
        }
    }
}
