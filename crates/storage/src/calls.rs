//! Reads a run's calls.

use repeval_core::{Attachment, Purpose, Stop, Usage, Usd};
use rusqlite::Row;

use crate::columns::Typed;
use crate::jobs::usage;
use crate::{Error, Position, Result, RunFile};

/// A call, without its bodies.
#[derive(Clone, Debug)]
pub struct CallSummary {
    pub cell: usize,
    pub task: usize,
    pub purpose: Purpose,
    pub started_at: String,
    pub replied: bool,
    pub reused: bool,
    pub usage: Option<Usage>,
    pub cost: Option<Usd>,
    pub allowance: Option<Usd>,
    pub latency_ms: Option<u64>,
    pub returned_model: Option<String>,
    pub upstream: Option<String>,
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
    pub started_at: String,
    pub latency_ms: Option<u64>,
    pub model: Option<String>,
    pub condition: Option<String>,
    pub state: String,
    pub stop: Option<Stop>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub upstream: Option<String>,
    pub fingerprint: Option<String>,
    pub request_id: Option<String>,
    pub reused_from: Option<String>,
}

/// The trials that a run took over from one other.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Reuse {
    pub run: String,
    pub trials: u64,
    /// The times of their first and last call.
    pub from: String,
    pub to: String,
}

const CALL: &str = "
    SELECT trial, purpose, turn, attempt, http_status, requested_model, returned_model, request, response, error,
           cost_usd, allowance_usd, started_at, latency_ms, model, condition, state, stop, input_tokens, output_tokens,
           upstream, fingerprint, request_id, reused_from
    FROM calls";

impl RunFile {
    pub fn each_call_summary<E: From<Error>>(
        &self,
        visit: impl FnMut(CallSummary) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = "SELECT input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens,
                          cell, task, purpose, state = 'replied', cost_usd, allowance_usd, latency_ms, returned_model, upstream,
                          reused, started_at
                   FROM call CROSS JOIN trial ON position = call.trial";
        let summary = |row: &Row<'_>| {
            Ok(CallSummary {
                usage: usage(row)?,
                cell: row.index(5, self.experiment.cells.len())?,
                task: row.get(6)?,
                purpose: row.word(7)?,
                replied: row.get(8)?,
                reused: row.get(14)?,
                started_at: row.get(15)?,
                cost: row.money(9)?,
                allowance: row.money(10)?,
                latency_ms: row.get(11)?,
                returned_model: row.get(12)?,
                upstream: row.get(13)?,
            })
        };
        self.each(sql, [], summary, visit)
    }

    /// In the order of sending, each request whole, with its attachments.
    pub fn each_call<E: From<Error>>(
        &self,
        mut visit: impl FnMut(CallRecord) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each(&format!("{CALL} ORDER BY number"), [], call_record, |call| {
            visit(CallRecord { request: Attachment::fill_in(call.request, |hash| self.blob(hash))?, ..call })
        })
    }

    pub fn calls_of(&self, trial: Position) -> Result<Vec<CallRecord>> {
        self.all(&format!("{CALL} WHERE position = ? ORDER BY number"), [trial.0], call_record)
    }

    pub fn reuses(&self) -> Result<Vec<Reuse>> {
        let sql = "SELECT reused_from, count(DISTINCT position), min(started_at), max(started_at)
               FROM measured_trial CROSS JOIN call ON call.trial = position WHERE reused_from IS NOT NULL AND reused GROUP BY 1";
        self.all(sql, [], |row| Ok(Reuse { run: row.get(0)?, trials: row.get(1)?, from: row.get(2)?, to: row.get(3)? }))
    }
}

fn call_record(row: &Row<'_>) -> rusqlite::Result<CallRecord> {
    // A body need not be UTF-8.
    let text = |index| {
        Ok::<_, rusqlite::Error>(
            row.get_ref(index)?.as_bytes_or_null()?.map(|bytes| String::from_utf8_lossy(bytes).into_owned()),
        )
    };
    Ok(CallRecord {
        trial: row.get(0)?,
        purpose: row.word(1)?,
        turn: row.get(2)?,
        attempt: row.get(3)?,
        http_status: row.get(4)?,
        requested_model: row.get(5)?,
        returned_model: row.get(6)?,
        request: text(7)?.unwrap_or_default(),
        response: text(8)?,
        error: row.get(9)?,
        cost_usd: row.money(10)?,
        allowance_usd: row.money(11)?,
        started_at: row.get(12)?,
        latency_ms: row.get(13)?,
        model: row.get(14)?,
        condition: row.get(15)?,
        state: row.get(16)?,
        stop: row.maybe_word(17)?,
        input_tokens: row.get(18)?,
        output_tokens: row.get(19)?,
        upstream: row.get(20)?,
        fingerprint: row.get(21)?,
        request_id: row.get(22)?,
        reused_from: row.get(23)?,
    })
}
