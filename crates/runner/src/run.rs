//! Drives a run's unfinished trials until they are done, or something stops it.

use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

use repeval_core::{Experiment, Family, Limits, Provider, Status, Usd, Verifier};
use repeval_provider::{Client, Redactor};
use repeval_scorer::{Contract, Contracts, Toolbox};
use repeval_storage::{Job, Lock, Phase, RunFile, ScoringId, Select, Writer};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::budget::Budget;
use crate::caller::{Caller, Halt};
use crate::lane::Lane;
use crate::shares::Shares;
use crate::tool_commands::ToolCommands;
use crate::{Error, Event, Notice, ReadFile, Stopped, Verifying};

/// An experiment's tools and verifiers, ready to use. It is built before any call, so that what is missing costs nothing.
pub struct Engine {
    pub(crate) toolbox: Toolbox,
    pub(crate) tools: ToolCommands,
    /// The frozen scoring first.
    pub(crate) scorings: Vec<(ScoringId, Verifying)>,
}

/// How to operate for one launch.
pub struct Drive {
    pub limits: Limits,
    /// For each model that has trials to run, its index and its client.
    pub clients: Vec<(usize, Client)>,
    pub retry_errors: bool,
    /// What earlier launches have used of the budget.
    pub committed: Usd,
    /// Cancel it to stop starting calls. Those in flight finish.
    pub interrupt: CancellationToken,
    pub on_event: Arc<dyn Fn(Event) + Send + Sync>,
}

pub(crate) struct Shared {
    pub(crate) experiment: Arc<Experiment>,
    pub(crate) engine: Engine,
    pub(crate) limits: Limits,
    pub(crate) writer: Writer,
    pub(crate) budget: Budget,
    pub(crate) slots: Semaphore,
    pub(crate) shares: Shares,
    pub(crate) redactors: Vec<Redactor>,
    pub(crate) stop: CancellationToken,
    contracts: Contracts,
    stops: Mutex<Vec<Stopped>>,
    on_event: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Engine {
    pub fn new(
        experiment: &Experiment,
        verifiers: Vec<(ScoringId, Verifier)>,
        files: ReadFile<'_>,
        allow_commands: bool,
    ) -> Result<Self, Error> {
        let start = |(id, verifier)| Ok::<_, Error>((id, Verifying::new(verifier, files, allow_commands)?));
        Ok(Self {
            toolbox: Toolbox::new(&experiment.tools).map_err(Error::Setup)?,
            tools: ToolCommands::prepare(experiment, files, allow_commands)?,
            scorings: verifiers.into_iter().map(start).collect::<Result<_, _>>()?,
        })
    }

    /// Returns why trials were left unrun: empty when none was.
    pub async fn drive(self, run: &RunFile, lock: &Lock, drive: Drive) -> Result<Vec<Stopped>, Error> {
        let Drive { limits, clients, retry_errors, committed, interrupt, on_event } = drive;
        let experiment = run.experiment.clone();
        let notify = on_event.clone();
        let (writer, writer_thread) = Writer::start(run, lock, move || notify(Event::Notice(Notice::FileLocked)))?;
        let own_limit = |(index, model): (usize, &repeval_core::Model)| match model.provider {
            _ if clients.iter().all(|(called, _)| *called != index) => 0,
            Provider::Local => 1,
            _ => model.concurrency.unwrap_or(u32::MAX).max(1),
        };
        let shared = Arc::new(Shared {
            engine: self,
            limits,
            writer,
            budget: Budget::new(limits.budget_usd, committed),
            slots: Semaphore::new(limits.concurrency as usize),
            shares: Shares::new(limits.concurrency, experiment.models.iter().enumerate().map(own_limit).collect()),
            redactors: clients.iter().filter_map(|(_, client)| client.redactor().cloned()).collect(),
            stop: interrupt.child_token(),
            contracts: Contracts::default(),
            stops: Mutex::default(),
            experiment: experiment.clone(),
            on_event,
        });

        let statuses = if retry_errors { vec![Status::Pending, Status::Error] } else { vec![Status::Pending] };
        let lane = |(model, client)| {
            let cells = (0..experiment.cells.len()).filter(|cell| experiment.cells[*cell].model == model).collect();
            Ok(Lane::new(
                Caller::new(shared.clone(), model, client),
                run.reopen()?,
                Select { cells, statuses: statuses.clone(), phase: Phase::Measured },
            ))
        };
        let lanes: Vec<_> = clients.into_iter().map(lane).collect::<Result<_, Error>>()?;
        lanes.into_iter().map(Lane::drive).collect::<JoinSet<_>>().join_all().await;

        let mut stops = std::mem::take(&mut *shared.stops.lock().unwrap_or_else(PoisonError::into_inner));
        stops.extend(interrupt.is_cancelled().then_some(Stopped::Interrupted));
        drop(shared);
        tokio::task::block_in_place(|| writer_thread.join());
        Ok(stops)
    }
}

impl Shared {
    pub(crate) fn emit(&self, event: Event) {
        (self.on_event)(event);
    }

    /// Cancels `scope`. Returns false if it was stopped already: only the first reason is kept.
    pub(crate) fn record_stop(&self, scope: &CancellationToken, reason: Stopped) -> bool {
        let mut stops = self.stops.lock().unwrap_or_else(PoisonError::into_inner);
        let is_first = !scope.is_cancelled();
        // A failed write matters even when the run is already stopping.
        let is_storage = |stopped: &Stopped| matches!(stopped, Stopped::Storage(_));
        if is_first || (is_storage(&reason) && !stops.iter().any(is_storage)) {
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

    pub(crate) fn terms(&self, job: &Job) -> Option<(&Family, Arc<Contract>)> {
        terms(&self.experiment, &self.contracts, job).map_err(|error| self.halt_on(error)).ok()
    }
}

/// The family and contract of a stored trial. Both were checked when the run was frozen.
pub(crate) fn terms<'a>(
    experiment: &'a Experiment,
    contracts: &Contracts,
    job: &Job,
) -> Result<(&'a Family, Arc<Contract>), Error> {
    let damaged = |what: String| Error::Setup(format!("the run file is damaged at trial {}: {what}", job.id));
    let family = experiment.family(&job.task.family).ok_or_else(|| damaged("its family is missing".to_owned()))?;
    Ok((family, contracts.get(&job.prompt.setup.schema).map_err(damaged)?))
}
