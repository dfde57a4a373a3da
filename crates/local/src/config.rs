//! A model's `config.json`, and whether this engine can run what it describes.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::files::read_json;
use crate::{FileError, LoadError, Unsupported};

/// Settings of the Llama family that the forward pass does not implement.
const UNSUPPORTED_FEATURES: [&str; 4] = [
    "rope_scaling",
    "rope_interleaved",
    "attention_bias",
    "mlp_bias",
];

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
        check_support(&json).map_err(LoadError::Unsupported)?;
        let config: Self =
            serde_json::from_value(json).map_err(|error| LoadError::file(path, error))?;
        if !config.heads_fit() {
            return Err(LoadError::file(path, FileError::HeadSizes));
        }
        Ok(config)
    }

    pub(crate) fn head_size(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }

    /// How many numbers a token's key has in one block, and its value too.
    pub(crate) fn key_size(&self) -> usize {
        self.num_key_value_heads * self.head_size()
    }

    /// A head's numbers are rotated in pairs, and each set of keys serves equally many heads.
    fn heads_fit(&self) -> bool {
        let heads = self.num_attention_heads;
        divides_evenly(self.hidden_size, heads.saturating_mul(2))
            && divides_evenly(heads, self.num_key_value_heads)
    }
}

fn check_support(config: &Value) -> Result<(), Unsupported> {
    let architecture = config["model_type"].as_str().unwrap_or("unnamed");
    if architecture != "llama" {
        return Err(Unsupported::Architecture(architecture.to_owned()));
    }
    if config["hidden_act"]
        .as_str()
        .is_some_and(|name| name != "silu")
    {
        return Err(Unsupported::Feature("hidden_act"));
    }
    for feature in UNSUPPORTED_FEATURES {
        let is_off = matches!(config[feature], Value::Null | Value::Bool(false));
        if !is_off {
            return Err(Unsupported::Feature(feature));
        }
    }
    Ok(())
}

fn divides_evenly(whole: usize, parts: usize) -> bool {
    whole > 0 && whole.is_multiple_of(parts)
}
