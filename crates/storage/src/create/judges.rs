//! Copies what judges have said, and their calibrations, into a draft from another run.
//!
//! A question is known by the hash of what is asked, so its reply holds in any run.

use rusqlite::Connection;

use super::transfer::{Payer, copy_chosen_calls};

/// The calls that the other run paid for, and the replies that the draft has no like of.
const CHOOSE_CALLS: &str = "
    CREATE TEMP TABLE chosen AS
    SELECT id AS call, NULL AS ours FROM other.call
    WHERE trial IS NULL AND (
        (:keeps_own AND NOT reused)
        OR (state = 'replied' AND judge || question NOT IN (
            SELECT judge || question FROM main.call WHERE trial IS NULL AND state = 'replied'
        ))
    )";

/// If the other run had itself reused a reply, the credit goes to the run that made the call.
const KEEP_THEIR_SOURCES: &str = "
    INSERT OR IGNORE INTO main.reused_answer (judge, question, reused_from)
    SELECT judge, question, reused_from FROM other.reused_answer";

const NAME_THE_SOURCE: &str = "
    INSERT OR IGNORE INTO main.reused_answer (judge, question, reused_from)
    SELECT judge, question, ? FROM main.call WHERE trial IS NULL AND reused";

/// Only a judge's last calibration counts, so an older one must not come after a newer.
const COPY_CALIBRATIONS: &str = "
    INSERT INTO main.calibration (judge, result)
    SELECT judge, result FROM other.calibration AS theirs
    WHERE NOT EXISTS (
        SELECT 1 FROM main.calibration AS ours
        WHERE ours.judge = theirs.judge
          AND (ours.result = theirs.result OR ours.result ->> 'date' > theirs.result ->> 'date')
    )
    ORDER BY id";

/// `name` is the other run's.
pub(super) fn copy(draft: &Connection, payer: Payer, name: &str) -> rusqlite::Result<()> {
    draft.execute_batch(
        "INSERT OR IGNORE INTO main.judge (hash, requested_model)
         SELECT hash, requested_model FROM other.judge",
    )?;
    draft.execute(CHOOSE_CALLS, [payer == Payer::Unchanged])?;
    copy_chosen_calls(draft, payer)?;
    if draft.table_exists(Some("other"), "reused_answer")? {
        draft.execute_batch(KEEP_THEIR_SOURCES)?;
    }
    draft.execute(NAME_THE_SOURCE, [name])?;
    draft.execute_batch(COPY_CALIBRATIONS)
}
