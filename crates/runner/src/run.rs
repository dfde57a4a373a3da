//! Drives a run's unfinished trials until they are done, or something stops it.

use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};

use repeval_core::{Attachment, Experiment, Family, Limits, Price, Provider, Shard, Status, Usd};
use repeval_provider::{Client, Redactor};
use repeval_scorer::{Contract, Contracts, Toolbox};
use repeval_storage::{Job, Lock, Phase, RunFile, ScoringId, Select, Writer, WriterThread};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::batch::Rounds;
use crate::budget::Budget;
use crate::caller::{Caller, Halt};
use crate::lane::Lane;
use crate::shares::Shares;
use crate::tool_commands::ToolCommands;
use crate::{Error, Event, Notice, ReadFile, Stopped, Verifying};

/// An experiment's tools and verifiers, ready to use. It is built before any call, so that what is missing costs nothing.
#[derive(Default)]
pub struct Engine {
    pub(crate) toolbox: Toolbox,
    pub(crate) tools: ToolCommands,
    /// The frozen scoring first.
    pub(crate) scorings: Vec<(ScoringId, Verifying)>,
}

/// For each model that has work, its index and its client.
type Clients = Vec<(usize, Client)>;

/// How to operate for one launch.
pub struct Drive {
    pub limits: Limits,
    pub clients: Clients,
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
    /// For the attachments.
    run: Mutex<RunFile>,
    stops: Mutex<Vec<Stopped>>,
    on_event: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Engine {
    pub fn new(
        experiment: &Experiment,
        scorings: Vec<(ScoringId, Verifying)>,
        files: ReadFile<'_>,
        allow_commands: bool,
    ) -> Result<Self, Error> {
        Ok(Self {
            toolbox: Toolbox::new(&experiment.tools).map_err(Error::Setup)?,
            tools: ToolCommands::prepare(experiment, files, allow_commands)?,
            scorings,
        })
    }

    /// Returns why trials were left unrun: empty when none was.
    pub async fn drive(self, run: &RunFile, lock: &Lock, drive: Drive) -> Result<Vec<Stopped>, Error> {
        let statuses = if drive.retry_errors { vec![Status::Pending, Status::Error] } else { vec![Status::Pending] };
        let experiment = run.experiment.clone();
        let (shared, clients, ending) = Shared::start(priced(&experiment, drive.limits), self, run, lock, drive)?;
        if shared.limits.batch {
            let callers = clients.into_iter().map(|(model, client)| Caller::new(shared.clone(), model, client).into());
            Rounds::new(run, shared.clone(), callers.collect(), statuses).drive().await;
            return Ok(ending.finish(shared));
        }
        let lane = |(model, client)| {
            let cells = experiment.cells_of(model);
            Ok(Lane::new(
                Caller::new(shared.clone(), model, client),
                run.reopen()?,
                Select { cells, statuses: statuses.clone(), phase: Phase::Measured },
            ))
        };
        let lanes: Vec<_> = clients.into_iter().map(lane).collect::<Result<_, Error>>()?;
        lanes.into_iter().map(Lane::drive).collect::<JoinSet<_>>().join_all().await;

        Ok(ending.finish(shared))
    }
}

fn priced(experiment: &Experiment, limits: Limits) -> Experiment {
    let mut experiment = experiment.clone();
    for model in experiment.models.iter_mut().filter(|_| limits.batch) {
        model.price = model.price.map(Price::in_batch);
    }
    experiment
}

fn take_share(shard: Shard, experiment: &mut Experiment, limits: &mut Limits) {
    limits.budget_usd = limits.budget_usd.and_then(|budget| budget.per(shard.count.into()));
    for model in &mut experiment.models {
        for limit in [&mut model.requests_per_minute, &mut model.tokens_per_minute, &mut model.concurrency] {
            *limit = limit.map(|limit| (limit / shard.count).max(1));
        }
    }
}

/// What is left to do when the last call has ended.
pub(crate) struct Ending {
    writer_thread: WriterThread,
    interrupt: CancellationToken,
}

impl Ending {
    /// Waits for the last write, and returns why work was left undone.
    pub(crate) fn finish(self, shared: Arc<Shared>) -> Vec<Stopped> {
        let mut stops = std::mem::take(&mut *shared.stops.lock().unwrap_or_else(PoisonError::into_inner));
        stops.extend(self.interrupt.is_cancelled().then_some(Stopped::Interrupted));
        drop(shared);
        tokio::task::block_in_place(|| self.writer_thread.join());
        stops
    }
}

impl Shared {
    pub(crate) fn start(
        mut experiment: Experiment,
        engine: Engine,
        run: &RunFile,
        lock: &Lock,
        drive: Drive,
    ) -> Result<(Arc<Self>, Clients, Ending), Error> {
        let Drive { mut limits, clients, committed, interrupt, on_event, .. } = drive;
        run.shard.into_iter().for_each(|shard| take_share(shard, &mut experiment, &mut limits));
        let notify = on_event.clone();
        let (writer, writer_thread) = Writer::start(run, lock, move || notify(Event::Notice(Notice::FileLocked)))?;
        let own_limit = |(index, model): (usize, &repeval_core::Model)| match model.provider {
            _ if clients.iter().all(|(called, _)| *called != index) => 0,
            Provider::Local => 1,
            _ => model.concurrency.unwrap_or(u32::MAX).max(1),
        };
        let shared = Self {
            engine,
            limits,
            writer,
            budget: Budget::new(limits.budget_usd, committed),
            slots: Semaphore::new(limits.concurrency as usize),
            shares: Shares::new(limits.concurrency, experiment.models.iter().enumerate().map(own_limit).collect()),
            redactors: clients.iter().filter_map(|(_, client)| client.redactor().cloned()).collect(),
            stop: interrupt.child_token(),
            contracts: Contracts::default(),
            run: run.reopen()?.into(),
            stops: Mutex::default(),
            experiment: experiment.into(),
            on_event,
        };
        Ok((shared.into(), clients, Ending { writer_thread, interrupt }))
    }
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

    /// A request as it goes out.
    pub(crate) fn with_files(&self, request: String) -> Result<String, Halt> {
        let read = |hash: &str| self.run.lock().unwrap_or_else(PoisonError::into_inner).blob(hash);
        Attachment::fill_in(request, read).map_err(|error| self.halt_on(error))
    }

    pub(crate) fn terms(&self, job: &Job) -> Option<(&Family, Arc<Contract>)> {
        terms(&self.experiment, &self.contracts, job).map_err(|error| self.halt_on(error)).ok()
    }
}

/// The family and contract of a stored trial. Both were checked when the run was frozen.
pub fn terms<'a>(
    experiment: &'a Experiment,
    contracts: &Contracts,
    job: &Job,
) -> Result<(&'a Family, Arc<Contract>), Error> {
    let damaged = |what: String| Error::Setup(format!("the run file is damaged at trial {}: {what}", job.id));
    let family = experiment.family(&job.task.family).ok_or_else(|| damaged("its family is missing".to_owned()))?;
    Ok((family, contracts.get(&job.prompt.setup.schema).map_err(damaged)?))
}
