//! Opens SQLite connections, and refuses what is not a sound run file before anything can change it.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};
use rusqlite_migration::{M, Migrations};

use crate::error::InFile;
use crate::lock::with_suffix;
use crate::{Error, Result};

/// The run format is the number of these that have been applied.
const MIGRATIONS: [M<'static>; 1] = [M::up(include_str!("../migrations/001_run.sql"))];

/// "rEvl", in the file's header.
const APPLICATION_ID: u32 = 0x7245_766c;

/// Reading every page of a larger file would delay each command; there, damage shows when it is met.
const CHECKED_UP_TO_BYTES: u64 = 16 << 20;

/// By default SQLite counts its memory, under one lock that every thread takes for every allocation.
fn configure() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: the option takes one int, and every connection is opened after this, so no other thread is in SQLite.
    #[allow(unsafe_code)]
    ONCE.call_once(|| unsafe {
        rusqlite::ffi::sqlite3_config(rusqlite::ffi::SQLITE_CONFIG_MEMSTATUS, 0);
    });
}

/// Makes the tables in a new, empty file that nobody else can see yet.
pub(crate) fn create(path: &Path) -> Result<Connection> {
    configure();
    let mut connection = Connection::open(path).in_file(path)?;
    let settings = format!(
        "PRAGMA application_id = {APPLICATION_ID}; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF"
    );
    connection.execute_batch(&settings).in_file(path)?;
    migrate(&mut connection, path)?;
    // Rows come from one checked suite, in an order that suits streaming.
    connection
        .pragma_update(None, "foreign_keys", false)
        .in_file(path)?;
    Ok(connection)
}

/// A copy of a run that nobody else can see yet.
pub(crate) fn open_draft(path: &Path) -> Result<Connection> {
    let connection = Connection::open(path).in_file(path)?;
    connection
        .set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)
        .in_file(path)?;
    Ok(connection)
}

/// Opens a run after checking that it is one, of a format that this version knows, and whole.
pub(crate) fn open_checked(path: &Path) -> Result<Connection> {
    let size = check_header(path)?;
    let mut connection = open(path)?;
    // Until the checks have passed, closing must not fold the log into the file.
    connection
        .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log(path))
        .in_file(path)?;
    let format: u32 = connection
        .pragma_query_value(None, "user_version", |row| row.get(0))
        .in_file(path)?;
    check_format(path, format)?;
    if size <= CHECKED_UP_TO_BYTES {
        let verdict: String = connection
            .query_row("PRAGMA quick_check(1)", [], |row| row.get(0))
            .in_file(path)?;
        if verdict != "ok" {
            return Err(Error::damaged(
                path,
                verdict.lines().last().unwrap_or_default(),
            ));
        }
    }
    connection
        .set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)
        .in_file(path)?;
    if (format as usize) < MIGRATIONS.len() {
        migrate(&mut connection, path)?;
    }
    Ok(connection)
}

/// A further connection to a run that has been checked.
pub(crate) fn open(path: &Path) -> Result<Connection> {
    configure();
    let connect = |name: &Path, flags| {
        let connection =
            Connection::open_with_flags(name, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
        connection.busy_timeout(Duration::from_secs(5))?;
        connection.set_prepared_statement_cache_capacity(32);
        // Otherwise SQLite plans a statement again for each new value that is bound to it.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        // A run file may come from a stranger, who could have added triggers.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        // Each key that is written was just read from the file, so checking it again would only cost time.
        connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA foreign_keys = OFF")?;
        Ok(connection)
    };
    // Even readers open for writing where they may: the last to close then folds the log in and removes it.
    connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)
        .or_else(|error: rusqlite::Error| {
            use rusqlite::ErrorCode::{CannotOpen, ReadOnly};
            if !matches!(error.sqlite_error_code(), Some(CannotOpen | ReadOnly)) || has_log(path) {
                return Err(error);
            }
            // In a read-only folder SQLite cannot make its shared-memory file.

            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
            connect(Path::new(&uri(path, "immutable=1")), flags)
        })
        .in_file(path)
}

/// Attaches a run that has been checked, as `other`, for reading.
pub(crate) fn attach(connection: &Connection, path: &Path) -> rusqlite::Result<()> {
    let attach = |parameter| connection.execute("ATTACH ? AS other", [uri(path, parameter)]);
    attach("mode=rw")
        .or_else(|error| {
            if has_log(path) {
                Err(error)
            } else {
                attach("immutable=1")
            }
        })
        .map(drop)
}

fn uri(path: &Path, parameter: &str) -> String {
    format!(
        "file:{}?{parameter}",
        path.to_string_lossy()
            .replace('%', "%25")
            .replace('?', "%3f")
            .replace('#', "%23")
    )
}

fn has_log(path: &Path) -> bool {
    with_suffix(path, "-wal")
        .metadata()
        .is_ok_and(|log| log.len() > 0)
}

/// Returns the file's size. The run must not be open here: closing a file drops all of the process's locks on it.
pub(crate) fn check_header(path: &Path) -> Result<u64> {
    let metadata = path.metadata().in_file(path)?;
    let mut file = metadata
        .is_file()
        .then(|| File::open(path))
        .ok_or_else(|| Error::NotARun(path.to_owned()))?
        .in_file(path)?;
    let mut header = [0; 100];
    let is_sqlite =
        file.read_exact(&mut header).is_ok() && header.starts_with(b"SQLite format 3\0");
    let number = |at: usize| u32::from_be_bytes(std::array::from_fn(|offset| header[at + offset]));
    if !is_sqlite || number(68) != APPLICATION_ID {
        return Err(Error::NotARun(path.to_owned()));
    }

    check_format(path, number(60))?;
    Ok(metadata.len())
}

fn check_format(path: &Path, format: u32) -> Result<()> {
    match format as usize {
        0 => Err(Error::damaged(path, "it has no format number")),
        known if known <= MIGRATIONS.len() => Ok(()),
        _ => Err(Error::TooNew {
            path: path.to_owned(),
            format,
        }),
    }
}

fn migrate(connection: &mut Connection, path: &Path) -> Result<()> {
    Migrations::new(MIGRATIONS.to_vec())
        .to_latest(connection)
        .map_err(|error| match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => Error::io(path, err),
            other => Error::io(path, other),
        })
}
