//! Finds a model's files, in a folder or by its Hugging Face id.

use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::files::{CONFIG, TENSORS, TOKENIZER, TOKENIZER_CONFIG, sha256_of};
use crate::hub::Repository;
use crate::{LoadError, Progress};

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
            return Self::in_folder(folder, revision);
        }
        Self::on_hub(model, revision, progress).await
    }

    /// The hub's commit, or the hash of a folder's tensors.
    pub fn revision(&self) -> &str {
        &self.revision
    }

    fn in_folder(folder: &Path, revision: Option<&str>) -> Result<Self, LoadError> {
        // An unfit model is refused before its weights are hashed.
        Config::read(&folder.join(CONFIG))?;
        let found = format!("sha256:{}", sha256_of(&folder.join(TENSORS))?);
        if let Some(wanted) = revision
            && wanted != found
        {
            return Err(LoadError::Changed {
                wanted: wanted.to_owned(),
                found,
            });
        }
        Ok(Self {
            folder: folder.to_owned(),
            revision: found,
        })
    }

    async fn on_hub(
        id: &str,
        revision: Option<&str>,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<Self, LoadError> {
        let repository = Repository::open(id, revision).await?;
        // An unfit model is refused before its weights are fetched.
        let config_path = repository.fetch(CONFIG, progress).await?;
        Config::read(&config_path)?;
        for file in [TOKENIZER_CONFIG, TOKENIZER, TENSORS] {
            repository.fetch(file, progress).await?;
        }
        Ok(Self {
            folder: repository.snapshot(),
            revision: repository.commit,
        })
    }
}
