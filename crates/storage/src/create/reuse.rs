//! Takes over the replies that earlier runs have paid for, for `--reuse`.

use std::path::{Path, PathBuf};

use repeval_core::Experiment;
use rusqlite::{Connection, named_params, params};

use super::transfer::{Payer, copy_calls, with_other};
use super::{folder_of, judges, path_between};
use crate::columns::Json;
use crate::error::InFile;
use crate::run_file::name_of;
use crate::{Result, RunFile};

/// A run that `--reuse` named.
pub struct ReuseSource {
    /// Where it was then.
    pub path: PathBuf,
    /// `None` where only the run's name is on record.
    pub created_at: Option<String>,
    /// How many it gave. `None` if a merge needed it, and could not find it.
    pub trials: Option<u64>,
}

/// Which of a source's trials are taken.
#[derive(Clone, Copy, PartialEq)]
enum Taken {
    Finished,
    /// Those with a reply but no result, as when a kill or an error cut a conversation short.
    Begun,
}

/// The trials of this shard that have made no call yet, and got a reply in the other run.
const PAIR_SAME_TRIALS: &str = "
    INSERT OR IGNORE INTO pair
    SELECT theirs.position, ours.position
    FROM main.trial AS ours
    JOIN other.trial AS theirs ON theirs.id = ours.id AND theirs.preflight = ours.preflight
    WHERE (theirs.status = 'replied') = :finished
      AND ours.cell IN (SELECT value FROM json_each(:cells))
      AND EXISTS (SELECT 1 FROM other.call WHERE trial = theirs.position AND state = 'replied')
      AND NOT EXISTS (SELECT 1 FROM main.call WHERE trial = ours.position)
      AND ours.status = 'pending'
      AND (ours.preflight OR (SELECT (ours.position - 1) % shards = shard - 1 FROM main.run))";

/// If the source had itself reused a trial, the credit goes to the run that made the calls.
const NAME_THE_SOURCE: &str = "
    UPDATE main.trial SET reused_from = coalesce(source.reused_from, ?)
    FROM pair JOIN other.trial AS source ON source.position = theirs
    WHERE ours = trial.position";

/// A call that the source was waiting for will never end here.
const DROP_CALLS_IN_FLIGHT: &str = "DELETE FROM main.call WHERE state = 'sent' AND reused";

impl RunFile {
    /// In the order that they were named. A run of format 1 knows only their names.
    pub fn reuse_sources(&self) -> Result<Vec<ReuseSource>> {
        let sql = "
            SELECT * FROM (SELECT path, created_at, trials FROM reuse_source ORDER BY id)
            UNION ALL
            SELECT reused_from, NULL, count(*) FROM trial
            WHERE reused_from IS NOT NULL AND NOT EXISTS (SELECT 1 FROM reuse_source)
            GROUP BY reused_from";
        self.database.all(sql, [], |row| {
            Ok(ReuseSource {
                path: self.path().with_file_name(row.get::<String>()?),
                created_at: row.get()?,
                trials: row.get()?,
            })
        })
    }

    /// The runs that its shards reused, and that the merge could not find.
    pub fn missing_reuse_sources(&self) -> Result<Vec<PathBuf>> {
        let sql = "SELECT path FROM reuse_source WHERE trials IS NULL ORDER BY id";
        self.database.all(sql, [], |row| {
            Ok(self.path().with_file_name(row.get::<String>()?))
        })
    }
}

/// Gives each trial of `run` the calls of the same trial in one of `sources`. It stays pending:
/// running it replays them, as a resume does, and makes only the calls that it still lacks.
pub(super) fn take_over(
    draft: &Connection,
    run: &Path,
    experiment: &Experiment,
    sources: &[PathBuf],
) -> Result<()> {
    // An application without a version may have changed, though its trials' ids have not.
    let cells: Vec<_> = (0..experiment.cells.len())
        .filter(|cell| !experiment.model_of(*cell).lacks_a_version())
        .collect();
    // A finished trial in any source is worth more than a begun one in an earlier source.
    let mut finished = Vec::new();
    for source in sources {
        finished.push(with_other(draft, source, run, || {
            judges::copy(draft, Payer::OtherRun, &name_of(source))?;
            take_trials(draft, source, &cells, Taken::Finished)
        })?);
    }
    for (source, finished) in sources.iter().zip(finished) {
        with_other(draft, source, run, || {
            let begun = take_trials(draft, source, &cells, Taken::Begun)?;
            draft.execute(
                "INSERT INTO main.reuse_source (path, created_at, trials)
                 SELECT ?, created_at, ? FROM other.run",
                params![seen_from(run, source), finished + begun],
            )
        })?;
    }
    Ok(())
}

/// Records a source that the pending trials of `run` should have been looked up in.
pub(super) fn record_as_missing(draft: &Connection, run: &Path, source: &Path) -> Result<()> {
    let sql = "INSERT INTO reuse_source (path) VALUES (?)";
    draft.execute(sql, [seen_from(run, source)]).in_file(run)?;
    Ok(())
}

/// Returns how many it took.
fn take_trials(
    draft: &Connection,
    source: &Path,
    cells: &[usize],
    taken: Taken,
) -> rusqlite::Result<usize> {
    let wanted = named_params! { ":finished": taken == Taken::Finished, ":cells": Json(&cells) };
    let trials = draft.execute(PAIR_SAME_TRIALS, wanted)?;
    if trials == 0 {
        return Ok(0);
    }
    draft.execute(NAME_THE_SOURCE, [name_of(source)])?;
    copy_calls(draft, Payer::OtherRun)?;
    draft.execute_batch(DROP_CALLS_IN_FLIGHT)?;
    Ok(trials)
}

fn seen_from(run: &Path, source: &Path) -> String {
    let path = path_between(&folder_of(run), source);
    path.to_string_lossy().into_owned()
}
