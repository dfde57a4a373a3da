//! The four files of a model, and ways to read them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::LoadError;

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const TENSORS: &str = "model.safetensors";

const HASH_BUFFER_BYTES: usize = 1024 * 1024;

pub(crate) fn read_json(path: &Path) -> Result<Value, LoadError> {
    let bytes = fs::read(path).map_err(|error| LoadError::file(path, error))?;
    serde_json::from_slice(&bytes).map_err(|error| LoadError::file(path, error))
}

/// In hexadecimal.
pub(crate) fn sha256_of(path: &Path) -> Result<String, LoadError> {
    hash_file(path).map_err(|error| LoadError::file(path, error))
}

fn hash_file(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; HASH_BUFFER_BYTES];
    loop {
        let length = file.read(&mut buffer)?;
        if length == 0 {
            return Ok(repeval_core::hex(&hasher.finalize()));
        }
        hasher.update(&buffer[..length]);
    }
}
