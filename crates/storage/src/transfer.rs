//! Copies the calls of trials from another run file, attached as `other`.

use std::path::Path;

use rusqlite::{Connection, params};

use crate::database;

/// All but those that are renumbered.
const CALL_COLUMNS: &str = "purpose, turn, attempt, started_at, state, cost_usd, allowance_usd, latency_ms, http_status,
    request_id, error, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens,
    returned_model, upstream, fingerprint, stop, raw_stop, malformed, text, tool_calls, echo, request_head, request_tail,
    request_middle, response";

/// Runs `work` in one transaction, with an empty table `pair` of positions: `theirs`, and `ours` for the same trial.
pub(crate) fn with_other(
    connection: &Connection,
    other: &Path,
    work: impl FnOnce() -> rusqlite::Result<()>,
) -> rusqlite::Result<()> {
    database::attach(connection, other)?;
    connection.execute_batch(
        "BEGIN; CREATE TEMP TABLE pair (theirs INTEGER PRIMARY KEY, ours INTEGER NOT NULL UNIQUE)",
    )?;
    work()?;
    connection.execute_batch("DROP TABLE pair; COMMIT; DETACH other")
}

/// Of the trials in `pair`. Returns what was added to each call's id.
pub(crate) fn copy_calls(connection: &Connection, as_reused: bool) -> rusqlite::Result<i64> {
    let sql = "SELECT (SELECT coalesce(max(id), 0) FROM main.call), (SELECT coalesce(max(id), 0) FROM main.base)";
    let (calls, bases): (i64, i64) = connection.query_row(sql, [], |row| row.try_into())?;
    connection.execute(
        "INSERT INTO main.base (id, bytes) SELECT id + ?, bytes FROM other.base
         WHERE id IN (SELECT request_base FROM other.call JOIN pair ON theirs = trial)",
        [bases],
    )?;
    let sql = format!(
        "INSERT INTO main.call (id, trial, request_base, reused, {CALL_COLUMNS})
         SELECT id + ?, ours, request_base + ?, reused OR ?, {CALL_COLUMNS} FROM other.call CROSS JOIN pair ON theirs = trial"
    );
    connection.execute(&sql, params![calls, bases, as_reused])?;
    connection.execute_batch(
        "INSERT OR IGNORE INTO main.tool_call
         SELECT ours, ordinal, turn, call_id, name, delivery, gate, executed, is_error, document, arguments, result
         FROM other.tool_call JOIN pair ON theirs = trial",
    )?;
    Ok(calls)
}

/// Gives each trial the calls of the same trial in `source`, if it got its replies there. It stays pending: running it
/// replays them, as a resume does, and scores it without a call.
pub(crate) fn take_over(connection: &Connection, source: &Path) -> rusqlite::Result<()> {
    with_other(connection, source, || {
        connection.execute_batch(
            "INSERT OR IGNORE INTO pair SELECT theirs.position, ours.position
             FROM main.trial AS ours JOIN other.trial AS theirs ON theirs.id = ours.id AND theirs.preflight = ours.preflight
             WHERE theirs.status = 'replied' AND ours.reused_from IS NULL
               AND (ours.preflight OR (SELECT (ours.position - 1) % shards = shard - 1 FROM main.run))",
        )?;
        connection.execute(
            "UPDATE main.trial SET reused_from = coalesce(source.reused_from, ?)
             FROM pair JOIN other.trial AS source ON source.position = theirs WHERE ours = trial.position",
            [source.file_stem().unwrap_or_default().to_string_lossy()],
        )?;
        copy_calls(connection, true).map(drop)
    })
}
