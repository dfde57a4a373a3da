//! The connection to a run, through which every read and write of an open run passes.
//!
//! It keeps the promise about formats. A run of an older format is opened [`untouched`], and
//! [`stand_ins`] make it look current, so queries know one format only. The first write changes to
//! a connection that can write, and upgrades the [`format`] in that write's own transaction.

pub(crate) mod connect;
pub(crate) mod format;
pub(crate) mod header;
pub(crate) mod log;
mod reading;
mod stand_ins;
pub(crate) mod untouched;
mod writing;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode};

use self::header::Header;
use self::untouched::Untouched;
pub(crate) use self::writing::Transaction;
use crate::error::InFile;
use crate::{Error, Result};

/// Reading every page of a larger file would delay each command, so its damage shows when met.
const CHECKED_UP_TO_BYTES: u64 = 16 << 20;

pub(crate) struct Database {
    path: PathBuf,
    /// Replaced by the first write, if the run was opened untouched.
    connection: RefCell<Connection>,
    access: Cell<Access>,
}

#[derive(Clone, Copy)]
enum Access {
    /// Even a reader has this where it may: the last connection to close then folds the log into
    /// the file, and removes it.
    ReadWrite,
    Untouched(Untouched),
}

impl Database {
    /// Opens a run after checking that it is one, of a format that this version knows, and whole.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let header = Header::read(path)?;
        let database = Self::connect_for(path, &header)?;
        match database.access.get() {
            Access::Untouched(_) => database.check_and_prepare(&header)?,
            Access::ReadWrite => {
                // Until the checks have passed, closing must not fold a log into the file.
                let has_log = untouched::has_log(path);
                database.keep_log_on_close(has_log)?;
                database.check_and_prepare(&header)?;
                if has_log {
                    // A kill in the middle of folding leaves the mark, though nothing is missing.
                    // Reading must work even if it cannot be removed.
                    let _ = database.read(log::unmark);
                }
                database.keep_log_on_close(false)?;
            }
        }
        Ok(database)
    }

    /// Opens a run after checking only its header. Only what format 1 has can be read from it.
    pub(crate) fn open_to_peek(path: &Path) -> Result<Self> {
        Self::connect_for(path, &Header::read(path)?)
    }

    /// Opens a run that this process has just made.
    pub(crate) fn open_new(path: &Path) -> Result<Self> {
        Self::read_write(path).in_file(path)
    }

    /// A further connection to the same run.
    pub(crate) fn reopen(&self) -> Result<Self> {
        let database = match self.access.get() {
            Access::ReadWrite => Self::read_write(&self.path).in_file(&self.path)?,
            Access::Untouched(_) => Self::untouched(&self.path)?,
        };
        database.add_stand_ins()?;
        Ok(database)
    }

    fn connect_for(path: &Path, header: &Header) -> Result<Self> {
        if header.format < format::CURRENT || header.is_write_protected {
            return Self::untouched(path);
        }
        match Self::read_write(path) {
            Err(error) if is_refusal_to_write(&error) => Self::untouched(path),
            opened => opened.in_file(path),
        }
    }

    fn read_write(path: &Path) -> rusqlite::Result<Self> {
        let connection = connect::read_write(path)?;
        connect::configure(&connection)?;
        Ok(Self::new(path, connection, Access::ReadWrite))
    }

    fn untouched(path: &Path) -> Result<Self> {
        let untouched = Untouched::choose(path)?;
        let connection = untouched.connect(path).in_file(path)?;
        Ok(Self::new(path, connection, Access::Untouched(untouched)))
    }

    fn new(path: &Path, connection: Connection, access: Access) -> Self {
        Self {
            path: path.to_owned(),
            connection: RefCell::new(connection),
            access: Cell::new(access),
        }
    }

    fn keep_log_on_close(&self, keep: bool) -> Result<()> {
        let option = DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
        self.read(|connection| connection.set_db_config(option, keep))?;
        Ok(())
    }

    fn check_and_prepare(&self, header: &Header) -> Result<()> {
        self.add_stand_ins()?;
        if header.file_bytes > CHECKED_UP_TO_BYTES {
            return Ok(());
        }
        let verdict: String = self.one("PRAGMA main.quick_check(1)", [], |row| row.get())?;
        if verdict != "ok" {
            let problem = verdict.lines().last().unwrap_or_default();
            return Err(Error::damaged(&self.path, problem));
        }
        Ok(())
    }

    fn add_stand_ins(&self) -> Result<()> {
        // The log may hold a later format than the header does.
        let format = self.read(format::of)?;
        format::check(&self.path, format)?;
        self.read(|connection| stand_ins::add(connection, format))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }
}

/// Whether the file, or the folder that its log would go in, is read-only, or the disk has no
/// room for the log's index.
fn is_refusal_to_write(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(
            ErrorCode::CannotOpen
                | ErrorCode::ReadOnly
                | ErrorCode::DiskFull
                | ErrorCode::SystemIoFailure
        )
    )
}
