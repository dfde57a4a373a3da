//! The writer's thread. Writes that arrive together share a commit.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use tokio::sync::oneshot;

use super::writes::Write;
use super::{Committed, WriteError, statements};
use crate::database::log;
use crate::differences::Bases;
use crate::error::explain;

const MAX_WRITES_A_COMMIT: usize = 2048;
/// How long the end of a call may wait for the start of the next, so that both take one commit.
const LINGER: Duration = Duration::from_millis(2);
/// A copy of the run's file without its log lacks at most the writes of this long. Folding holds up
/// every call, and a page that was written many times is copied once, so it is not done more often.
const BETWEEN_FOLDS: Duration = Duration::from_secs(1);

pub(super) struct Queued {
    pub(super) write: Write,
    /// Who is told how it went.
    pub(super) waiter: Option<oneshot::Sender<Committed>>,
}

pub(super) struct Committer {
    connection: Connection,
    path: PathBuf,
    bases: Bases,
    on_blocked: Box<dyn Fn() + Send>,
    /// `None` while the run's file has all that was written.
    next_fold: Option<Instant>,
}

impl Committer {
    pub(super) fn new(
        connection: Connection,
        path: &Path,
        on_blocked: Box<dyn Fn() + Send>,
    ) -> rusqlite::Result<Self> {
        // A fold of SQLite's own would leave the file without the mark that it has a log.
        connection.pragma_update(None, "wal_autocheckpoint", 0)?;
        Ok(Self {
            connection,
            path: path.to_owned(),
            bases: Bases::default(),
            on_blocked,
            next_fold: None,
        })
    }

    /// Commits writes until every sender is gone, and returns the first failure.
    pub(super) fn serve(mut self, queue: &Receiver<Queued>) -> Committed {
        // This marks the file before any call is sent.
        self.fold_log_in();
        let mut so_far = Ok(());
        while let Some(first) = self.wait_for_write(queue) {
            let mut group = gather(first, queue);
            let mut refused = Vec::new();
            if so_far.is_err() {
                refused.extend(group.extract_if(.., |queued| !queued.write.stands_alone()));
            }
            let committed = self.commit_when_free(&group);
            tell(group, &committed);
            tell(refused, &so_far);
            so_far = so_far.and(committed);
            self.plan_fold();
        }
        so_far
    }

    /// Folds the log in whenever that is due. `None` once every sender is gone.
    fn wait_for_write(&mut self, queue: &Receiver<Queued>) -> Option<Queued> {
        while let Some(due) = self.next_fold {
            let Some(time_left) = due.checked_duration_since(Instant::now()) else {
                self.fold_log_in();
                continue;
            };
            match queue.recv_timeout(time_left) {
                Ok(queued) => return Some(queued),
                Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
        queue.recv().ok()
    }

    fn fold_log_in(&mut self) {
        self.next_fold = None;
        let is_folded = log::fold_in(&self.connection).unwrap_or(false);
        if !is_folded {
            self.plan_fold();
        }
    }

    fn plan_fold(&mut self) {
        self.next_fold
            .get_or_insert_with(|| Instant::now() + BETWEEN_FOLDS);
    }

    /// Tries again for as long as another program has the file locked.
    fn commit_when_free(&mut self, group: &[Queued]) -> Committed {
        let mut has_said_so = false;
        while let Err(error) = self.commit(group) {
            // The bases that these writes stored were rolled back with them.
            self.bases = Bases::default();
            if !is_locked(&error) {
                return Err(WriteError::Commit {
                    path: self.path.clone(),
                    detail: explain(&self.path, &error),
                });
            }
            if !has_said_so {
                (self.on_blocked)();
                has_said_so = true;
            }
        }
        Ok(())
    }

    fn commit(&mut self, group: &[Queued]) -> rusqlite::Result<()> {
        let transaction = self
            .connection
            .transaction_with_behavior(TransactionBehavior::Immediate)?;
        for queued in group {
            statements::apply(&transaction, &mut self.bases, &queued.write)?;
        }
        transaction.commit()
    }
}

/// The writes of one commit: all that have queued up, and any that follow while none is urgent.
fn gather(first: Queued, queue: &Receiver<Queued>) -> Vec<Queued> {
    let deadline = Instant::now() + LINGER;
    let mut is_urgent = first.write.is_urgent();
    let mut group = vec![first];
    while group.len() < MAX_WRITES_A_COMMIT {
        let next = if is_urgent {
            queue.try_recv().ok()
        } else {
            let time_left = deadline.saturating_duration_since(Instant::now());
            queue.recv_timeout(time_left).ok()
        };
        let Some(next) = next else {
            break;
        };
        is_urgent |= next.write.is_urgent();
        group.push(next);
    }
    group
}

fn tell(group: Vec<Queued>, result: &Committed) {
    for queued in group {
        if let Some(waiter) = queued.waiter {
            // It may have stopped waiting.
            let _ = waiter.send(result.clone());
        }
    }
}

fn is_locked(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked)
    )
}
