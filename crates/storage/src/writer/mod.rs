//! The one writer of a run that is under way: a handle that queues writes, and a thread that
//! commits them.
//!
//! Writes reach the disk in order, and after one has failed, none that could rest on it does. So
//! whoever has waited for a write knows that all before it are on disk too.

mod committer;
mod statements;
mod writes;

use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use repeval_core::{CallResult, Score, ToolRecord};
use tokio::sync::oneshot;

use self::committer::{Committer, Queued};
use self::writes::Write;
pub use self::writes::{CallStart, Conclusion, Subject};
use crate::error::InFile;
use crate::{CallId, Lock, Position, Result, RunFile, ScoringId, now};

/// The run file could not be written. What was committed before stands.
#[derive(Clone, Debug, thiserror::Error)]
pub enum WriteError {
    #[error("cannot write to {}: {detail}", path.display())]
    Commit { path: PathBuf, detail: String },
    #[error("the writer has stopped")]
    Stopped,
}

type Committed = Result<(), WriteError>;

/// Each `async` method returns once its write is on disk.
#[derive(Clone)]
pub struct Writer {
    queue: mpsc::Sender<Queued>,
    next_call: Arc<AtomicI64>,
}

pub struct WriterThread(JoinHandle<Committed>);

impl WriterThread {
    /// Returns when every [`Writer`] has been dropped and all writes are done, with the first that
    /// failed.
    pub fn join(self) -> Committed {
        self.0
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Writer {
    /// `on_blocked` is called when another program has kept the file locked for some seconds. The
    /// writer waits it out.
    pub fn start(
        run: &RunFile,
        lock: &Lock,
        on_blocked: impl Fn() + Send + 'static,
    ) -> Result<(Self, WriterThread)> {
        let path = run.path();
        let connection = run.database.connect_writer(lock)?;
        let committer = Committer::new(connection, path, Box::new(on_blocked)).in_file(path)?;
        let sql = "SELECT coalesce(max(id), 0) + 1 FROM call";
        let next_call = run.database.one(sql, [], |row| row.get())?;

        let (queue, queued) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("writer".into())
            .spawn(move || committer.serve(&queued))
            .in_file(path)?;
        let writer = Self {
            queue,
            next_call: Arc::new(AtomicI64::new(next_call)),
        };
        Ok((writer, WriterThread(thread)))
    }

    /// The id of a call that is still to be put on record.
    pub fn new_call(&self) -> CallId {
        CallId(self.next_call.fetch_add(1, Ordering::Relaxed))
    }

    /// Puts a call on record, before it is sent.
    pub async fn start_call(&self, start: CallStart) -> Result<CallId, WriteError> {
        let id = self.new_call();
        let write = Write::StartCall {
            id,
            started_at: now(),
            start,
        };
        self.write(write).await?;
        Ok(id)
    }

    pub async fn end_call(&self, id: CallId, result: CallResult) -> Committed {
        let result = Box::new(result);
        self.write(Write::EndCall { id, result }).await
    }

    /// Like [`Writer::end_call`], but does not wait. It is for a caller that does nothing with the
    /// result before it has waited for another write.
    pub fn end_call_in_turn(&self, id: CallId, result: CallResult) {
        let result = Box::new(result);
        self.enqueue(Write::EndCall { id, result }, None);
    }

    /// Puts a batch and its calls on record, before it is submitted.
    pub async fn start_batch(
        &self,
        token: &str,
        model: usize,
        calls: Vec<(CallId, CallStart)>,
    ) -> Committed {
        let write = Write::StartBatch {
            token: token.to_owned(),
            model,
            started_at: now(),
            calls,
        };
        self.write(write).await
    }

    /// Records that the provider has the batch, and under which id.
    pub async fn confirm_batch(&self, token: &str, provider_id: &str) -> Committed {
        let write = Write::ConfirmBatch {
            token: token.to_owned(),
            provider_id: provider_id.to_owned(),
        };
        self.write(write).await
    }

    /// A second write with the same `ordinal` replaces the first.
    pub async fn tool_call(
        &self,
        trial: Position,
        ordinal: usize,
        record: ToolRecord,
    ) -> Committed {
        let write = Write::ToolCall {
            trial,
            ordinal,
            record: Box::new(record),
        };
        self.write(write).await
    }

    /// Stores a trial's status and its scores together.
    pub async fn end_trial(
        &self,
        trial: Position,
        conclusion: Conclusion,
        scores: Vec<(ScoringId, Score)>,
    ) -> Committed {
        let write = Write::EndTrial {
            trial,
            conclusion,
            scores,
        };
        self.write(write).await
    }

    async fn write(&self, write: Write) -> Committed {
        let (waiter, committed) = oneshot::channel();
        self.enqueue(write, Some(waiter));
        committed.await.unwrap_or(Err(WriteError::Stopped))
    }

    fn enqueue(&self, write: Write, waiter: Option<oneshot::Sender<Committed>>) {
        // If the thread is gone, `waiter` is dropped with the message, which ends the wait.
        let _ = self.queue.send(Queued { write, waiter });
    }
}
