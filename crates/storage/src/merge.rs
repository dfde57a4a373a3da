//! Joins the shards of one experiment into a new run.

use rusqlite::Connection;

use crate::error::InFile;
use crate::transfer::{copy_calls, with_other};
use crate::{Lock, Result, RunFile};

/// What a shard concluded after its run was frozen covers only its own trials, and stays with it.
const KEEP_ONLY_THE_FROZEN: &str = "
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF;
    DELETE FROM score WHERE scoring > 1; DELETE FROM label WHERE scoring > 1; DELETE FROM file WHERE scoring > 1;
    DELETE FROM scoring WHERE id > 1; DELETE FROM call WHERE trial IS NULL; DELETE FROM judge; DELETE FROM calibration;
    DELETE FROM review; UPDATE run SET shard = 1, shards = 1";

impl RunFile {
    /// Creates the run that `lock` is for. `others` are other shards of the same experiment, each once.
    pub fn merge_with(&self, others: &[Self], lock: &Lock) -> Result<Self> {
        Self::build(lock, |draft| {
            self.connection
                .execute("VACUUM INTO ?", [draft.to_string_lossy()])
                .in_file(lock.run())?;
            let connection = crate::database::open_draft(draft)?;
            connection
                .execute_batch(KEEP_ONLY_THE_FROZEN)
                .in_file(lock.run())?;
            for other in others {
                with_other(&connection, other.path(), || take_share(&connection))
                    .in_file(other.path())?;
            }
            Ok(connection)
        })
    }

    /// Whether it holds scorings, reviews or a judge's calls, which merging leaves behind.
    pub fn has_post_hoc_work(&self) -> Result<bool> {
        let sql = "SELECT (SELECT count(*) > 1 FROM scoring) OR EXISTS (SELECT 1 FROM judge) OR EXISTS (SELECT 1 FROM review)";
        self.connection
            .query_row(sql, [], |row| row.get(0))
            .in_file(self.path())
    }
}

/// Every shard pays for a preflight of its own. All those calls are kept, and one that a cell passed stands.
fn take_share(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch(
        "INSERT INTO pair SELECT position, position FROM other.trial, other.run WHERE preflight OR (position - 1) % shards = shard - 1",
    )?;
    let offset = copy_calls(connection, false)?;
    connection.execute_batch(
        "DELETE FROM pair WHERE theirs IN (
         SELECT shard.position FROM other.trial AS shard JOIN main.trial AS merged USING (position)
         WHERE shard.preflight AND merged.status != 'pending' AND (
             shard.cell IN (SELECT cell FROM other.left_out_cells)
             OR shard.cell IN (SELECT cell FROM other.trial WHERE preflight AND status = 'pending')))",
    )?;
    connection.execute(
        "UPDATE main.trial SET status = shard.status, final_call = shard.final_call + ?1, answer_hash = shard.answer_hash,
             repaired_call = shard.repaired_call + ?1, reused_from = shard.reused_from, error_cause = shard.error_cause,
             error_message = shard.error_message
         FROM pair JOIN other.trial AS shard ON shard.position = theirs
         WHERE ours = trial.position",
        [offset],
    )?;
    connection.execute_batch("INSERT OR REPLACE INTO main.score SELECT score.* FROM other.score JOIN pair ON theirs = trial WHERE scoring = 1")
}
