//! `run`: checks all that costs nothing to check, freezes the suite, and makes its calls.

mod freeze;
mod reuse;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use repeval_core::{Experiment, Shard};
use repeval_runner::{ActiveScoring, Runner, Verifying};
use repeval_storage::{ScoringId, TaskFacets};
use repeval_suite::Suite;

use super::launch::{LaunchOptions, Launching, RunSummary};
use crate::error::one_a_line;
use crate::event::Note;
use crate::runs::{self, LockedRun};
use crate::suite::{self, Advice, FixtureFailure, SuiteOptions, files_in};
use crate::{CancellationToken, Error, Events, calls};
use reuse::EarlierRun;

pub use reuse::MovedModel;

#[derive(Default)]
pub struct RunOptions {
    pub suite: SuiteOptions,
    /// The run file to create, in place of one under `runs/`.
    pub out: Option<PathBuf>,
    /// Earlier runs, whose trials are taken over where they send the same.
    pub reuse: Vec<String>,
    pub shard: Option<Shard>,
    pub launch: LaunchOptions,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("the suite names no model; add one under [models], or pass --model PROVIDER/MODEL")]
    NoModel,
    #[error("{}", one_a_line(.0))]
    Fixtures(Vec<FixtureFailure>),
    #[error("{0}; use the same address, or leave --reuse out")]
    ReuseFromOtherHost(MovedModel),
}

/// `None` if `--failed-in` leaves no task to run. No file is made then.
pub async fn run(
    options: RunOptions,
    events: &Events,
    interrupt: &CancellationToken,
) -> Result<Option<RunSummary>, Error> {
    let launch = &options.launch;
    let mut suite = suite::load(&options.suite, Advice::Unwanted, events)?;
    if suite.planned_tasks().is_empty() {
        return Ok(None);
    }
    check_options(&options, &suite)?;
    let earlier_runs = EarlierRun::open_all(&options.reuse, events)?;
    let models = models_with_cells(&suite.experiment);
    let limits =
        launch.settle_limits(suite.experiment.limits, &suite.experiment, &models, events)?;
    let runner = prepare_runner(&suite, launch.trust.allow_commands)?;
    require_fixtures(&suite, launch.trust.allow_commands).await?;
    let suite_folder = suite.folder().to_owned();
    let reach = calls::Reach {
        suite_folder: &suite_folder,
        trust: &launch.trust,
        earlier_urls: &BTreeMap::new(),
    };
    let routes = calls::connect_run(&mut suite.experiment.models, &models, reach, events).await?;
    for earlier in &earlier_runs {
        earlier.check_addresses(&suite.experiment, &routes, events)?;
    }

    suite.experiment.limits = limits;
    let sources: Vec<_> = earlier_runs.into_iter().map(|run| run.path).collect();
    let out = options.out.as_deref();
    let lock = runs::claim(out, &suite.experiment.name, options.shard)?;
    let run = freeze::freeze(suite, &sources, options.shard, &lock)?;
    let counts = run.counts()?;
    let spending = run.spending()?;
    events.note(Note::Running {
        run: run.path().to_owned(),
        trials: counts.total(),
    });
    if !sources.is_empty() {
        reuse::announce(&run, events)?;
    }

    let launching = Launching {
        locked: LockedRun { run, lock },
        runner,
        routes,
        limits,
        counts,
        spending,
        retry_errors: false,
    };
    let summary = launching.drive(&launch.gates, events, interrupt).await?;
    Ok(Some(summary))
}

fn check_options(options: &RunOptions, suite: &Suite) -> Result<(), Error> {
    let experiment = &suite.experiment;
    if experiment.cells.is_empty() {
        return Err(RunError::NoModel.into());
    }
    let facets = |&index: &usize| TaskFacets::of(index, suite.task(index).task);
    let tasks = || suite.planned_tasks().iter().map(facets);
    options
        .launch
        .gates
        .check_fit(experiment, &suite.verifier, tasks)?;
    runs::check_unused(options.out.as_deref())
}

fn models_with_cells(experiment: &Experiment) -> Vec<usize> {
    let models: BTreeSet<_> = experiment.cells.iter().map(|cell| cell.model).collect();
    models.into_iter().collect()
}

fn prepare_runner(suite: &Suite, allow_commands: bool) -> Result<Runner, Error> {
    let files = suite.files();
    let read_file = files_in(&files);
    let verifying = Verifying::new(suite.verifier.clone(), &read_file, allow_commands)?;
    let scorings = vec![ActiveScoring {
        id: ScoringId::FROZEN,
        verifying,
    }];
    let runner = Runner::new(&suite.experiment, scorings, &read_file, allow_commands)?;
    Ok(runner)
}

async fn require_fixtures(suite: &Suite, allow_commands: bool) -> Result<(), Error> {
    let fixtures = suite::run_fixtures(suite, allow_commands).await?;
    if !fixtures.failures.is_empty() {
        return Err(RunError::Fixtures(fixtures.failures).into());
    }
    Ok(())
}
