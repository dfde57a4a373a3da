//! Lets one process at a time write to a run.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::InFile;
use crate::transient::Transient;
use crate::{Error, Result, sidecar};

/// A lock on a file beside the run, since SQLite has its own use for locks on the run itself.
/// The system releases it when the process dies, however it dies.
pub struct Lock {
    run: PathBuf,
    lock_path: PathBuf,
    _listed: Transient,
    /// The lock lasts as long as this is open.
    _file: File,
}

impl Lock {
    /// Fails at once if another process holds it. The run need not exist yet.
    pub fn acquire(run: &Path) -> Result<Self> {
        let lock_path = sidecar(run, ".lock");
        loop {
            let file = open_and_lock(&lock_path, run)?;
            // The last holder may have removed the file between our opening and locking it.
            if repeval_system::is_at(&file, &lock_path) {
                return Ok(Self {
                    run: run.to_owned(),
                    _listed: Transient::new(&lock_path),
                    lock_path,
                    _file: file,
                });
            }
        }
    }

    pub fn run(&self) -> &Path {
        &self.run
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // A lock file that stays behind does no harm.
        let _ = fs::remove_file(&self.lock_path);
    }
}

fn open_and_lock(lock_path: &Path, run: &Path) -> Result<File> {
    let file = File::options()
        .create(true)
        .append(true)
        .open(lock_path)
        .in_file(run)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::InUse(run.to_owned())),
        Err(TryLockError::Error(error)) => {
            Err(Error::io(run, format!("it cannot be locked: {error}")))
        }
    }
}
