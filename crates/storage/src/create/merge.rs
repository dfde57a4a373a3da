//! Joins the shards of one experiment into a new run.

use std::path::{Path, PathBuf};

use rusqlite::Connection;

use super::transfer::{Payer, copy_calls, shared_columns, with_other};
use super::{Draft, judges, reuse};
use crate::database::untouched::Untouched;
use crate::database::{connect, format};
use crate::error::InFile;
use crate::{Lock, Result, RunFile};

/// The runs that shards reused, in which the trials of missing shards are to be looked up.
#[derive(Default)]
pub struct ShardSources {
    /// These are checked already.
    pub found: Vec<PathBuf>,
    pub missing: Vec<PathBuf>,
}

/// A shard's later scorings and its reviews cover only its own trials, and stay with it.
const KEEP_ONLY_THE_FROZEN: &str = "
    DELETE FROM score WHERE scoring > 1;
    DELETE FROM label WHERE scoring > 1;
    DELETE FROM file WHERE scoring > 1;
    DELETE FROM scoring WHERE id > 1;
    DELETE FROM scoring_return;
    DELETE FROM review;
    DELETE FROM reuse_source;
    DELETE FROM log_mark;
    UPDATE run SET shard = 1, shards = 1";

/// Shards hold the same plan, so a trial has the same position in each.
const PAIR_THE_SHARE: &str = "
    INSERT INTO pair
    SELECT position, position FROM other.trial, other.run
    WHERE preflight OR (position - 1) % shards = shard - 1";

/// A preflight that the shard failed or did not finish replaces no result that is there already.
const UNPAIR_WORSE_PREFLIGHTS: &str = "
    DELETE FROM pair WHERE theirs IN (
        SELECT shard.position
        FROM other.trial AS shard JOIN main.trial AS merged USING (position)
        WHERE shard.preflight AND merged.status != 'pending' AND (
            shard.cell IN (SELECT cell FROM other.left_out_cells)
            OR shard.cell IN (SELECT cell FROM other.trial WHERE preflight AND status = 'pending')
        )
    )";

/// Its parameter is what was added to the id of each call.
const COPY_ENDINGS: &str = "
    UPDATE main.trial
    SET status = shard.status,
        final_call = shard.final_call + ?1,
        answer_hash = shard.answer_hash,
        repaired_call = shard.repaired_call + ?1,
        reused_from = shard.reused_from,
        error_cause = shard.error_cause,
        error_message = shard.error_message
    FROM pair JOIN other.trial AS shard ON shard.position = theirs
    WHERE ours = trial.position";

impl RunFile {
    /// Creates the run that `lock` is for. `others` are other shards of the same experiment, each
    /// once. Whatever their formats, the new run has the current one.
    pub fn merge_with(&self, others: &[Self], sources: &ShardSources, lock: &Lock) -> Result<Self> {
        let run = lock.run();
        let draft = Draft::new(lock)?;
        copy_whole(self.path(), &draft)?;
        let connection = connect::draft(draft.path()).in_file(run)?;
        format::upgrade(&connection).in_file(run)?;
        connection
            .execute_batch(KEEP_ONLY_THE_FROZEN)
            .in_file(run)?;
        for other in others {
            let shard = other.path();
            with_other(&connection, shard, shard, || {
                take_share(&connection)?;
                judges::copy(&connection, Payer::Unchanged, &other.name())
            })?;
        }
        reuse::take_over(&connection, run, &self.experiment, &sources.found)?;
        for source in &sources.missing {
            reuse::record_as_missing(&connection, run, source)?;
        }
        draft.publish(connection)
    }

    /// Whether it holds later scorings or reviews, which merging leaves behind.
    pub fn has_post_hoc_work(&self) -> Result<bool> {
        let sql = "SELECT (SELECT count(*) > 1 FROM scoring) OR EXISTS (SELECT 1 FROM review)";
        self.database.one(sql, [], |row| row.get())
    }
}

/// This takes a connection of its own, since stand-ins would hide the tables from `VACUUM`.
fn copy_whole(shard: &Path, draft: &Draft<'_>) -> Result<()> {
    let untouched = Untouched::choose(shard)?;
    let connection = untouched.connect(shard).in_file(shard)?;
    let copied = connection.execute("VACUUM INTO ?", [draft.path().to_string_lossy()]);
    untouched.check_unchanged(shard)?;
    copied.in_file(draft.run)?;
    Ok(())
}

/// Every shard pays for a preflight of its own. All those calls are kept, and one that a cell
/// passed stands.
fn take_share(draft: &Connection) -> rusqlite::Result<()> {
    draft.execute_batch(PAIR_THE_SHARE)?;
    let call_offset = copy_calls(draft, Payer::Unchanged)?;
    draft.execute_batch(UNPAIR_WORSE_PREFLIGHTS)?;
    draft.execute(COPY_ENDINGS, [call_offset])?;
    let columns = shared_columns(draft, "score", &[])?;
    draft.execute_batch(&format!(
        "INSERT OR REPLACE INTO main.score ({columns})
         SELECT {columns} FROM other.score JOIN pair ON theirs = trial WHERE scoring = 1"
    ))
}
