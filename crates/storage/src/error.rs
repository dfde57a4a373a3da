//! What can go wrong with a run file, each with the file's name.

use std::fmt::Display;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rusqlite::{ErrorCode, ffi};

use crate::database::untouched::INDEX_SUFFIX;
use crate::sidecar;

const MAKE_ROOM: &str = "free some space, or move the run and any -wal file of it to another disk";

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
            ) => Error::io(path, explain(path, &error)),
            // Our own SQL fails in no other way on a file that we wrote.
            _ => match error {
                // Its own message would quote the whole statement.
                rusqlite::Error::SqlInputError { msg, .. } => Error::damaged(path, msg),
                other => Error::damaged(path, other),
            },
        })
    }
}

impl<T> InFile<T> for std::io::Result<T> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
                Error::io(path, format!("the disk is full ({error}); {MAKE_ROOM}"))
            }
            _ => Error::io(path, error),
        })
    }
}

/// SQLite's own words, with the likely reason and its remedy where they do not tell it.
pub(crate) fn explain(run: &Path, error: &rusqlite::Error) -> String {
    let Some(failure) = error.sqlite_error() else {
        return error.to_string();
    };
    let could_not_grow = matches!(
        failure.extended_code,
        ffi::SQLITE_IOERR_WRITE
            | ffi::SQLITE_IOERR_FSYNC
            | ffi::SQLITE_IOERR_TRUNCATE
            | ffi::SQLITE_IOERR_SHMOPEN
            | ffi::SQLITE_IOERR_SHMSIZE
    );
    let index = sidecar(run, INDEX_SUFFIX);
    match failure.code {
        ErrorCode::DiskFull => format!("the disk is full; {MAKE_ROOM}"),
        _ if could_not_grow => format!(
            "{error}, most likely since the disk is full, or a quota or a limit on file size is \
             reached; {MAKE_ROOM}"
        ),
        ErrorCode::ReadOnly if index.exists() => format!(
            "{error}; make the run writable, and if a reader has left {} behind, remove that while \
             no program has the run open",
            index.display()
        ),
        ErrorCode::ReadOnly => format!("{error}; make the run and its folder writable"),
        _ => error.to_string(),
    }
}
