//! Fetches a model's files from Hugging Face, each of them once.

mod cache;
mod download;
mod pinned;
mod remote;

use std::path::PathBuf;

use self::cache::Cache;
pub use self::download::Progress;
use self::remote::RemoteFile;
use crate::files::{CONFIG, TENSORS};
use crate::{DownloadError, LoadError};

/// One model on the hub, at one commit.
pub(crate) struct Repository {
    id: String,
    cache: Cache,
    pub(crate) commit: String,
}

impl Repository {
    /// Without a `revision`, it is at the pinned commit, or else at that of its main branch.
    pub(crate) async fn open(id: &str, revision: Option<&str>) -> Result<Self, LoadError> {
        // Both become parts of paths and URLs.
        if !is_repository_id(id) || !revision.is_none_or(is_git_hash) {
            return Err(LoadError::NotFound {
                model: id.to_owned(),
            });
        }
        let cache = Cache::of(id)?;
        let commit = match revision.or_else(|| pinned::commit(id)) {
            Some(commit) => commit.to_owned(),
            None => main_commit(id, &cache).await?,
        };
        Ok(Self {
            id: id.to_owned(),
            cache,
            commit,
        })
    }

    /// The folder that has the fetched files under their own names.
    pub(crate) fn snapshot(&self) -> PathBuf {
        self.cache.snapshot(&self.commit)
    }

    /// Returns the file's path, after downloading it if need be.
    pub(crate) async fn fetch(
        &self,
        file: &str,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<PathBuf, LoadError> {
        let path = self.snapshot().join(file);
        if path.exists() {
            return Ok(path);
        }
        let remote = RemoteFile {
            repository: &self.id,
            revision: &self.commit,
            name: file,
        };
        let stated_hash = remote.describe().await?.hash;
        let blob_name = self.blob_name(file, stated_hash)?;
        let blob = self.cache.blob(&blob_name);
        if !blob.exists() {
            let sha256 = is_sha256(&blob_name).then_some(blob_name.as_str());
            download::to_file(&remote, &blob, sha256, progress).await?;
        }
        self.cache.link(&blob_name, &path)?;
        Ok(path)
    }

    /// Large files are named by their SHA-256, small ones by their hash in git.
    fn blob_name(&self, file: &str, stated_hash: Option<String>) -> Result<String, DownloadError> {
        if file == TENSORS {
            return self.tensors_sha256(stated_hash);
        }
        match stated_hash {
            Some(hash) if is_sha256(&hash) || is_git_hash(&hash) => Ok(hash),
            _ => Ok(format!("{}-{file}", self.commit)),
        }
    }

    /// The tensors are never taken unchecked.
    fn tensors_sha256(&self, stated_hash: Option<String>) -> Result<String, DownloadError> {
        if let Some(sha256) = pinned::tensors_sha256(&self.id, &self.commit) {
            return Ok(sha256.to_owned());
        }
        match stated_hash {
            Some(hash) if is_sha256(&hash) => Ok(hash),
            _ => Err(DownloadError::NoChecksum {
                file: TENSORS.to_owned(),
            }),
        }
    }
}

/// The hub is asked only once, so that later runs measure the same model.
async fn main_commit(id: &str, cache: &Cache) -> Result<String, LoadError> {
    if let Some(commit) = cache.main_commit()
        && is_git_hash(&commit)
    {
        return Ok(commit);
    }
    let config = RemoteFile {
        repository: id,
        revision: "main",
        name: CONFIG,
    };
    let stated = config.describe().await?.commit;
    let Some(commit) = stated.filter(|commit| is_git_hash(commit)) else {
        return Err(LoadError::Download(DownloadError::NoRevision {
            repository: id.to_owned(),
        }));
    };
    cache.set_main_commit(&commit)?;
    Ok(commit)
}

/// Whether `id` has the form `owner/name`.
fn is_repository_id(id: &str) -> bool {
    id.split_once('/')
        .is_some_and(|(owner, name)| is_name(owner) && is_name(name))
}

fn is_name(name: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
    !name.is_empty() && !name.starts_with('.') && name.bytes().all(is_allowed)
}

fn is_git_hash(text: &str) -> bool {
    text.len() == 40 && is_hex(text)
}

fn is_sha256(text: &str) -> bool {
    text.len() == 64 && is_hex(text)
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// An environment variable that is set and not empty.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
