//! Every row of the plan, whether or not a rate counts it.

use crate::columns::Columns;
use crate::{Error, Position, Result, RunFile};

pub struct TrialRow {
    pub position: Position,
    pub id: String,
    pub task: usize,
    pub cell: usize,
    pub repeat: u32,
    pub is_preflight: bool,
    pub answer_hash: Option<i64>,
    /// Whether its calls bear out how it is said to have ended. A first try ends with the last
    /// reply before any repair, and an error needs a call that failed.
    pub has_its_ending: bool,
}

/// Each shard has a preflight of its own, and a merge keeps the calls of all.
const ROWS: &str = "
    SELECT position, id, task, cell, repeat, preflight, answer_hash,
           CASE WHEN preflight OR status = 'pending' THEN 1
                WHEN status = 'replied' THEN final_call IS (
                  SELECT max(call.id) FROM call
                  WHERE call.trial = position AND state = 'replied' AND purpose = 'trial')
                ELSE EXISTS (SELECT 1 FROM call WHERE call.trial = position AND state != 'replied')
           END
    FROM trial ORDER BY position";

impl RunFile {
    /// In the order of running.
    pub fn each_trial_row<E: From<Error>>(
        &self,
        visit: impl FnMut(TrialRow) -> Result<(), E>,
    ) -> Result<(), E> {
        self.database.each(ROWS, [], read_row, visit)
    }

    /// Whether their positions skip a number.
    pub fn has_gap_among_trials(&self) -> Result<bool> {
        let sql = "SELECT count(*) != coalesce(max(position), 0) FROM trial";
        self.database.one(sql, [], |row| row.get())
    }
}

fn read_row(row: &mut Columns<'_>) -> rusqlite::Result<TrialRow> {
    Ok(TrialRow {
        position: row.get()?,
        id: row.get()?,
        task: row.get()?,
        cell: row.get()?,
        repeat: row.get()?,
        is_preflight: row.get()?,
        answer_hash: row.get()?,
        has_its_ending: row.get()?,
    })
}
