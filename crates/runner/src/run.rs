//! Drives a run's unfinished trials until they are done, or something stops it.

use std::sync::Arc;

use repeval_core::{Experiment, Family, Limits, Price, Status, Usd};
use repeval_scorer::{Contract, Contracts, Toolbox};
use repeval_storage::{Lock, Phase, RunFile, ScoringId, Select, StoredTrial, TrialReader};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::batch::Rounds;
use crate::caller::Caller;
use crate::lane::Lane;
use crate::shared::Shared;
use crate::tool_commands::ToolCommands;
use crate::{Error, Event, ReadFile, Stopped, Verifying};

/// An experiment's tools and verifiers, ready to use. It is built before any call, so that what is missing costs nothing.
#[derive(Default)]
pub struct Runner {
    pub(crate) toolbox: Toolbox,
    pub(crate) tools: ToolCommands,
    /// The frozen scoring first.
    pub(crate) scorings: Vec<(ScoringId, Verifying)>,
}

/// A model that has work, and what answers its calls.
pub struct Route {
    /// Indexes the experiment's models.
    pub model: usize,
    pub target: Box<dyn repeval_provider::Target>,
}

/// How to operate for one launch.
pub struct Controls {
    pub limits: Limits,
    pub routes: Vec<Route>,
    pub retry_errors: bool,
    /// What earlier launches have used of the budget.
    pub committed: Usd,
    /// Cancel it to stop starting calls. Those in flight finish.
    pub interrupt: CancellationToken,
    pub on_event: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Runner {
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

    /// It reads each trial with the labels of every scoring.
    pub(crate) fn trial_reader(&self) -> TrialReader {
        TrialReader::new(self.scorings.iter().map(|(id, _)| *id).collect())
    }

    /// Returns why trials were left unrun: empty when none was.
    pub async fn drive(
        self,
        run: &RunFile,
        lock: &Lock,
        controls: Controls,
    ) -> Result<Vec<Stopped>, Error> {
        let statuses = if controls.retry_errors {
            vec![Status::Pending, Status::Error]
        } else {
            vec![Status::Pending]
        };
        let experiment = run.experiment.clone();
        let (shared, clients, shutdown) = Shared::start(
            priced(&experiment, controls.limits),
            self,
            run,
            lock,
            controls,
        )?;
        if shared.limits.batch {
            let callers = clients.into_iter().map(
                |Route {
                     model,
                     target: client,
                 }| Caller::new(shared.clone(), model, client).into(),
            );
            Rounds::new(run, shared.clone(), callers.collect(), statuses)
                .drive()
                .await;
            return Ok(shutdown.finish(shared));
        }
        let lane = |Route {
                        model,
                        target: client,
                    }| {
            let cells = experiment.cells_of(model);
            Ok(Lane::new(
                Caller::new(shared.clone(), model, client),
                run.reopen()?,
                Select {
                    cells,
                    statuses: statuses.clone(),
                    phase: Phase::Measured,
                },
            ))
        };
        let lanes: Vec<_> = clients
            .into_iter()
            .map(lane)
            .collect::<Result<_, Error>>()?;
        lanes
            .into_iter()
            .map(Lane::drive)
            .collect::<JoinSet<_>>()
            .join_all()
            .await;

        Ok(shutdown.finish(shared))
    }
}

fn priced(experiment: &Experiment, limits: Limits) -> Experiment {
    let mut experiment = experiment.clone();
    for model in experiment.models.iter_mut().filter(|_| limits.batch) {
        model.price = model.price.map(Price::in_batch);
    }
    experiment
}

/// The family and contract of a stored trial. Both were checked when the run was frozen.
pub fn terms<'a>(
    experiment: &'a Experiment,
    contracts: &Contracts,
    trial: &StoredTrial,
) -> Result<(&'a Family, Arc<Contract>), Error> {
    let damaged = |what: String| {
        Error::Setup(format!(
            "the run file is damaged at trial {}: {what}",
            trial.id
        ))
    };
    let family = experiment
        .family(&trial.task.family)
        .ok_or_else(|| damaged("its family is missing".to_owned()))?;
    Ok((
        family,
        contracts.get(&trial.prompt.setup.schema).map_err(damaged)?,
    ))
}
