//! The SQL of each write. Every trial passes through here, so each statement is a cached constant.

use repeval_core::{CallResult, CallState, ToolRecord, Word};
use rusqlite::{Connection, named_params, params};

use super::writes::{CallStart, Conclusion, Subject, Write};
use crate::columns::{Json, Money, Statements};
use crate::differences::{Bases, Kind};
use crate::scorings::insert_score;
use crate::{CallId, Position};

pub(super) fn apply(
    connection: &Connection,
    bases: &mut Bases,
    write: &Write,
) -> rusqlite::Result<()> {
    match write {
        Write::StartCall {
            id,
            started_at,
            start,
        } => start_call(connection, bases, *id, started_at, start, None),
        Write::EndCall { id, result } => end_call(connection, *id, result),
        Write::StartBatch {
            token,
            model,
            started_at,
            calls,
        } => {
            let sql = "INSERT INTO batch (token, model, created_at) VALUES (?, ?, ?)";
            connection.change(sql, params![token, model, started_at])?;
            for (id, start) in calls {
                start_call(connection, bases, *id, started_at, start, Some(token))?;
            }
            Ok(())
        }
        Write::ConfirmBatch { token, provider_id } => {
            let sql = "UPDATE batch SET provider_id = ? WHERE token = ?";
            connection.change(sql, [provider_id, token])
        }
        Write::ToolCall {
            trial,
            ordinal,
            record,
        } => tool_call(connection, *trial, *ordinal, record),
        Write::EndTrial {
            trial,
            conclusion,
            scores,
        } => {
            end_trial(connection, *trial, conclusion)?;
            for (scoring, score) in scores {
                insert_score(connection, *scoring, *trial, score)?;
            }
            Ok(())
        }
    }
}

/// A call's subject as its row holds it: either the trial, or the other two.
struct SubjectColumns<'a> {
    trial: Option<Position>,
    judge: Option<&'a str>,
    question: Option<&'a str>,
}

impl Subject {
    fn columns(&self) -> SubjectColumns<'_> {
        match self {
            Self::Trial { position, .. } => SubjectColumns {
                trial: Some(*position),
                judge: None,
                question: None,
            },
            Self::Question { judge, question } => SubjectColumns {
                trial: None,
                judge: Some(judge),
                question: Some(question),
            },
        }
    }

    fn kind_of_request(&self) -> Kind {
        match self {
            Self::Trial { cell, family, .. } => Kind::Request {
                cell: *cell,
                family: family.clone(),
            },
            Self::Question { judge, .. } => Kind::Question {
                judge: judge.clone(),
            },
        }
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
    let subject = start.subject.columns();
    let request = bases.store(connection, start.subject.kind_of_request(), &start.request)?;
    connection.change_in_order(
        "INSERT INTO call (
           id, trial, judge, question, purpose, turn, attempt, started_at, batch, state,
           allowance_usd, request_base, request_head, request_tail, request_middle
         ) VALUES (
           :id, :trial, :judge, :question, :purpose, :turn, :attempt, :started_at, :batch, 'sent',
           :allowance, :base, :head, :tail, :middle
         )",
        named_params! {
            ":id": id,
            ":trial": subject.trial,
            ":judge": subject.judge,
            ":question": subject.question,
            ":purpose": start.purpose.as_str(),
            ":turn": start.turn,
            ":attempt": start.attempt,
            ":started_at": started_at,
            ":batch": batch,
            ":allowance": start.allowance.map(Money),
            ":base": request.base,
            ":head": request.head,
            ":tail": request.tail,
            ":middle": request.middle,
        },
    )
}

/// The allowance is released once the cost is known.
const END_CALL: &str = "
    UPDATE call
    SET state = :state,
        cost_usd = :cost,
        allowance_usd = CASE WHEN :cost IS NULL THEN allowance_usd END,
        latency_ms = :latency_ms,
        first_token_ms = :first_token_ms,
        http_status = :http_status,
        request_id = :request_id,
        error = :error,
        response = :response,
        log = :log,
        input_tokens = :input,
        output_tokens = :output,
        cache_read_tokens = :cache_read,
        cache_write_tokens = :cache_write,
        reasoning_tokens = :reasoning,
        returned_model = :model,
        upstream = :upstream,
        fingerprint = :fingerprint,
        stop = :stop,
        raw_stop = :raw_stop,
        malformed = :malformed,
        text = :text,
        tool_calls = :tool_calls,
        echo = :echo
    WHERE id = :id";

