//! Holds a fresh score against a stored one, column by column.

use repeval_core::Score;
use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension, params};

use crate::database::format;
use crate::error::InFile;
use crate::scorings::insert_score;
use crate::{Position, Result, RunFile, ScoringId};

const ROW: &str = "SELECT * FROM score WHERE scoring = ? AND trial = ?";
/// `scoring` and `trial` come first.
const KEY_COLUMNS: usize = 2;

/// A fresh score is written to an empty run in memory, by the code that stores every score, and is
/// read back. So no column can be forgotten.
pub struct ScoreAudit<'a> {
    run: &'a RunFile,
    scratch: Connection,
    columns: Vec<String>,
}

pub struct ColumnChange {
    pub column: String,
    pub stored: String,
    pub fresh: String,
}

impl<'a> ScoreAudit<'a> {
    pub fn new(run: &'a RunFile) -> Result<Self> {
        let scratch = format::empty(format::CURRENT).in_file(run.path())?;
        let statement = scratch.prepare(ROW).in_file(run.path())?;
        let columns = statement.column_names().map(str::to_owned).collect();
        drop(statement);
        Ok(Self {
            run,
            scratch,
            columns,
        })
    }

    pub fn has_score(&self, scoring: ScoringId, trial: Position) -> Result<bool> {
        Ok(self.stored_row(scoring, trial)?.is_some())
    }

    /// Where the stored score is not `fresh`. `None` if none is stored.
    pub fn changes(
        &self,
        scoring: ScoringId,
        trial: Position,
        fresh: &Score,
    ) -> Result<Option<Vec<ColumnChange>>> {
        let Some(stored) = self.stored_row(scoring, trial)? else {
            return Ok(None);
        };
        let fresh = self.as_row(fresh).in_file(self.run.path())?;
        let columns = self.columns.iter().zip(stored).zip(fresh);
        let changes = columns
            .skip(KEY_COLUMNS)
            .filter(|((_, stored), fresh)| stored != fresh)
            .map(|((column, stored), fresh)| ColumnChange {
                column: column.clone(),
                stored: as_text(stored),
                fresh: as_text(fresh),
            });
        Ok(Some(changes.collect()))
    }

    fn stored_row(&self, scoring: ScoringId, trial: Position) -> Result<Option<Vec<Value>>> {
        let read = |connection: &Connection| self.row_in(connection, scoring, trial).optional();
        self.run.database.read(read)
    }

    /// Each takes the place of the one before.
    fn as_row(&self, score: &Score) -> rusqlite::Result<Vec<Value>> {
        insert_score(&self.scratch, ScoringId::FROZEN, Position::default(), score)?;
        self.row_in(&self.scratch, ScoringId::FROZEN, Position::default())
    }

    fn row_in(
        &self,
        connection: &Connection,
        scoring: ScoringId,
        trial: Position,
    ) -> rusqlite::Result<Vec<Value>> {
        let mut statement = connection.prepare_cached(ROW)?;
        statement.query_row(params![scoring, trial], |row| {
            (0..self.columns.len()).map(|at| row.get(at)).collect()
        })
    }
}

fn as_text(value: Value) -> String {
    match value {
        Value::Null => "null".to_owned(),
        Value::Integer(number) => number.to_string(),
        Value::Real(number) => number.to_string(),
        Value::Text(text) => text,
        Value::Blob(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
    }
}
