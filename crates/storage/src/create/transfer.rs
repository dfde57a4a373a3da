//! Copies calls into a draft from another run, which may have an older format.
//!
//! The SQL here and in its callers knows the draft as `main` and the other run as `other`. The
//! table `pair` holds the trials to copy: `theirs` is a position there, and `ours` the same here.

use std::path::Path;

use rusqlite::{Connection, named_params};

use crate::Result;
use crate::columns::Statements;
use crate::database::untouched::Untouched;
use crate::error::InFile;

/// Who counts as having paid for the calls that are copied.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Payer {
    /// They are marked as reused, and are not held against the draft's budget.
    OtherRun,
    Unchanged,
}

/// Does `work` in one transaction, with `other` attached and `pair` empty. A failure of `work` is
/// reported under the name `blamed`.
pub(super) fn with_other<T>(
    draft: &Connection,
    other: &Path,
    blamed: &Path,
    work: impl FnOnce() -> rusqlite::Result<T>,
) -> Result<T> {
    let untouched = Untouched::choose(other)?;
    untouched.attach(draft, other).in_file(blamed)?;
    let result = with_pairs(draft, work);
    untouched.check_unchanged(other)?;
    let done = result.in_file(blamed)?;
    Untouched::detach(draft).in_file(blamed)?;
    Ok(done)
}

fn with_pairs<T>(
    draft: &Connection,
    work: impl FnOnce() -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    draft.execute_batch(
        "BEGIN;
         CREATE TEMP TABLE pair (theirs INTEGER PRIMARY KEY, ours INTEGER NOT NULL UNIQUE)",
    )?;
    let done = work()?;
    draft.execute_batch("DROP TABLE pair; COMMIT")?;
    Ok(done)
}

/// Copies the calls and tool calls of the trials in `pair`. Returns the offset of the calls' ids.
pub(super) fn copy_calls(draft: &Connection, payer: Payer) -> rusqlite::Result<i64> {
    draft.execute_batch(
        "CREATE TEMP TABLE chosen AS
         SELECT id AS call, ours FROM other.call CROSS JOIN pair ON theirs = trial",
    )?;
    let call_offset = copy_chosen_calls(draft, payer)?;
    let columns = shared_columns(draft, "tool_call", &["trial"])?;
    draft.execute_batch(&format!(
        "INSERT OR IGNORE INTO main.tool_call (trial, {columns})
         SELECT ours, {columns} FROM other.tool_call JOIN pair ON theirs = trial"
    ))?;
    Ok(call_offset)
}

/// Copies the calls in the table `chosen`, and drops it. There, `call` is an id in the other run,
/// and `ours` is the call's trial here, if it has one. Returns the offset of the calls' ids.
pub(super) fn copy_chosen_calls(draft: &Connection, payer: Payer) -> rusqlite::Result<i64> {
    let call_offset = last_id(draft, "call")?;
    let base_offset = last_id(draft, "base")?;
    draft.execute(
        "INSERT INTO main.base (id, bytes)
         SELECT id + ?, bytes FROM other.base
         WHERE id IN (SELECT request_base FROM chosen CROSS JOIN other.call ON id = chosen.call)",
        [base_offset],
    )?;

    // A batch stays with the run that sent it.
    let not_copied = ["id", "trial", "request_base", "reused", "batch"];
    let columns = shared_columns(draft, "call", &not_copied)?;
    let copy = format!(
        "INSERT INTO main.call (id, trial, request_base, reused, {columns})
         SELECT id + :call_offset, ours, request_base + :base_offset, reused OR :reused, {columns}
         FROM chosen CROSS JOIN other.call ON id = chosen.call"
    );
    draft.execute(
        &copy,
        named_params! {
            ":call_offset": call_offset,
            ":base_offset": base_offset,
            ":reused": payer == Payer::OtherRun,
        },
    )?;
    draft.execute_batch("DROP TABLE chosen")?;
    Ok(call_offset)
}

fn last_id(draft: &Connection, table: &str) -> rusqlite::Result<i64> {
    let sql = format!("SELECT coalesce(max(id), 0) FROM main.{table}");
    draft.one(&sql, [], |row| row.get())
}

/// The columns of `table` that both runs have, as a list for SQL. A column that the other run's
/// format lacks is thus left to its default.
pub(super) fn shared_columns(
    draft: &Connection,
    table: &str,
    except: &[&str],
) -> rusqlite::Result<String> {
    let sql = "
        SELECT name FROM pragma_table_info(?1, 'main')
        INTERSECT
        SELECT name FROM pragma_table_info(?1, 'other')";
    let names: Vec<String> = draft.all(sql, [table], |row| row.get())?;
    let quoted: Vec<String> = names
        .iter()
        .filter(|name| !except.contains(&name.as_str()))
        .map(|name| format!("\"{}\"", name.replace('"', "\"\"")))
        .collect();
    Ok(quoted.join(", "))
}
