//! A model's `config.json`, and whether this engine can run what it describes.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::LoadError;

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Config {
    pub(crate) hidden_size: usize,
    pub(crate) num_hidden_layers: usize,
    pub(crate) num_attention_heads: usize,
    pub(crate) num_key_value_heads: usize,
    pub(crate) max_position_embeddings: usize,
    pub(crate) vocab_size: usize,
    pub(crate) rms_norm_eps: f32,
    pub(crate) rope_theta: f32,
}

impl Config {
    pub(crate) fn read(path: &Path) -> Result<Self, LoadError> {
        let json = read_json(path)?;
        let architecture = json["model_type"].as_str().unwrap_or("unnamed");
        if architecture != "llama" {
            return Err(LoadError::Unsupported(format!(
                "its architecture is `{architecture}`"
            )));
        }
        let is_set = |key: &&str| !matches!(json[key], Value::Null | Value::Bool(false));
        if let Some(feature) = [
            "rope_scaling",
            "rope_interleaved",
            "attention_bias",
            "mlp_bias",
        ]
        .into_iter()
        .find(is_set)
        {
            return Err(LoadError::Unsupported(format!("it uses `{feature}`")));
        }
        let config: Self =
            serde_json::from_value(json).map_err(|error| LoadError::file(path, error))?;
        let divides = |whole: usize, part: usize| whole > 0 && whole.is_multiple_of(part);
        if !divides(
            config.hidden_size,
            config.num_attention_heads.saturating_mul(2),
        ) || !divides(config.num_attention_heads, config.num_key_value_heads)
        {
            return Err(LoadError::file(
                path,
                "the sizes of the attention heads do not fit together",
            ));
        }
        Ok(config)
    }

    pub(crate) fn head_size(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }
}

pub(crate) fn read_json(path: &Path) -> Result<Value, LoadError> {
    let bytes = std::fs::read(path).map_err(|error| LoadError::file(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| LoadError::file(path, error))
}
