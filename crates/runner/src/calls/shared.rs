//! What all the calls of one launch share: the writer, the budget, the slots and the stops.

use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use repeval_core::{Attachment, Limits, Usd};
use repeval_provider::{Backoff, Fault};
use repeval_storage::{RunFile, Writer};
use tokio_util::sync::CancellationToken;

use super::budget::Budget;
use super::shares::Shares;
use super::stops::Stops;
use crate::event::{Event, Notice, Stopped};

pub(crate) struct Calls {
    pub(crate) limits: Limits,
    pub(crate) writer: Writer,
    pub(crate) budget: Budget,
    pub(crate) shares: Shares,
    /// Once it is cancelled, no call starts.
    pub(super) stop: CancellationToken,
    pub(super) stops: Stops,
    pub(super) attachments: Mutex<RunFile>,
    pub(super) on_event: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Calls {
    pub(crate) fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.limits.timeout_s)
    }

    /// How long to wait for a provider that answers nothing.
    pub(crate) fn patience(&self) -> Duration {
        Duration::from_secs_f64(self.limits.outage_s)
    }

    pub(crate) fn backoff(&self) -> Backoff {
        Backoff::new(self.limits.retries, self.patience())
    }

    pub(crate) fn emit(&self, event: Event) {
        (self.on_event)(event);
    }

    pub(crate) fn notify(&self, notice: Notice) {
        self.emit(Event::Notice(notice));
    }

    /// The allowance goes on counting only for a call whose cost is unknown.
    pub(crate) fn announce_call(&self, cost: Option<Usd>, allowance: Option<Usd>) {
        let allowance = if cost.is_none() { allowance } else { None };
        self.emit(Event::CallEnded { cost, allowance });
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// Stops the whole run.
    pub(crate) fn halt(&self, reason: Stopped) {
        self.stops.record(&self.stop, reason);
    }

    /// Says why the cell's trials are left pending. Whoever schedules them starts no more.
    pub(crate) fn stop_cell(&self, cell: usize, fault: Fault) {
        let reason = Stopped::Rejected { cell, fault };
        self.stops.add(reason.clone());
        self.notify(Notice::Stopped(reason));
    }

    /// Stops the whole run if reading or writing the run file has failed.
    pub(crate) fn or_halt<T>(&self, outcome: Result<T, impl Display>) -> Option<T> {
        match outcome {
            Ok(value) => Some(value),
            Err(error) => {
                self.halt(Stopped::Storage(error.to_string()));
                None
            }
        }
    }

    /// A request as it goes out. `None` if a file cannot be read, which stops the run.
    pub(crate) fn with_files(&self, request: &str) -> Option<String> {
        let read = |hash: &str| {
            let run = self
                .attachments
                .lock()
                .unwrap_or_else(PoisonError::into_inner);
            run.blob(hash)
        };
        self.or_halt(Attachment::fill_in(request.to_owned(), read))
    }
}
