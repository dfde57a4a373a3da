//! What is written while a run is under way, and the statement for each.

use std::sync::Arc;

use repeval_core::{CallResult, CallState, Cause, Purpose, Score, ToolRecord, Usd, Word};
use rusqlite::{Connection, params};

use crate::columns::{Json, Money};
use crate::differences::Bases;
use crate::scorings::insert_score;
use crate::{CallId, Position, ScoringId};

/// What a call is for.
#[derive(Clone)]
pub enum Subject {
    Trial {
        position: Position,
        cell: usize,
        family: String,
    },
    /// Both are hashes.
    Question { judge: String, question: String },
}

#[derive(Clone)]
pub struct CallStart {
    pub subject: Subject,
    pub purpose: Purpose,
    pub turn: u32,
    pub attempt: u32,
    pub request: Arc<str>,
    pub allowance: Option<Usd>,
}

/// How a trial ended.
pub enum Conclusion {
    Replied {
        call: CallId,
        answer_hash: i64,
        repaired_call: Option<CallId>,
        repair_error: Option<String>,
    },
    Error {
        cause: Cause,
        message: String,
    },
}

pub(crate) enum Write {
    StartCall {
        id: CallId,
        started_at: String,
        start: CallStart,
    },
    EndCall {
        id: CallId,
        result: Box<CallResult>,
    },
    StartBatch {
        token: String,
        model: usize,
        started_at: String,
        calls: Vec<(CallId, CallStart)>,
    },
    ConfirmBatch {
        token: String,
        provider_id: String,
    },
    ToolCall {
        trial: Position,
        ordinal: usize,
        record: Box<ToolRecord>,
    },
    EndTrial {
        trial: Position,
        conclusion: Conclusion,
        scores: Vec<(ScoringId, Score)>,
    },
}

impl Write {
    pub(crate) fn apply(&self, connection: &Connection, bases: &mut Bases) -> rusqlite::Result<()> {
        match self {
            Self::StartCall {
                id,
                started_at,
                start,
            } => start_call(connection, bases, *id, started_at, start, None),
            Self::StartBatch {
                token,
                model,
                started_at,
                calls,
            } => {
                let sql = "INSERT INTO batch (token, model, created_at) VALUES (?, ?, ?)";
                connection.execute(sql, params![token, model, started_at])?;
                calls.iter().try_for_each(|(id, start)| {
                    start_call(connection, bases, *id, started_at, start, Some(token))
                })
            }
            Self::ConfirmBatch { token, provider_id } => connection
                .execute(
                    "UPDATE batch SET provider_id = ? WHERE token = ?",
                    [provider_id, token],
                )
                .map(drop),
            Self::EndCall { id, result } => end_call(connection, *id, result),
            Self::ToolCall {
                trial,
                ordinal,
                record,
            } => tool_call(connection, *trial, *ordinal, record),
            Self::EndTrial {
                trial,
                conclusion,
                scores,
            } => end_trial(connection, *trial, conclusion, scores),
        }
    }

    /// Whether a call or a tool is waiting for it.
    pub(crate) fn is_urgent(&self) -> bool {
        !matches!(self, Self::EndCall { .. } | Self::EndTrial { .. })
    }

    /// Whether it holds what a provider has done, and so is true even where an earlier write was lost.
    pub(crate) fn stands_alone(&self) -> bool {
        matches!(self, Self::EndCall { .. } | Self::ConfirmBatch { .. })
    }
}

fn start_call(
    connection: &Connection,
    bases: &mut Bases,
    id: CallId,
    started_at: &str,
    start: &CallStart,
    batch: Option<&str>,
) -> rusqlite::Result<()> {
    let (kind, trial, judge, question) = match &start.subject {
        Subject::Trial {
            position,
            cell,
            family,
        } => ((*cell, family.clone()), Some(position.0), None, None),
        Subject::Question { judge, question } => {
            ((0, judge.clone()), None, Some(judge), Some(question))
        }
    };
    let request = bases.store(connection, &kind, &start.request)?;
    let sql = "INSERT INTO call (id, trial, purpose, turn, attempt, started_at, state, allowance_usd,
                                 request_base, request_head, request_tail, request_middle, judge, question, batch)
               VALUES (?, ?, ?, ?, ?, ?, 'sent', ?, ?, ?, ?, ?, ?, ?, ?)";
    let row = params![
        id.0,
        trial,
        start.purpose.as_str(),
        start.turn,
        start.attempt,
        started_at,
        start.allowance.map(Money),
        request.base,
        request.head,
        request.tail,
        request.middle,
        judge,
        question,
        batch
    ];
    connection.prepare_cached(sql)?.execute(row).map(drop)
}

