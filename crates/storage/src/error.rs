//! What can go wrong with a run file, each with the file's name.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{} already exists, and a run is never overwritten; \
         choose another --out, or `repeval resume` it",
        .0.display()
    )]
    Exists(PathBuf),

    #[error("{} is not a repeval run file; it was left as it is", .0.display())]
    NotARun(PathBuf),

    #[error(
        "{} has run format {format}, which comes from a newer version of repeval; \
         upgrade to open it",
        path.display()
    )]
    TooNew { path: PathBuf, format: u32 },

    #[error(
        "{} is damaged ({detail}) and was left as it is; restore it from a copy",
        path.display()
    )]
    Damaged { path: PathBuf, detail: String },

    #[error(
        "another repeval process is writing to {}; \
         wait for it, or stop it (`report` and `export` work meanwhile)",
        .0.display()
    )]
    InUse(PathBuf),

    #[error(
        "another process wrote to {} while it was being read; give the same command again",
        .0.display()
    )]
    ChangedWhileRead(PathBuf),

    #[error("{}: {detail}", path.display())]
    Io { path: PathBuf, detail: String },
}

impl Error {
    pub(crate) fn io(path: &Path, detail: impl Display) -> Self {
        Self::Io {
            path: path.to_owned(),
            detail: detail.to_string(),
        }
    }

    pub(crate) fn damaged(path: &Path, detail: impl Display) -> Self {
        Self::Damaged {
            path: path.to_owned(),
            detail: detail.to_string(),
        }
    }
}

/// Turns a failure of SQLite or of the system into an [`Error`] that names the run.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T> InFile<T> for rusqlite::Result<T> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| match error.sqlite_error_code() {
            Some(
                ErrorCode::DiskFull
                | ErrorCode::SystemIoFailure
                | ErrorCode::CannotOpen
                | ErrorCode::ReadOnly
                | ErrorCode::PermissionDenied
                | ErrorCode::DatabaseBusy
                | ErrorCode::DatabaseLocked
                | ErrorCode::OutOfMemory
                | ErrorCode::TooBig
                | ErrorCode::FileLockingProtocolFailed,
            ) => Error::io(path, error),
            // Our own SQL fails in no other way on a file that we wrote.
            _ => Error::damaged(path, error),
        })
    }
}

impl<T> InFile<T> for std::io::Result<T> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::io(path, error))
    }
}
