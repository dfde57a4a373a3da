//! What all the calls of one launch share: the writer, the budget, the slots, and the reasons to stop.

use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

use repeval_core::{Attachment, Experiment, Family, Limits, Provider, Shard};
use repeval_provider::Redactor;
use repeval_scorer::{Contract, Contracts};
use repeval_storage::{Lock, RunFile, StoredTrial, Writer, WriterThread};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::budget::Budget;
use crate::caller::Halt;
use crate::run::{Route, terms};
use crate::shares::Shares;
use crate::{Controls, Error, Event, Notice, Runner, Stopped};

pub(crate) struct Shared {
    pub(crate) experiment: Arc<Experiment>,
    pub(crate) runner: Runner,
    pub(crate) limits: Limits,
    pub(crate) writer: Writer,
    pub(crate) budget: Budget,
    pub(crate) slots: Semaphore,
    pub(crate) shares: Shares,
    pub(crate) redactors: Vec<Redactor>,
    pub(crate) stop: CancellationToken,
    contracts: Contracts,
    /// For the attachments.
    run: Mutex<RunFile>,
    stops: Mutex<Vec<Stopped>>,
    on_event: Arc<dyn Fn(Event) + Send + Sync>,
}

fn take_share(shard: Shard, experiment: &mut Experiment, limits: &mut Limits) {
    limits.budget_usd = limits
        .budget_usd
        .and_then(|budget| budget.per(shard.count.into()));
    for model in &mut experiment.models {
        for limit in [
            &mut model.requests_per_minute,
            &mut model.tokens_per_minute,
            &mut model.concurrency,
        ] {
            *limit = limit.map(|limit| (limit / shard.count).max(1));
        }
    }
}

/// What is left to do when the last call has ended.
pub(crate) struct Shutdown {
    writer_thread: WriterThread,
    interrupt: CancellationToken,
}

impl Shutdown {
    /// Waits for the last write, and returns why work was left undone.
    pub(crate) fn finish(self, shared: Arc<Shared>) -> Vec<Stopped> {
        let mut stops =
            std::mem::take(&mut *shared.stops.lock().unwrap_or_else(PoisonError::into_inner));
        stops.extend(
            self.interrupt
                .is_cancelled()
                .then_some(Stopped::Interrupted),
        );
        drop(shared);
        if let Err(error) = tokio::task::block_in_place(|| self.writer_thread.join())
            && !stops.iter().any(Stopped::is_storage)
        {
            stops.push(Stopped::Storage(error.to_string()));
        }
        stops
    }
}

impl Shared {
    pub(crate) fn start(
        mut experiment: Experiment,
        runner: Runner,
        run: &RunFile,
        lock: &Lock,
        controls: Controls,
    ) -> Result<(Arc<Self>, Vec<Route>, Shutdown), Error> {
        let Controls {
            mut limits,
            routes: clients,
            committed,
            interrupt,
            on_event,
            ..
        } = controls;
        run.shard
            .into_iter()
            .for_each(|shard| take_share(shard, &mut experiment, &mut limits));
        let notify = on_event.clone();
        let (writer, writer_thread) =
            Writer::start(run, lock, move || notify(Event::Notice(Notice::FileLocked)))?;
        let own_limit = |(index, model): (usize, &repeval_core::Model)| match model.provider {
            _ if clients.iter().all(|route| route.model != index) => 0,
            Provider::Local => 1,
            _ => model.concurrency.unwrap_or(u32::MAX).max(1),
        };
        let shared = Self {
            runner,
            limits,
            writer,
            budget: Budget::new(limits.budget_usd, committed),
            slots: Semaphore::new(limits.concurrency as usize),
            shares: Shares::new(
                limits.concurrency,
                experiment
                    .models
                    .iter()
                    .enumerate()
                    .map(own_limit)
                    .collect(),
            ),
            redactors: clients
                .iter()
                .filter_map(|route| Some(route.target.endpoint()?.redactor().clone()))
                .collect(),
            stop: interrupt.child_token(),
            contracts: Contracts::default(),
            run: run.reopen()?.into(),
            stops: Mutex::default(),
            experiment: experiment.into(),
            on_event,
        };
        Ok((
            shared.into(),
            clients,
            Shutdown {
                writer_thread,
                interrupt,
            },
        ))
    }
    pub(crate) fn emit(&self, event: Event) {
        (self.on_event)(event);
    }

    /// Cancels `scope`. Returns false if it was stopped already: only the first reason is kept.
    pub(crate) fn record_stop(&self, scope: &CancellationToken, reason: Stopped) -> bool {
        let mut stops = self.stops.lock().unwrap_or_else(PoisonError::into_inner);
        let is_first = !scope.is_cancelled();
        // A failed write matters even when the run is already stopping.
        if is_first || (reason.is_storage() && !stops.iter().any(Stopped::is_storage)) {
            stops.push(reason);
        }
        scope.cancel();
        is_first
    }

    /// Stops the whole run.
    pub(crate) fn halt(&self, reason: Stopped) -> Halt {
        self.record_stop(&self.stop, reason);
        Halt::Stopped
    }

    pub(crate) fn halt_on(&self, storage_error: impl Display) -> Halt {
        self.halt(Stopped::Storage(storage_error.to_string()))
    }

    /// A request as it goes out.
    pub(crate) fn with_files(&self, request: String) -> Result<String, Halt> {
        let read = |hash: &str| {
            self.run
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .blob(hash)
        };
        Attachment::fill_in(request, read).map_err(|error| self.halt_on(error))
    }

    pub(crate) fn terms(&self, trial: &StoredTrial) -> Option<(&Family, Arc<Contract>)> {
        terms(&self.experiment, &self.contracts, trial)
            .map_err(|error| self.halt_on(error))
            .ok()
    }
}
