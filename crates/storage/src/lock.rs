//! Lets one process at a time write to a run.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::InFile;
use crate::{Error, Result};

/// A lock on a file beside the run, since SQLite has its own use for locks on the run itself.
/// The system releases it when the process dies, however it dies.
pub struct Lock {
    run: PathBuf,
    sidecar: PathBuf,
    _file: File,
}

impl Lock {
    pub fn acquire(run: &Path) -> Result<Self> {
        let sidecar = with_suffix(
            &run.canonicalize().unwrap_or_else(|_| run.to_owned()),
            ".lock",
        );
        loop {
            let file = File::options()
                .create(true)
                .append(true)
                .open(&sidecar)
                .in_file(run)?;
            match file.try_lock() {
                // The last holder may have removed the file between our opening and locking it.
                Ok(()) if is_at(&file, &sidecar) => {
                    return Ok(Self {
                        run: run.to_owned(),
                        sidecar,
                        _file: file,
                    });
                }
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Err(Error::InUse(run.to_owned())),
                Err(TryLockError::Error(error)) => {
                    return Err(Error::io(run, format!("it cannot be locked: {error}")));
                }
            }
        }
    }

    pub(crate) fn run(&self) -> &Path {
        &self.run
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A sidecar that stays behind does no harm.
        let _ = fs::remove_file(&self.sidecar);
    }
}

pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.metadata()
        .ok()
        .zip(fs::metadata(path).ok())
        .is_some_and(|(held, named)| held.ino() == named.ino())
}

#[cfg(not(unix))]
fn is_at(_file: &File, path: &Path) -> bool {
    path.exists()
}