fn end_call(connection: &Connection, id: CallId, result: &CallResult) -> rusqlite::Result<()> {
    let state = match result.reply {
        Ok(_) => CallState::Replied,
        Err(_) => CallState::Failed,
    };
    let reply = result.reply.as_ref().ok();
    let usage = reply.and_then(|reply| reply.usage);
    let echo = reply.and_then(|reply| reply.echo.as_ref());
    let tool_calls = reply
        .map(|reply| &reply.tool_calls)
        .filter(|calls| !calls.is_empty());
    connection.change_in_order(
        END_CALL,
        named_params! {
            ":state": state.as_str(),
            ":cost": result.cost.map(Money),
            ":latency_ms": result.latency_ms,
            ":first_token_ms": result.first_token_ms,
            ":http_status": result.http_status,
            ":request_id": result.request_id,
            ":error": result.reply.as_ref().err(),
            ":response": result.response,
            ":log": result.log,
            ":input": usage.map(|usage| usage.input_tokens),
            ":output": usage.map(|usage| usage.output_tokens),
            ":cache_read": usage.map(|usage| usage.cache_read_tokens),
            ":cache_write": usage.map(|usage| usage.cache_write_tokens),
            ":reasoning": usage.map(|usage| usage.reasoning_tokens),
            ":model": reply.map(|reply| &reply.returned_model),
            ":upstream": reply.map(|reply| &reply.upstream),
            ":fingerprint": reply.map(|reply| &reply.fingerprint),
            ":stop": reply.map(|reply| reply.stop.as_str()),
            ":raw_stop": reply.map(|reply| &reply.raw_stop),
            ":malformed": reply.map(|reply| reply.malformed),
            ":text": reply.map(|reply| &reply.text),
            ":tool_calls": tool_calls.map(Json),
            ":echo": echo.map(Json),
            ":id": id,
        },
    )
}

fn tool_call(
    connection: &Connection,
    trial: Position,
    ordinal: usize,
    record: &ToolRecord,
) -> rusqlite::Result<()> {
    connection.change(
        "INSERT OR REPLACE INTO tool_call (
           trial, ordinal, turn, call_id, name, arguments,
           delivery, gate, executed, result, is_error, document
         ) VALUES (
           :trial, :ordinal, :turn, :call_id, :name, :arguments,
           :delivery, :gate, :executed, :result, :is_error, :document
         )",
        named_params! {
            ":trial": trial,
            ":ordinal": ordinal,
            ":turn": record.turn,
            ":call_id": record.call.id,
            ":name": record.call.name,
            ":arguments": record.call.arguments,
            ":delivery": record.delivery,
            ":gate": record.gate.as_str(),
            ":executed": record.executed,
            ":result": record.result,
            ":is_error": record.is_error,
            ":document": record.document,
        },
    )
}

fn end_trial(
    connection: &Connection,
    trial: Position,
    conclusion: &Conclusion,
) -> rusqlite::Result<()> {
    match conclusion {
        Conclusion::Replied {
            call,
            answer_hash,
            repaired_call,
            repair_error,
        } => connection.change_in_order(
            "UPDATE trial
             SET status = 'replied', final_call = :call, answer_hash = :answer_hash,
                 repaired_call = :repaired_call, error_cause = NULL, error_message = :repair_error
             WHERE position = :trial",
            named_params! {
                ":call": call,
                ":answer_hash": answer_hash,
                ":repaired_call": repaired_call,
                ":repair_error": repair_error,
                ":trial": trial,
            },
        ),
        Conclusion::Error { cause, message } => connection.change(
            "UPDATE trial
             SET status = 'error', error_cause = :cause, error_message = :message
             WHERE position = :trial",
            named_params! {
                ":trial": trial,
                ":cause": cause.as_str(),
                ":message": message,
            },
        ),
    }
}
