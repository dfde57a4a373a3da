//! A model's folder in the Hugging Face cache, in the layout that its own clients use.
//!
//! ```text
//! models--OWNER--NAME/
//!     refs/main               the commit of the main branch
//!     blobs/HASH              a file's content
//!     snapshots/COMMIT/FILE   a link to its blob
//! ```

use std::fs;
use std::path::{Path, PathBuf};

use super::variable;
use crate::{DownloadError, LoadError};

pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(super) fn of(repository: &str) -> Result<Self, DownloadError> {
        let root = root().ok_or(DownloadError::NoCacheFolder)?;
        let name = format!("models--{}", repository.replace('/', "--"));
        Ok(Self {
            folder: root.join(name),
        })
    }

    pub(super) fn snapshot(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit)
    }

    pub(super) fn blob(&self, name: &str) -> PathBuf {
        self.folder.join("blobs").join(name)
    }

    pub(super) fn main_commit(&self) -> Option<String> {
        fs::read_to_string(self.main_ref()).ok()
    }

    pub(super) fn set_main_commit(&self, commit: &str) -> Result<(), LoadError> {
        let path = self.main_ref();
        create_parent(&path)?;
        fs::write(&path, commit).map_err(|error| LoadError::file(&path, error))
    }

    /// Puts a blob at `path`, in a snapshot. Where there are no links, the blob is moved there.
    pub(super) fn link(&self, blob_name: &str, path: &Path) -> Result<(), LoadError> {
        create_parent(path)?;
        let blob_from_snapshot = Path::new("../../blobs").join(blob_name);
        let outcome = repeval_system::symlink(&blob_from_snapshot, path)
            .or_else(|_| fs::rename(self.blob(blob_name), path));
        // Another process may have put it there first.
        if let Err(error) = outcome
            && !path.exists()
        {
            return Err(LoadError::file(path, error));
        }
        Ok(())
    }

    fn main_ref(&self) -> PathBuf {
        self.folder.join("refs").join("main")
    }
}

pub(super) fn create_parent(path: &Path) -> Result<(), LoadError> {
    let Some(parent) = path.parent() else {
        return Ok(());
    };
    fs::create_dir_all(parent).map_err(|error| LoadError::file(path, error))
}

fn root() -> Option<PathBuf> {
    if let Some(folder) = variable("HF_HUB_CACHE") {
        return Some(PathBuf::from(folder));
    }
    if let Some(folder) = variable("HF_HOME") {
        return Some(Path::new(&folder).join("hub"));
    }
    if let Some(folder) = variable("XDG_CACHE_HOME") {
        return Some(Path::new(&folder).join("huggingface/hub"));
    }
    Some(std::env::home_dir()?.join(".cache/huggingface/hub"))
}
