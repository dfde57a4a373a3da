//! Drives a run's unfinished trials until they are done, or something stops it.

use std::sync::Arc;

use repeval_core::Experiment;
use repeval_scorer::Toolbox;
use repeval_storage::{Lock, RunFile};
use tokio::task::JoinSet;

use crate::calls::{Controls, Launch};
use crate::error::Error;
use crate::event::Stopped;
use crate::programs::{ReadFile, ToolCommands};
use crate::schedule::{Lane, Rounds, Wanted};
use crate::trials::{ActiveScoring, Trials};

/// An experiment's tools and verifiers, ready to use. It is built before any call, so that what
/// is missing costs nothing.
pub struct Runner {
    toolbox: Toolbox,
    commands: ToolCommands,
    scorings: Vec<ActiveScoring>,
}

impl Runner {
    /// The first of `scorings` is the frozen one.
    pub fn new(
        experiment: &Experiment,
        scorings: Vec<ActiveScoring>,
        files: ReadFile<'_>,
        allow_commands: bool,
    ) -> Result<Self, Error> {
        Ok(Self {
            toolbox: Toolbox::new(&experiment.tools)?,
            commands: ToolCommands::prepare(experiment, files, allow_commands)?,
            scorings,
        })
    }

    /// Returns why trials were left unrun: empty when none was.
    pub async fn drive(
        self,
        run: &RunFile,
        lock: &Lock,
        controls: Controls,
    ) -> Result<Vec<Stopped>, Error> {
        let wanted = if controls.retry_errors {
            Wanted::PendingAndErrors
        } else {
            Wanted::Pending
        };
        let is_batched = controls.limits.batch;
        let mut models = run.experiment.models.clone();
        if is_batched {
            for model in &mut models {
                model.charge_as_in_batch();
            }
        }
        let launch = Launch::start(run, lock, &models, controls)?;
        let trials = Arc::new(Trials::new(
            run.experiment.clone(),
            self.toolbox,
            self.commands,
            self.scorings,
            launch.redactors(),
        ));
        if is_batched {
            Rounds::new(run, &launch, trials, wanted).drive().await;
        } else {
            drive_lanes(run, &launch, trials, wanted).await?;
        }
        Ok(launch.finish())
    }
}

async fn drive_lanes(
    run: &RunFile,
    launch: &Launch,
    trials: Arc<Trials>,
    wanted: Wanted,
) -> Result<(), Error> {
    // No lane starts until all can.
    let mut lanes = Vec::new();
    for caller in &launch.callers {
        lanes.push(Lane::new(
            caller.clone(),
            trials.clone(),
            run.reopen()?,
            wanted,
        )?);
    }
    let running: JoinSet<_> = lanes.into_iter().map(Lane::drive).collect();
    running.join_all().await;
    Ok(())
}