fn end_call(connection: &Connection, id: CallId, result: &CallResult) -> rusqlite::Result<()> {
    let sql = "UPDATE call SET state = ?2, cost_usd = ?3, allowance_usd = CASE WHEN ?3 IS NULL THEN allowance_usd END,
                 latency_ms = ?4, http_status = ?5, request_id = ?6, error = ?7, response = ?8,
                 input_tokens = ?9, output_tokens = ?10, cache_read_tokens = ?11, cache_write_tokens = ?12,
                 reasoning_tokens = ?13, returned_model = ?14, upstream = ?15, fingerprint = ?16,
                 stop = ?17, raw_stop = ?18, malformed = ?19, text = ?20, tool_calls = ?21, echo = ?22
               WHERE id = ?1";
    let reply = result.reply.as_ref().ok();
    let usage = reply.and_then(|reply| reply.usage);
    let row = params![
        id.0,
        if reply.is_some() {
            CallState::Replied
        } else {
            CallState::Failed
        }
        .as_str(),
        result.cost.map(Money),
        result.latency_ms,
        result.http_status,
        result.request_id,
        result.reply.as_ref().err(),
        result.response,
        usage.map(|usage| usage.input_tokens),
        usage.map(|usage| usage.output_tokens),
        usage.map(|usage| usage.cache_read_tokens),
        usage.map(|usage| usage.cache_write_tokens),
        usage.map(|usage| usage.reasoning_tokens),
        reply.map(|reply| &reply.returned_model),
        reply.map(|reply| &reply.upstream),
        reply.map(|reply| &reply.fingerprint),
        reply.map(|reply| reply.stop.as_str()),
        reply.map(|reply| &reply.raw_stop),
        reply.map(|reply| reply.malformed),
        reply.map(|reply| &reply.text),
        reply
            .map(|reply| &reply.tool_calls)
            .filter(|calls| !calls.is_empty())
            .map(Json),
        reply.and_then(|reply| reply.echo.as_ref()).map(Json),
    ];
    connection.prepare_cached(sql)?.execute(row).map(drop)
}

fn tool_call(
    connection: &Connection,
    trial: Position,
    ordinal: usize,
    record: &ToolRecord,
) -> rusqlite::Result<()> {
    let sql = "INSERT OR REPLACE INTO tool_call
                 (trial, ordinal, turn, call_id, name, arguments, delivery, gate, executed, result, is_error, document)
               VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
    let call = &record.call;
    let row = params![
        trial.0,
        ordinal,
        record.turn,
        call.id,
        call.name,
        call.arguments,
        record.delivery,
        record.gate.as_str(),
        record.executed,
        record.result,
        record.is_error,
        record.document
    ];
    connection.prepare_cached(sql)?.execute(row).map(drop)
}

fn end_trial(
    connection: &Connection,
    trial: Position,
    conclusion: &Conclusion,
    scores: &[(ScoringId, Score)],
) -> rusqlite::Result<()> {
    match conclusion {
        Conclusion::Replied {
            call,
            answer_hash,
            repaired_call,
            repair_error,
        } => {
            let sql = "UPDATE trial SET status = 'replied', final_call = ?, answer_hash = ?, repaired_call = ?,
                                        error_cause = NULL, error_message = ? WHERE position = ?";
            connection.prepare_cached(sql)?.execute(params![
                call.0,
                answer_hash,
                repaired_call.map(|call| call.0),
                repair_error,
                trial.0
            ])
        }
        Conclusion::Error { cause, message } => {
            let sql = "UPDATE trial SET status = 'error', error_cause = ?, error_message = ? WHERE position = ?";
            connection
                .prepare_cached(sql)?
                .execute(params![cause.as_str(), message, trial.0])
        }
    }?;
    scores
        .iter()
        .try_for_each(|(scoring, score)| insert_score(connection, *scoring, trial, score))
}
