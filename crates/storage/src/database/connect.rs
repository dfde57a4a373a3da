//! Opens SQLite connections, and gives them their settings.

use std::fs;
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, MAIN_DB, OpenFlags, ffi};

use super::untouched::{INDEX_SUFFIX, LOG_SUFFIX};
use crate::sidecar;

/// How long a statement waits for another program's lock before it fails.
pub(super) const BUSY_TIMEOUT: Duration = Duration::from_secs(5);
const CACHED_STATEMENTS: usize = 32;

/// Opens a run for writing, without reading any of it yet. [`configure`] comes next.
pub(super) fn read_write(path: &Path) -> rusqlite::Result<Connection> {
    let connection = open(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // SQLite settles for reading where it may not write. Its first query would then leave a
    // read-only index beside the run, which would block every later writer.
    if connection.is_readonly(MAIN_DB)? {
        return Err(rusqlite::Error::SqliteFailure(
            ffi::Error::new(ffi::SQLITE_READONLY),
            Some("attempt to write a readonly database".to_owned()),
        ));
    }
    unprotect_sidecars(path);
    Ok(connection)
}

/// Whoever reads a read-only run with an ordinary connection leaves a log and an index of that
/// mode. They would block every writer, even after the run has been made writable.
fn unprotect_sidecars(run: &Path) {
    let Ok(run_metadata) = run.metadata() else {
        return;
    };
    for suffix in [LOG_SUFFIX, INDEX_SUFFIX] {
        let path = sidecar(run, suffix);
        let is_protected = path
            .symlink_metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().readonly());
        if is_protected {
            // If it is another user's, the write fails, and its error names the file.
            let _ = fs::set_permissions(&path, run_metadata.permissions());
        }
    }
}

/// Opens a file that nobody else can see yet. If anything fails the file is thrown away, so it
/// needs no journal.
pub(crate) fn draft(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_URI;
    let connection = open(path, flags)?;
    // Rows come from a checked suite or run, in an order that suits streaming and not their keys.
    connection.execute_batch(
        "PRAGMA journal_mode = OFF;
         PRAGMA synchronous = OFF;
         PRAGMA foreign_keys = OFF",
    )?;
    Ok(connection)
}

pub(super) fn in_memory() -> rusqlite::Result<Connection> {
    open(Path::new(":memory:"), OpenFlags::SQLITE_OPEN_READ_WRITE)
}

pub(super) fn open(name: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    stop_counting_memory();
    let connection = Connection::open_with_flags(name, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // A run file may come from a stranger, who could have added triggers.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    Ok(connection)
}

/// The settings of a connection to a finished run file, as opposed to a draft. This reads the file.
pub(super) fn configure(connection: &Connection) -> rusqlite::Result<()> {
    // Otherwise SQLite plans a statement again for each new value that is bound to it.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    // Each key that is written was just read from the file, so checking it would only cost time.
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = OFF")
}

/// By default SQLite counts its memory, under one lock that every allocation of every thread takes.
fn stop_counting_memory() {
    static ONCE: Once = Once::new();
    // SAFETY: the option takes one int, and every connection is opened after this, so no other
    // thread is in SQLite.
    #[allow(unsafe_code)]
    ONCE.call_once(|| unsafe {
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0);
    });
}
