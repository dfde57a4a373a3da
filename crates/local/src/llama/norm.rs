//! Root-mean-square normalization.

use super::tensor_file::TensorFile;
use crate::TensorError;
use crate::config::Config;

pub(super) struct Norm {
    weights: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub(super) fn load(
        file: &TensorFile<'_>,
        name: &str,
        config: &Config,
    ) -> Result<Self, TensorError> {
        Ok(Self {
            weights: file.tensor(name, &[config.hidden_size])?.row(0),
            epsilon: config.rms_norm_eps,
        })
    }

    pub(super) fn apply(&self, state: &[f32]) -> Vec<f32> {
        let sum_of_squares: f32 = state.iter().map(|number| number * number).sum();
        let size = (sum_of_squares / state.len() as f32 + self.epsilon).sqrt();
        state
            .iter()
            .zip(&self.weights)
            .map(|(number, weight)| number / size * weight)
            .collect()
    }
}
