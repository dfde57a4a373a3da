//! Reads a run's calls.

use repeval_core::{Attachment, CallState, Purpose, Reply, Stop, Usage, Usd};
use rusqlite::params;

use crate::columns::Columns;
use crate::scan::{Emit, Over, Stretch};
use crate::{CallId, Error, Position, Result, RunFile, ScoringId};

/// A call, without its bodies.
#[derive(Clone, Debug)]
pub struct CallSummary {
    pub id: CallId,
    pub cell: usize,
    pub task: usize,
    pub purpose: Purpose,
    /// `None` in an imported run.
    pub started_at: Option<String>,
    pub replied: bool,
    /// Its trial, if this is the first of that trial's calls to fail or be lost.
    pub first_failure_of: Option<Position>,
    /// Requests with the same number are stored as differences from one text.
    pub request_base: i64,
    /// With a mark in place of each attachment.
    pub request_bytes: u64,
    /// Whether another run made it, and paid for it.
    pub reused: bool,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost: Option<Usd>,
    pub allowance: Option<Usd>,
    pub latency_ms: Option<u64>,
    pub returned_model: Option<String>,
    pub upstream: Option<String>,
    pub fingerprint: Option<String>,
    /// Counted from 1, within its trial.
    pub turn: u32,
}

/// A call that failed or was lost.
#[derive(Clone, Debug)]
pub struct FailedCall {
    pub http_status: Option<u16>,
    pub error: String,
}

/// A row of the `calls` view.
#[derive(Clone, Debug, serde::Serialize)]
pub struct CallRecord {
    /// `None` for a judge's call, as are `model` and `condition`.
    pub trial: Option<String>,
    pub purpose: Purpose,
    pub turn: u32,
    pub attempt: u32,
    pub http_status: Option<u16>,
    pub requested_model: String,
    pub returned_model: Option<String>,
    pub request: String,
    pub response: Option<String>,
    pub error: Option<String>,
    pub cost_usd: Option<Usd>,
    pub allowance_usd: Option<Usd>,
    pub started_at: Option<String>,
    pub latency_ms: Option<u64>,
    pub model: Option<String>,
    pub condition: Option<String>,
    pub state: CallState,
    pub stop: Option<Stop>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub upstream: Option<String>,
    pub fingerprint: Option<String>,
    pub request_id: Option<String>,
    pub reused_from: Option<String>,
    pub log: Option<String>,
    pub first_token_ms: Option<u64>,
}

/// The trials that a run took over from one other.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Reuse {
    /// The other's name.
    pub run: String,
    pub trials: u64,
    /// The times of their first and last call.
    pub from: String,
    pub to: String,
}

impl RunFile {
    /// The calls of trials, without those to a judge.
    pub fn each_call_summary<E: From<Error> + Send>(
        &self,
        visit: impl FnMut(CallSummary) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = format!(
            "SELECT input_tokens, output_tokens, cell, task, purpose, state = 'replied', reused,
                    nullif(started_at, ''),
                    cost_usd, allowance_usd, latency_ms, returned_model, upstream,
                    call.id, {FIRST_FAILURE_OF}, request_base,
                    max(0, request_head + octet_length(request_middle) + request_tail),
                    fingerprint, turn
             FROM call CROSS JOIN trial ON position = call.trial
             WHERE call.id > ? AND call.id <= ?"
        );
        let read = |run: &Self, stretch: Stretch, emit: Emit<'_, CallSummary, E>| {
            let read_row = |row: &mut Columns<'_>| run.read_call_summary(row);
            let bounds = [stretch.after, stretch.last];
            run.database
                .each(&sql, bounds, read_row, |call| emit(call, 0))
        };
        self.scan(Over::Calls, read, visit)
    }

    /// The calls that failed before the reply that `scoring` judges. There are none unless the
    /// trial is a success, and no part of a preflight.
    pub fn failures_before_success(
        &self,
        scoring: ScoringId,
        trial: Position,
    ) -> Result<Vec<FailedCall>> {
        let sql = "
            SELECT http_status, coalesce(error, state)
            FROM trial
            CROSS JOIN score ON score.scoring = ? AND score.trial = position
            CROSS JOIN call ON call.trial = position AND call.id < final_call
            WHERE position = ? AND NOT preflight AND success AND state IN ('failed', 'lost')";
        self.database.all(sql, params![scoring, trial], |row| {
            Ok(FailedCall {
                http_status: row.get()?,
                error: row.get()?,
            })
        })
    }

    /// It has a mark in place of each attachment.
    pub fn request_of(&self, call: CallId) -> Result<String> {
        let sql = "SELECT request FROM calls WHERE number = ?";
        let request = self.database.one(sql, [call], |row| row.lossy_text())?;
        Ok(request.unwrap_or_default())
    }

    /// In the order of sending, each request whole, with its attachments.
    pub fn each_call<E: From<Error>>(
        &self,
        mut visit: impl FnMut(CallRecord) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = format!("{RECORDS} ORDER BY number");
        self.database.each(&sql, [], read_record, |mut call| {
            call.request = Attachment::fill_in(call.request, |hash| self.blob(hash))?;
            visit(call)
        })
    }

    /// In the order of sending. Each request has a mark in place of an attachment.
    pub fn calls_of(&self, trial: Position) -> Result<Vec<CallRecord>> {
        let sql = format!("{RECORDS} WHERE position = ? ORDER BY number");
        self.database.all(&sql, [trial], read_record)
    }

    /// The highest cost among the calls to the model of that name. `None` if none is known.
    pub fn dearest_call(&self, model: &str) -> Result<Option<Usd>> {
        let sql = "
            SELECT cost_usd FROM calls WHERE model = ? AND cost_usd IS NOT NULL
            ORDER BY CAST(cost_usd AS REAL) DESC LIMIT 1";
        let cost = self.database.maybe_one(sql, [model], |row| row.money())?;
        Ok(cost.flatten())
    }

    pub fn reuses(&self) -> Result<Vec<Reuse>> {
        let sql = "
            SELECT reused_from, count(DISTINCT position), min(started_at), max(started_at)
            FROM measured_trial CROSS JOIN call ON call.trial = position
            WHERE reused_from IS NOT NULL AND reused
            GROUP BY reused_from";
        self.database.all(sql, [], |row| {
            Ok(Reuse {
                run: row.get()?,
                trials: row.get()?,
                from: row.get()?,
                to: row.get()?,
            })
        })
    }

    fn read_call_summary(&self, row: &mut Columns<'_>) -> rusqlite::Result<CallSummary> {
        Ok(CallSummary {
            input_tokens: row.get()?,
            output_tokens: row.get()?,
            cell: row.index(self.experiment.cells.len())?,
            task: row.get()?,
            purpose: row.word()?,
            replied: row.get()?,
            reused: row.get()?,
            started_at: row.get()?,
            cost: row.money()?,
            allowance: row.money()?,
            latency_ms: row.get()?,
            returned_model: row.get()?,
            upstream: row.get()?,
            id: row.get()?,
            first_failure_of: row.get()?,
            request_base: row.get()?,
            request_bytes: row.get()?,
            fingerprint: row.get()?,
            turn: row.get()?,
        })
    }
}

