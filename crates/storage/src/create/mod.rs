//! Makes a new run file, from a suite or from shards. It appears whole under its name, or not at
//! all.

mod freeze;
mod merge;
mod reuse;
mod transfer;

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use tempfile::NamedTempFile;

pub use self::freeze::{Adaptation, Frozen, FrozenTask};
use crate::database::Database;
use crate::database::untouched::{INDEX_SUFFIX, LOG_SUFFIX};
use crate::error::InFile;
use crate::{Error, Lock, Result, RunFile, sidecar};

/// A hidden file in the folder of the run that it will become. Dropping it removes it.
struct Draft<'a> {
    file: NamedTempFile,
    run: &'a Path,
}

impl<'a> Draft<'a> {
    /// An empty draft of the run that `lock` is for.
    fn new(lock: &'a Lock) -> Result<Self> {
        let run = lock.run();
        if run.symlink_metadata().is_ok() {
            return Err(Error::Exists(run.to_owned()));
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(".freezing-");
        // The mode of any new file, before the umask. A temporary one would be private.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let file = builder.tempfile_in(folder_of(run)).in_file(run)?;
        Ok(Self { file, run })
    }

    fn path(&self) -> &Path {
        self.file.path()
    }

    /// Closes `connection`, which filled the draft, and gives the draft the run's name.
    fn publish(self, connection: Connection) -> Result<RunFile> {
        let run = self.run;
        connection
            .execute_batch("PRAGMA main.journal_mode = WAL")
            .in_file(run)?;
        connection
            .close()
            .map_err(|(_, error)| error)
            .in_file(run)?;
        self.file.as_file().sync_all().in_file(run)?;

        // The log of a deleted run of this name would be played into the new one.
        for suffix in [LOG_SUFFIX, INDEX_SUFFIX] {
            let _ = fs::remove_file(sidecar(run, suffix));
        }
        self.file
            .persist_noclobber(run)
            .map_err(|failure| failure.error)
            .in_file(run)?;
        RunFile::load(Database::open_new(run)?)
    }
}

/// Unlike [`Path::parent`], this is never the empty path.
fn folder_of(run: &Path) -> PathBuf {
    Path::new(".").join(run.with_file_name(""))
}
