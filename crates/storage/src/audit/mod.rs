//! Reads a run as it is stored, for `verify`.
//!
//! The other readers take for granted that rows agree with one another. These give what is needed
//! to find out.

mod calls;
mod digest;
mod scores;
mod trials;

use repeval_core::{FrozenFile, sha256};

pub use self::calls::RawCall;
pub use self::scores::{ColumnChange, ScoreAudit};
pub use self::trials::TrialRow;
use crate::columns::{Columns, Statements};
use crate::database::format;
use crate::error::InFile;
use crate::{Error, Result, RunFile, ScoringId};

/// Something that is stored under its hash.
pub struct Hashed {
    /// A file's path, or the start of a schema's hash.
    pub name: String,
    pub stored: String,
    /// Of the content as it is. `None` if that is missing.
    pub actual: Option<String>,
}

/// A row that repeats a part of the experiment, for the views.
#[derive(Debug, PartialEq, Eq)]
pub struct CellRow {
    pub model: String,
    pub condition: String,
    pub requested_model: String,
    pub output_mode: String,
}

impl RunFile {
    /// The files of the suite, in the order that its hash takes them.
    pub fn frozen_files(&self) -> Result<Vec<FrozenFile>> {
        let sql = "SELECT path, sha256 FROM file WHERE scoring = ? ORDER BY path";
        self.database.all(sql, [ScoringId::FROZEN], |row| {
            Ok(FrozenFile {
                path: row.get()?,
                sha256: row.get()?,
            })
        })
    }

    /// Those of the suite, and of later verifiers.
    pub fn each_hashed_file<E: From<Error>>(
        &self,
        visit: impl FnMut(Hashed) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = "SELECT path, sha256, bytes FROM file LEFT JOIN blob USING (sha256)";
        self.database.each(sql, [], read_hashed, visit)
    }

    pub fn each_hashed_schema<E: From<Error>>(
        &self,
        visit: impl FnMut(Hashed) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = "SELECT substr(hash, 1, 12), hash, text FROM schema";
        self.database.each(sql, [], read_hashed, visit)
    }

    pub fn cell_rows(&self) -> Result<Vec<CellRow>> {
        let sql = "SELECT model, condition, requested_model, output_mode FROM cell ORDER BY id";
        self.database.all(sql, [], |row| {
            Ok(CellRow {
                model: row.get()?,
                condition: row.get()?,
                requested_model: row.get()?,
                output_mode: row.get()?,
            })
        })
    }

    /// The views that are not defined as the run's format has them. Reports read through views, so
    /// another definition could hide trials.
    pub fn altered_views(&self) -> Result<Vec<String>> {
        let sql = "SELECT name, sql FROM main.sqlite_schema WHERE type = 'view'";
        let read = |row: &mut Columns<'_>| Ok((row.get::<String>()?, row.get::<String>()?));
        let stored = self.database.all(sql, [], read)?;
        let empty = format::empty(self.database.read(format::of)?).in_file(self.path())?;
        let mut views = empty.all(sql, [], read).in_file(self.path())?;
        views.retain(|view| !stored.contains(view));
        Ok(views.into_iter().map(|(name, _)| name).collect())
    }
}

fn read_hashed(row: &mut Columns<'_>) -> rusqlite::Result<Hashed> {
    Ok(Hashed {
        name: row.get()?,
        stored: row.get()?,
        actual: row.raw()?.as_bytes_or_null()?.map(sha256),
    })
}