/// Only a call that has failed costs a look at its trial's other calls.
const FIRST_FAILURE_OF: &str = "
    CASE WHEN state IN ('failed', 'lost') AND NOT EXISTS (
        SELECT 1 FROM call AS earlier
        WHERE earlier.trial = call.trial AND earlier.id < call.id
          AND earlier.state IN ('failed', 'lost')
    ) THEN position END";

/// The query that [`read_record`] reads.
const RECORDS: &str = "
    SELECT trial, purpose, turn, attempt, http_status, requested_model, returned_model,
           request, response, error, cost_usd, allowance_usd, started_at, latency_ms,
           model, condition, state, stop, input_tokens, output_tokens,
           upstream, fingerprint, request_id, reused_from, log, first_token_ms
    FROM calls";

fn read_record(row: &mut Columns<'_>) -> rusqlite::Result<CallRecord> {
    Ok(CallRecord {
        trial: row.get()?,
        purpose: row.word()?,
        turn: row.get()?,
        attempt: row.get()?,
        http_status: row.get()?,
        requested_model: row.get()?,
        returned_model: row.get()?,
        request: row.lossy_text()?.unwrap_or_default(),
        response: row.lossy_text()?,
        error: row.get()?,
        cost_usd: row.money()?,
        allowance_usd: row.money()?,
        started_at: row.get()?,
        latency_ms: row.get()?,
        model: row.get()?,
        condition: row.get()?,
        state: row.word()?,
        stop: row.maybe_word()?,
        input_tokens: row.get()?,
        output_tokens: row.get()?,
        upstream: row.get()?,
        fingerprint: row.get()?,
        request_id: row.get()?,
        reused_from: row.get()?,
        log: row.get()?,
        first_token_ms: row.get()?,
    })
}

/// The query of the calls that meet `condition`, each as `key` and then what [`read_reply`] reads.
pub(crate) fn replies_query(key: &str, condition: &str) -> String {
    let columns = reply_columns();
    format!("SELECT {key}, {columns} FROM call WHERE {condition} ORDER BY id")
}

pub(crate) fn reply_columns() -> String {
    format!(
        "stop, {USAGE_COLUMNS},
         raw_stop, malformed, text, tool_calls, echo, returned_model, upstream"
    )
}

/// `None` for a call that brought no reply.
pub(crate) fn read_reply(row: &mut Columns<'_>) -> rusqlite::Result<Option<Reply>> {
    let Some(stop) = row.maybe_word()? else {
        return Ok(None);
    };
    Ok(Some(Reply {
        stop,
        usage: read_usage(row)?,
        raw_stop: row.get()?,
        malformed: row.get()?,
        text: row.get::<Option<_>>()?.unwrap_or_default(),
        tool_calls: row.maybe_json()?.unwrap_or_default(),
        echo: row.maybe_json()?,
        returned_model: row.get()?,
        upstream: row.get()?,
        ..Reply::default()
    }))
}

/// The columns that [`read_usage`] reads.
const USAGE_COLUMNS: &str =
    "input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens";

/// `None` if the provider reported none.
fn read_usage(row: &mut Columns<'_>) -> rusqlite::Result<Option<Usage>> {
    let input: Option<u64> = row.get()?;
    let output: Option<u64> = row.get()?;
    let cache_read: Option<u64> = row.get()?;
    let cache_write: Option<u64> = row.get()?;
    let reasoning: Option<u64> = row.get()?;
    Ok(input
        .zip(output)
        .map(|(input_tokens, output_tokens)| Usage {
            input_tokens,
            output_tokens,
            cache_read_tokens: cache_read.unwrap_or(0),
            cache_write_tokens: cache_write.unwrap_or(0),
            reasoning_tokens: reasoning.unwrap_or(0),
        }))
}
