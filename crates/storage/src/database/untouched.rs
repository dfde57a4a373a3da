//! Reads a run without changing it, and without making any file beside it.
//!
//! An ordinary SQLite reader, even a read-only one, makes a log (`-wal`) and an index of the log
//! (`-shm`). That fails in a read-only folder, and they stay behind if the reader is killed or may
//! not write. How to do without them depends on which of the two are there already.

use std::fmt::Write;
use std::path::Path;
use std::time::SystemTime;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::connect;
use crate::error::InFile;
use crate::{Error, Result, sidecar};

pub(crate) const LOG_SUFFIX: &str = "-wal";
pub(crate) const INDEX_SUFFIX: &str = "-shm";

/// A way to read one run.
#[derive(Clone, Copy)]
pub(crate) enum Untouched {
    /// A writer is at work, or was killed. The locks in the index keep our view whole.
    LogAndIndex,
    /// A killed run was copied with its log. SQLite builds the index in memory, and takes no lock.
    LogAlone(Stamp),
    /// All of the run is in its file. SQLite takes no lock.
    NoLog(Stamp),
}

/// Without locks, a writer that starts later could change pages under us. This tells if one did.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Stamp {
    bytes: u64,
    modified: SystemTime,
}

impl Stamp {
    fn of(path: &Path) -> Result<Self> {
        let metadata = path.metadata().in_file(path)?;
        Ok(Self {
            bytes: metadata.len(),
            modified: metadata.modified().in_file(path)?,
        })
    }
}

impl Untouched {
    pub(crate) fn choose(path: &Path) -> Result<Self> {
        let stamp = Stamp::of(path)?;
        if sidecar(path, LOG_SUFFIX).exists() && sidecar(path, INDEX_SUFFIX).exists() {
            Ok(Self::LogAndIndex)
        } else if has_log(path) {
            Ok(Self::LogAlone(stamp))
        } else {
            Ok(Self::NoLog(stamp))
        }
    }

    pub(crate) fn connect(self, path: &Path) -> rusqlite::Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let connection = connect::open(Path::new(&self.uri(path)), flags)?;
        self.prepare(&connection)?;
        connect::configure(&connection)?;
        Ok(connection)
    }

    /// Attaches the run to a draft, as `other`, until [`Untouched::detach`].
    pub(crate) fn attach(self, draft: &Connection, path: &Path) -> rusqlite::Result<()> {
        self.prepare(draft)?;
        draft.execute("ATTACH ? AS other", [self.uri(path)])?;
        Ok(())
    }

    pub(crate) fn detach(draft: &Connection) -> rusqlite::Result<()> {
        draft.execute_batch("DETACH other; PRAGMA locking_mode = NORMAL")?;
        draft.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
        Ok(())
    }

    /// Fails if what has been read so far may mix two states of the run.
    pub(crate) fn check_unchanged(self, path: &Path) -> Result<()> {
        let (Self::LogAlone(at_first) | Self::NoLog(at_first)) = self else {
            return Ok(());
        };
        // A run that has been moved or deleted is still whole for those who have it open.
        if Stamp::of(path).is_ok_and(|stamp| stamp != at_first) {
            return Err(Error::ChangedWhileRead(path.to_owned()));
        }
        Ok(())
    }

    /// The settings that must be made before the run is first read.
    fn prepare(self, connection: &Connection) -> rusqlite::Result<()> {
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        if matches!(self, Self::LogAlone(_)) {
            // Only in this mode does SQLite keep the index in memory.
            connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
        }
        Ok(())
    }

    fn uri(self, path: &Path) -> String {
        let parameters = match self {
            Self::LogAndIndex => "readonly_shm=1",
            // The exclusive lock cannot be had on a read-only file, so this VFS only pretends.
            Self::LogAlone(_) if cfg!(windows) => "vfs=win32-none",
            Self::LogAlone(_) => "vfs=unix-none",
            Self::NoLog(_) => "immutable=1",
        };
        format!("file:{}?mode=ro&{parameters}", percent_encoded(path))
    }
}

/// Whether some of the run may be in its log, and not yet in its file.
pub(super) fn has_log(path: &Path) -> bool {
    let log = sidecar(path, LOG_SUFFIX);
    log.metadata().is_ok_and(|log| log.len() > 0)
}

/// Every byte is escaped, since a path may hold `?`, `#` or `%`, and need not be UTF-8.
fn percent_encoded(path: &Path) -> String {
    let mut encoded = String::new();
    for byte in path.as_os_str().as_encoded_bytes() {
        // Writing to a string cannot fail.
        let _ = write!(encoded, "%{byte:02x}");
    }
    encoded
}
