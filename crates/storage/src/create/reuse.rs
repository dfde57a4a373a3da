//! Takes over the finished trials of an earlier run, for `--reuse`.

use std::path::Path;

use rusqlite::Connection;

use super::transfer::{Payer, copy_calls, with_other};
use crate::Result;
use crate::run_file::name_of;

/// The trials of this shard that got their replies in the other run, and in no earlier source.
const PAIR_SAME_TRIALS: &str = "
    INSERT OR IGNORE INTO pair
    SELECT theirs.position, ours.position
    FROM main.trial AS ours
    JOIN other.trial AS theirs ON theirs.id = ours.id AND theirs.preflight = ours.preflight
    WHERE theirs.status = 'replied'
      AND ours.reused_from IS NULL
      AND (ours.preflight OR (SELECT (ours.position - 1) % shards = shard - 1 FROM main.run))";

/// If the source had itself reused a trial, the credit goes to the run that made the calls.
const NAME_THE_SOURCE: &str = "
    UPDATE main.trial SET reused_from = coalesce(source.reused_from, ?)
    FROM pair JOIN other.trial AS source ON source.position = theirs
    WHERE ours = trial.position";

/// Gives each trial of `run` the calls of the same trial in `source`, if it got its replies there.
/// It stays pending: running it replays them, as a resume does, and scores it without a call.
pub(super) fn take_over(draft: &Connection, run: &Path, source: &Path) -> Result<()> {
    with_other(draft, source, run, || {
        draft.execute_batch(PAIR_SAME_TRIALS)?;
        draft.execute(NAME_THE_SOURCE, [name_of(source)])?;
        copy_calls(draft, Payer::OtherRun)?;
        Ok(())
    })
}
