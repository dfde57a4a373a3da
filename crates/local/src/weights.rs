//! Finds a model's files, in a folder or by its Hugging Face id.

use std::fmt::Display;
use std::io::Read;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::Progress;
use crate::config::Config;
use crate::hub::Repository;

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const TENSORS: &str = "model.safetensors";

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(
        "the embedded engine runs only the SmolLM2 Instruct models, and {0}; \
         serve this one with Ollama, vLLM or llama.cpp and use that provider"
    )]
    Unsupported(String),
    #[error("{}: {message}", path.display())]
    File { path: PathBuf, message: String },
    #[error(
        "the download failed: {0}\nRun the command again to go on from where it stopped. Without access to \
         Hugging Face, copy {CONFIG}, {TOKENIZER}, {TOKENIZER_CONFIG} and {TENSORS} into a folder and pass \
         --model local/FOLDER, or use a server, as in --model ollama/MODEL"
    )]
    Download(String),
    #[error(
        "`{0}` is neither a folder nor a Hugging Face id such as HuggingFaceTB/SmolLM2-360M-Instruct"
    )]
    NotFound(String),
    #[error(
        "the run was made with the weights {wanted}, but the folder now holds {found}; restore them, or start a new run"
    )]
    Changed { wanted: String, found: String },
}

impl LoadError {
    pub(crate) fn file(path: &Path, message: impl Display) -> Self {
        Self::File {
            path: path.to_owned(),
            message: message.to_string(),
        }
    }
}

/// A model's files on disk.
pub struct Weights {
    pub(crate) folder: PathBuf,
    revision: String,
}

impl Weights {
    /// `revision` demands the very weights that a run began with.
    pub async fn find(
        model: &str,
        revision: Option<&str>,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<Self, LoadError> {
        let folder = Path::new(model);
        if folder.is_dir() {
            Config::read(&folder.join(CONFIG))?;
            let found = format!("sha256:{}", sha256_of(&folder.join(TENSORS))?);
            return match revision {
                Some(wanted) if wanted != found => Err(LoadError::Changed {
                    wanted: wanted.to_owned(),
                    found,
                }),
                _ => Ok(Self {
                    folder: folder.to_owned(),
                    revision: found,
                }),
            };
        }
        let repository = Repository::open(model, revision).await?;
        // The small file comes first, so that an unfit model is refused before its weights are fetched.
        Config::read(&repository.fetch(CONFIG, progress).await?)?;
        for file in [TOKENIZER_CONFIG, TOKENIZER, TENSORS] {
            repository.fetch(file, progress).await?;
        }
        Ok(Self {
            folder: repository.snapshot(),
            revision: repository.commit,
        })
    }

    /// The hub's commit, or the hash of a folder's tensors.
    pub fn revision(&self) -> &str {
        &self.revision
    }
}

pub(crate) fn sha256_of(path: &Path) -> Result<String, LoadError> {
    let hash = || -> std::io::Result<String> {
        let (mut file, mut hasher, mut buffer) =
            (std::fs::File::open(path)?, Sha256::new(), vec![0; 1 << 20]);
        loop {
            match file.read(&mut buffer)? {
                0 => return Ok(repeval_core::hex(&hasher.finalize())),
                length => hasher.update(&buffer[..length]),
            }
        }
    };
    hash().map_err(|error| LoadError::file(path, error))
}
