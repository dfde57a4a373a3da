//! Folds the log (`-wal`) into the run's file, so that the file can tell if it loses its log.
//!
//! The writer stores a mark, folds the log in, and removes the mark again. The file alone then has
//! the mark, while the file with its log does not. Whichever program folds that log in takes the
//! mark away, so only a file that was parted from its log still shows it.

use std::time::Duration;

use rusqlite::Connection;

use super::connect::BUSY_TIMEOUT;
use super::{Database, untouched};
use crate::columns::Statements;
use crate::{Result, now};

/// Calls wait while the log is folded in, so that waits only briefly for readers.
const PATIENCE: Duration = Duration::from_millis(20);

/// Returns whether all of the log is in the file. If not, nothing is lost: the log still has it.
pub(crate) fn fold_in(connection: &Connection) -> rusqlite::Result<bool> {
    connection.busy_timeout(PATIENCE)?;
    let folded = mark_and_fold(connection);
    connection.busy_timeout(BUSY_TIMEOUT)?;
    unmark(connection)?;
    folded
}

fn mark_and_fold(connection: &Connection) -> rusqlite::Result<bool> {
    let mark = "INSERT OR REPLACE INTO log_mark (id, folded_at) VALUES (1, ?)";
    connection.change(mark, [now()])?;
    // `RESTART` lets the next write begin the log anew, so that it stays small.
    connection.query_row("PRAGMA wal_checkpoint(RESTART)", [], |row| {
        let written: i64 = row.get(1)?;
        let folded: i64 = row.get(2)?;
        Ok(written >= 0 && folded == written)
    })
}

/// Takes no write lock unless there is a mark.
pub(crate) fn unmark(connection: &Connection) -> rusqlite::Result<()> {
    let sql = "SELECT EXISTS (SELECT 1 FROM log_mark)";
    let is_marked: bool = connection.one(sql, [], |row| row.get())?;
    if !is_marked {
        return Ok(());
    }
    connection.change("DELETE FROM log_mark", [])
}

impl Database {
    /// The time up to which the file is whole, if it was never closed and has lost its log.
    pub(crate) fn whole_until(&self) -> Result<Option<String>> {
        // Format 1 has no mark. But a launch is the first thing that is written to a run, so one
        // without any has lost all that followed its freezing.
        let sql = "
            SELECT folded_at FROM log_mark
            UNION ALL
            SELECT created_at FROM run, pragma_user_version
            WHERE user_version = 1 AND NOT EXISTS (SELECT 1 FROM launch)";
        let marked_at = self.maybe_one(sql, [], |row| row.get())?;
        Ok(marked_at.filter(|_| !untouched::has_log(&self.path)))
    }
}
