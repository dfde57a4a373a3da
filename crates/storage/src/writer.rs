//! The one thread that writes while a run is under way. Writes that arrive together share a commit.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::Duration;

use repeval_core::{CallResult, Cause, Purpose, Score, ToolRecord, Usd, Word};
use rusqlite::{Connection, ErrorCode, TransactionBehavior, params};
use tokio::sync::oneshot;

use crate::columns::{Json, Money};
use crate::differences::Bases;
use crate::error::InFile;
use crate::scorings::insert_score;
use crate::{CallId, Lock, Position, Result, RunFile, ScoringId, database, now};

const MAX_WRITES_A_COMMIT: usize = 2048;
/// Folding the log in holds up every call, and a page that was written many times is copied once.
const PAGES_BETWEEN_CHECKPOINTS: u32 = 8192;
/// After so long without a write, the log is folded into the run file.
const IDLE: Duration = Duration::from_millis(500);

/// The run file could not be written. What was committed before stands.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct WriteError(String);

/// What a call is for.
#[derive(Clone)]
pub enum Subject {
    Trial {
        position: Position,
        cell: usize,
        family: String,
    },
    /// Both are hashes.
    Question {
        judge: String,
        question: String,
    },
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
    Replied { call: CallId, answer_hash: i64, repaired_call: Option<CallId>, repair_error: Option<String> },
    Error { cause: Cause, message: String },
}

enum Write {
    StartCall { id: CallId, started_at: String, start: CallStart },
    EndCall { id: CallId, result: Box<CallResult> },
    StartBatch { token: String, model: usize, started_at: String, calls: Vec<(CallId, CallStart)> },
    ConfirmBatch { token: String, provider_id: String },
    ToolCall { trial: Position, ordinal: usize, record: Box<ToolRecord> },
    EndTrial { trial: Position, conclusion: Conclusion, scores: Vec<(ScoringId, Score)> },
}

type Committed = std::result::Result<(), WriteError>;
type Queued = (Write, oneshot::Sender<Committed>);

/// Each method returns once its write is on disk.
#[derive(Clone)]
pub struct Writer {
    queue: mpsc::Sender<Queued>,
    next_call: Arc<AtomicI64>,
}

pub struct WriterThread(JoinHandle<()>);

impl WriterThread {
    /// Returns when every [`Writer`] has been dropped and all writes are done.
    pub fn join(self) {
        if let Err(panic) = self.0.join() {
            std::panic::resume_unwind(panic);
        }
    }
}

impl Writer {
    /// `on_blocked` is called when another program has kept the file locked for some seconds. The writer waits it out.
    pub fn start(run: &RunFile, _lock: &Lock, on_blocked: impl Fn() + Send + 'static) -> Result<(Self, WriterThread)> {
        let path = run.path().to_owned();
        let connection = database::open(&path)?;
        connection.pragma_update(None, "wal_autocheckpoint", PAGES_BETWEEN_CHECKPOINTS).in_file(&path)?;
        let next_call =
            connection.query_row("SELECT coalesce(max(id), 0) + 1 FROM call", [], |row| row.get(0)).in_file(&path)?;
        let (queue, queued) = mpsc::channel();
        let mut thread = Thread { connection, bases: Bases::default(), name: path.display().to_string() };
        let thread =
            std::thread::Builder::new().name("writer".into()).spawn(move || thread.serve(&queued, &on_blocked));
        Ok((Self { queue, next_call: Arc::new(AtomicI64::new(next_call)) }, WriterThread(thread.in_file(&path)?)))
    }

    pub async fn start_call(&self, start: CallStart) -> std::result::Result<CallId, WriteError> {
        let id = self.new_call();
        self.write(Write::StartCall { id, started_at: now(), start }).await.map(|()| id)
    }

    /// The id of a call that is still to be put on record.
    pub fn new_call(&self) -> CallId {
        CallId(self.next_call.fetch_add(1, Ordering::Relaxed))
    }

    pub async fn start_batch(&self, token: &str, model: usize, calls: Vec<(CallId, CallStart)>) -> Committed {
        self.write(Write::StartBatch { token: token.to_owned(), model, started_at: now(), calls }).await
    }

    pub async fn confirm_batch(&self, token: &str, provider_id: &str) -> Committed {
        self.write(Write::ConfirmBatch { token: token.to_owned(), provider_id: provider_id.to_owned() }).await
    }

