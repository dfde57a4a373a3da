//! Takes weights out of a safetensors file, by the name of their layer.

use std::path::Path;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::safetensors::BufferedSafetensors;
use candle_core::{DType, Device, Result, Tensor};

pub(super) struct TensorFile {
    tensors: BufferedSafetensors,
}

impl TensorFile {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let tensors = BufferedSafetensors::new(std::fs::read(path)?)?;
        Ok(Self { tensors })
    }

    pub(super) fn has(&self, layer: &str) -> bool {
        self.tensors.get(&weight_name(layer)).is_ok()
    }

    pub(super) fn as_stored(&self, layer: &str) -> Result<Tensor> {
        self.tensors.load(&weight_name(layer), &Device::Cpu)
    }

    pub(super) fn as_floats(&self, layer: &str) -> Result<Tensor> {
        self.as_stored(layer)?.to_dtype(DType::F32)
    }

    pub(super) fn quantized(&self, layer: &str) -> Result<QMatMul> {
        let matrix = QTensor::quantize(&self.as_floats(layer)?, GgmlDType::Q8_0)?;
        QMatMul::from_qtensor(matrix)
    }
}

fn weight_name(layer: &str) -> String {
    format!("{layer}.weight")
}
