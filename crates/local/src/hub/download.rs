//! Downloads one file, going on from where an earlier try stopped.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use reqwest::StatusCode;

use super::cache::create_parent;
use super::remote::RemoteFile;
use crate::files::sha256_of;
use crate::{DownloadError, LoadError};

/// How far one file's download has come.
pub struct Progress<'a> {
    pub file: &'a str,
    pub bytes: u64,
    pub total: u64,
}

/// What has arrived of a file. It is locked, so that two processes never write to it at once.
struct PartialFile {
    path: PathBuf,
    file: File,
}

/// The file appears at `destination` only once it is whole, and has the `sha256` if one is given.
pub(super) async fn to_file(
    remote: &RemoteFile<'_>,
    destination: &Path,
    sha256: Option<&str>,
    progress: &dyn Fn(Progress<'_>),
) -> Result<(), LoadError> {
    let mut partial = PartialFile::lock(destination.with_extension("part"))?;
    // Another process may have finished it while we waited for the lock.
    if destination.exists() {
        return Ok(());
    }
    partial.receive_rest(remote, progress).await?;
    partial
        .file
        .sync_all()
        .map_err(|error| partial.error(error))?;
    if let Some(wanted) = sha256
        && sha256_of(&partial.path)? != wanted
    {
        fs::remove_file(&partial.path).map_err(|error| partial.error(error))?;
        return Err(LoadError::Download(DownloadError::WrongChecksum {
            file: remote.name.to_owned(),
            wanted: wanted.to_owned(),
        }));
    }
    fs::rename(&partial.path, destination).map_err(|error| partial.error(error))
}

impl PartialFile {
    fn lock(path: PathBuf) -> Result<Self, LoadError> {
        create_parent(&path)?;
        let disk_error = |error: io::Error| LoadError::file(&path, error);
        let file = File::options()
            .create(true)
            .append(true)
            .read(true)
            .open(&path)
            .map_err(disk_error)?;
        file.lock().map_err(disk_error)?;
        Ok(Self { path, file })
    }

    async fn receive_rest(
        &mut self,
        remote: &RemoteFile<'_>,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<(), LoadError> {
        let metadata = self.file.metadata().map_err(|error| self.error(error))?;
        let mut bytes = metadata.len();
        let response = remote.get_from(bytes).await?;
        if response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
            // There is no rest.
            return Ok(());
        }
        let mut response = response.error_for_status()?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            // The hub sends the file from its start.
            self.file.set_len(0).map_err(|error| self.error(error))?;
            bytes = 0;
        }
        let total = bytes + response.content_length().unwrap_or(0);
        while let Some(chunk) = response.chunk().await? {
            self.file
                .write_all(&chunk)
                .map_err(|error| self.error(error))?;
            bytes += chunk.len() as u64;
            progress(Progress {
                file: remote.name,
                bytes,
                total,
            });
        }
        Ok(())
    }

    fn error(&self, error: io::Error) -> LoadError {
        LoadError::file(&self.path, error)
    }
}