    pub async fn end_call(&self, id: CallId, result: CallResult) -> Committed {
        self.write(Write::EndCall { id, result: result.into() }).await
    }

    /// A second write with the same `ordinal` replaces the first.
    pub async fn tool_call(&self, trial: Position, ordinal: usize, record: ToolRecord) -> Committed {
        self.write(Write::ToolCall { trial, ordinal, record: record.into() }).await
    }

    pub async fn end_trial(
        &self,
        trial: Position,
        conclusion: Conclusion,
        scores: Vec<(ScoringId, Score)>,
    ) -> Committed {
        self.write(Write::EndTrial { trial, conclusion, scores }).await
    }

    async fn write(&self, write: Write) -> Committed {
        let (done, committed) = oneshot::channel();
        // If the thread is gone, `done` is dropped with the message, and the wait below says so.
        let _ = self.queue.send((write, done));
        committed.await.unwrap_or_else(|_| Err(WriteError("the writer has stopped".to_owned())))
    }
}

struct Thread {
    connection: Connection,
    bases: Bases,
    name: String,
}

impl Thread {
    fn serve(&mut self, queued: &mpsc::Receiver<Queued>, on_blocked: &dyn Fn()) {
        loop {
            let first = match queued.recv_timeout(IDLE) {
                Ok(first) => first,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    // A checkpoint that fails loses nothing: the log still has it all.
                    let _ = self.connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()));
                    continue;
                }
            };

            let batch: Vec<_> = [first].into_iter().chain(queued.try_iter().take(MAX_WRITES_A_COMMIT)).collect();
            let committed = self.commit_when_free(&batch, on_blocked);

            for (_, done) in batch {
                let _ = done.send(committed.clone());
            }
        }
    }

    fn commit_when_free(&mut self, batch: &[Queued], on_blocked: &dyn Fn()) -> Committed {
        let mut said = false;
        loop {
            let Err(error) = self.commit(batch) else { return Ok(()) };
            // Bases of the batch were rolled back with it.
            self.bases = Bases::default();
            if !matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)) {
                return Err(WriteError(format!("cannot write to {}: {error}", self.name)));
            }
            if !std::mem::replace(&mut said, true) {
                on_blocked();
            }
        }
    }

    fn commit(&mut self, batch: &[Queued]) -> rusqlite::Result<()> {
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for (write, _) in batch {
            match write {
                Write::StartCall { id, started_at, start } => {
                    start_call(&transaction, &mut self.bases, *id, started_at, start, None)
                }
                Write::StartBatch { token, model, started_at, calls } => {
                    let sql = "INSERT INTO batch (token, model, created_at) VALUES (?, ?, ?)";
                    transaction.execute(sql, params![token, model, started_at])?;
                    calls.iter().try_for_each(|(id, start)| {
                        start_call(&transaction, &mut self.bases, *id, started_at, start, Some(token))
                    })
                }
                Write::ConfirmBatch { token, provider_id } => transaction
                    .execute("UPDATE batch SET provider_id = ? WHERE token = ?", [provider_id, token])
                    .map(drop),
                Write::EndCall { id, result } => end_call(&transaction, *id, result),
                Write::ToolCall { trial, ordinal, record } => tool_call(&transaction, *trial, *ordinal, record),
                Write::EndTrial { trial, conclusion, scores } => end_trial(&transaction, *trial, conclusion, scores),
            }?;
        }
        transaction.commit()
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
        Subject::Trial { position, cell, family } => ((*cell, family.clone()), Some(position.0), None, None),
        Subject::Question { judge, question } => ((0, judge.clone()), None, Some(judge), Some(question)),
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
        if reply.is_some() { "replied" } else { "failed" },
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
        reply.map(|reply| &reply.tool_calls).filter(|calls| !calls.is_empty()).map(Json),
        reply.and_then(|reply| reply.echo.as_ref()).map(Json),
    ];
    connection.prepare_cached(sql)?.execute(row).map(drop)
}

fn tool_call(connection: &Connection, trial: Position, ordinal: usize, record: &ToolRecord) -> rusqlite::Result<()> {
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
        Conclusion::Replied { call, answer_hash, repaired_call, repair_error } => {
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
            connection.prepare_cached(sql)?.execute(params![cause.as_str(), message, trial.0])
        }
    }?;
    scores.iter().try_for_each(|(scoring, score)| insert_score(connection, *scoring, trial, score))
}
