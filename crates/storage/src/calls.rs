//! Reads a run's calls.

use repeval_core::{Attachment, CallState, Purpose, Stop, Usage, Usd};

use crate::columns::Columns;
use crate::history::{USAGE_COLUMNS, usage};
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
    pub state: CallState,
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
        let sql = format!(
            "SELECT {USAGE_COLUMNS}, cell, task, purpose, state = 'replied', reused, started_at,
                    cost_usd, allowance_usd, latency_ms, returned_model, upstream
             FROM call CROSS JOIN trial ON position = call.trial"
        );
        let summary = |row: &mut Columns<'_>| {
            Ok(CallSummary {
                usage: usage(row)?,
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
            })
        };
        self.each(&sql, [], summary, visit)
    }

    /// In the order of sending, each request whole, with its attachments.
    pub fn each_call<E: From<Error>>(
        &self,
        mut visit: impl FnMut(CallRecord) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        self.each(
            &format!("{CALL} ORDER BY number"),
            [],
            call_record,
            |call| {
                visit(CallRecord {
                    request: Attachment::fill_in(call.request, |hash| self.blob(hash))?,
                    ..call
                })
            },
        )
    }

    pub fn calls_of(&self, trial: Position) -> Result<Vec<CallRecord>> {
        self.all(
            &format!("{CALL} WHERE position = ? ORDER BY number"),
            [trial.0],
            call_record,
        )
    }

    pub fn reuses(&self) -> Result<Vec<Reuse>> {
        let sql = "SELECT reused_from, count(DISTINCT position), min(started_at), max(started_at)
               FROM measured_trial CROSS JOIN call ON call.trial = position WHERE reused_from IS NOT NULL AND reused GROUP BY 1";
        self.all(sql, [], |row| {
            Ok(Reuse {
                run: row.get()?,
                trials: row.get()?,
                from: row.get()?,
                to: row.get()?,
            })
        })
    }
}

fn call_record(row: &mut Columns<'_>) -> rusqlite::Result<CallRecord> {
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
    })
}
