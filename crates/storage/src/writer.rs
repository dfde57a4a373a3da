//! The one thread that writes while a run is under way. Writes that arrive together share a commit.
//!
//! Writes reach the disk in order, and after one has failed, none that could rest on it does. So whoever has waited
//! for a write knows that all before it are on disk too.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use repeval_core::{CallResult, Score, ToolRecord};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use tokio::sync::oneshot;

use crate::differences::Bases;
use crate::error::InFile;
use crate::writes::Write;
use crate::{CallId, Lock, Position, Result, RunFile, ScoringId, database, now};
use crate::{CallStart, Conclusion};

const MAX_WRITES_A_COMMIT: usize = 2048;
/// Folding the log in holds up every call, and a page that was written many times is copied once.
const PAGES_BETWEEN_CHECKPOINTS: u32 = 8192;
/// How long the end of a call may wait for the start of the next, so that both take one commit.
const LINGER: Duration = Duration::from_millis(2);
/// After so long without a write, the log is folded into the run file.
const IDLE: Duration = Duration::from_millis(500);

/// The run file could not be written. What was committed before stands.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct WriteError(String);

type Committed = std::result::Result<(), WriteError>;
type Queued = (Write, oneshot::Sender<Committed>);

/// Each `async` method returns once its write is on disk.
#[derive(Clone)]
pub struct Writer {
    queue: mpsc::Sender<Queued>,
    next_call: Arc<AtomicI64>,
}

pub struct WriterThread(JoinHandle<Committed>);

impl WriterThread {
    /// Returns when every [`Writer`] has been dropped and all writes are done, with the first that failed.
    pub fn join(self) -> Committed {
        self.0
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Writer {
    /// `on_blocked` is called when another program has kept the file locked for some seconds. The writer waits it out.
    pub fn start(
        run: &RunFile,
        _lock: &Lock,
        on_blocked: impl Fn() + Send + 'static,
    ) -> Result<(Self, WriterThread)> {
        let path = run.path().to_owned();
        let connection = database::open(&path)?;
        connection
            .pragma_update(None, "wal_autocheckpoint", PAGES_BETWEEN_CHECKPOINTS)
            .in_file(&path)?;
        let next_call = connection
            .query_row("SELECT coalesce(max(id), 0) + 1 FROM call", [], |row| {
                row.get(0)
            })
            .in_file(&path)?;
        let (queue, queued) = mpsc::channel();
        let mut thread = Thread {
            connection,
            bases: Bases::default(),
            name: path.display().to_string(),
        };
        let thread = std::thread::Builder::new()
            .name("writer".into())
            .spawn(move || thread.serve(&queued, &on_blocked));
        Ok((
            Self {
                queue,
                next_call: Arc::new(AtomicI64::new(next_call)),
            },
            WriterThread(thread.in_file(&path)?),
        ))
    }

    pub async fn start_call(&self, start: CallStart) -> std::result::Result<CallId, WriteError> {
        let id = self.new_call();
        self.write(Write::StartCall {
            id,
            started_at: now(),
            start,
        })
        .await
        .map(|()| id)
    }

    /// The id of a call that is still to be put on record.
    pub fn new_call(&self) -> CallId {
        CallId(self.next_call.fetch_add(1, Ordering::Relaxed))
    }

    pub async fn start_batch(
        &self,
        token: &str,
        model: usize,
        calls: Vec<(CallId, CallStart)>,
    ) -> Committed {
        self.write(Write::StartBatch {
            token: token.to_owned(),
            model,
            started_at: now(),
            calls,
        })
        .await
    }

    pub async fn confirm_batch(&self, token: &str, provider_id: &str) -> Committed {
        self.write(Write::ConfirmBatch {
            token: token.to_owned(),
            provider_id: provider_id.to_owned(),
        })
        .await
    }

    pub async fn end_call(&self, id: CallId, result: CallResult) -> Committed {
        self.write(Write::EndCall {
            id,
            result: result.into(),
        })
        .await
    }

    /// Like [`Writer::end_call`], for a caller that does nothing with the result before another write.
    pub fn end_call_in_turn(&self, id: CallId, result: CallResult) {
        let _ = self.queue.send((
            Write::EndCall {
                id,
                result: result.into(),
            },
            oneshot::channel().0,
        ));
    }

    /// A second write with the same `ordinal` replaces the first.
    pub async fn tool_call(
        &self,
        trial: Position,
        ordinal: usize,
        record: ToolRecord,
    ) -> Committed {
        self.write(Write::ToolCall {
            trial,
            ordinal,
            record: record.into(),
        })
        .await
    }

    pub async fn end_trial(
        &self,
        trial: Position,
        conclusion: Conclusion,
        scores: Vec<(ScoringId, Score)>,
    ) -> Committed {
        self.write(Write::EndTrial {
            trial,
            conclusion,
            scores,
        })
        .await
    }

    async fn write(&self, write: Write) -> Committed {
        let (done, committed) = oneshot::channel();
        // If the thread is gone, `done` is dropped with the message, and the wait below says so.
        let _ = self.queue.send((write, done));
        committed
            .await
            .unwrap_or_else(|_| Err(WriteError("the writer has stopped".to_owned())))
    }
}

struct Thread {
    connection: Connection,
    bases: Bases,
    name: String,
}

impl Thread {
    fn serve(&mut self, queued: &mpsc::Receiver<Queued>, on_blocked: &dyn Fn()) -> Committed {
        let mut so_far = Ok(());
        loop {
            let first = match queued.recv_timeout(IDLE) {
                Ok(first) => first,
                Err(RecvTimeoutError::Disconnected) => return so_far,
                Err(RecvTimeoutError::Timeout) => {
                    // A checkpoint that fails loses nothing: the log still has it all.
                    let _ = self
                        .connection
                        .query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()));
                    continue;
                }
            };

            let (writes, refused): (Vec<_>, Vec<_>) = gather(first, queued)
                .into_iter()
                .partition(|(write, _)| so_far.is_ok() || write.stands_alone());
            let committed = self.commit_when_free(&writes, on_blocked);
            writes
                .into_iter()
                .for_each(|(_, done)| drop(done.send(committed.clone())));
            refused
                .into_iter()
                .for_each(|(_, done)| drop(done.send(so_far.clone())));
            so_far = so_far.and(committed);
        }
    }

    fn commit_when_free(&mut self, writes: &[Queued], on_blocked: &dyn Fn()) -> Committed {
        let mut said = false;
        loop {
            let Err(error) = self.commit(writes) else {
                return Ok(());
            };
            // Bases of the writes were rolled back with it.
            self.bases = Bases::default();
            if !matches!(
                error.sqlite_error_code(),
                Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)
            ) {
                return Err(WriteError(format!(
                    "cannot write to {}: {error}",
                    self.name
                )));
            }
            if !std::mem::replace(&mut said, true) {
                on_blocked();
            }
        }
    }

    fn commit(&mut self, writes: &[Queued]) -> rusqlite::Result<()> {
        let transaction = self
            .connection
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        writes
            .iter()
            .try_for_each(|(write, _)| write.apply(&transaction, &mut self.bases))?;
        transaction.commit()
    }
}

/// The writes of one commit: all that have queued up, and any that follow while none is urgent.
fn gather(first: Queued, queued: &mpsc::Receiver<Queued>) -> Vec<Queued> {
    let (mut is_urgent, deadline) = (first.0.is_urgent(), Instant::now() + LINGER);
    let next = || {
        let next = if is_urgent {
            queued.try_recv().ok()
        } else {
            queued
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
                .ok()
        };
        next.inspect(|(write, _)| is_urgent |= write.is_urgent())
    };
    [first]
        .into_iter()
        .chain(std::iter::from_fn(next).take(MAX_WRITES_A_COMMIT))
        .collect()
}
