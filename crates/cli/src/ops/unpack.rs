//! `unpack`: writes a run's suite out, and works out the flags under which it has the run's trials.

use std::path::{Path, PathBuf};

use repeval_core::{Choice, Model, Split};
use repeval_runner::probe::{apply_ladder, probes_behind};
use repeval_storage::{RunFile, ScoringId};
use repeval_suite::{Narrowing, Suite};

use crate::suite::{CAPABILITIES_FILE, FrozenSuite, LoadedSuite, SuiteOptions, write_new};
use crate::{Error, Events, runs};

pub struct UnpackOptions {
    pub run: String,
    pub folder: PathBuf,
}

pub struct Unpacked {
    pub files: usize,
    /// What `run` must be given.
    pub rerun: SuiteOptions,
    /// The user's own programs and services, which no run holds.
    pub targets: Vec<Model>,
    /// Those of the run, with its preflight and all its shards.
    pub trials: u64,
    /// How many of them the suite gives again, with the same id.
    pub same_trials: u64,
}

pub fn unpack(options: UnpackOptions, events: &Events) -> Result<Unpacked, Error> {
    let run = runs::snapshot_named(&options.run, events)?;
    let experiment = &run.experiment;
    let frozen = FrozenSuite::write(&run, &options.folder)?;
    let LoadedSuite {
        mut suite,
        path,
        models,
        sampling,
    } = frozen.load()?;

    let rerun = SuiteOptions {
        path,
        models,
        sampling,
        repeats: Some(experiment.repeats).filter(|it| *it != suite.experiment.repeats),
        limit: experiment.task_limit,
        choice: choice_of(&run)?,
        failed_in: None,
        capabilities: settle_modes(&run, &mut suite, &frozen.folder)?,
        allow_outside_files: frozen.has_outside_files(),
    };

    suite.experiment.repeats = experiment.repeats;
    // A revision is found only when a model is about to be called.
    for (model, as_run) in suite.experiment.models.iter_mut().zip(&experiment.models) {
        model.revision.clone_from(&as_run.revision);
    }
    let suite = Narrowing::of_cells(suite, rerun.choice.clone())?.finish(None)?;
    let mut targets = experiment.models.clone();
    targets.retain(|model| model.provider.is_application());
    let mut unpacked = Unpacked {
        files: frozen.files.len(),
        rerun,
        targets,
        trials: 0,
        same_trials: 0,
    };
    let mut planned = suite.trials();
    run.each_trial_row(|row| {
        unpacked.trials += 1;
        unpacked.same_trials += u64::from(planned.next().is_some_and(|it| it.id == row.id));
        Ok::<_, Error>(())
    })?;
    Ok(unpacked)
}

/// The run that `--failed-in` named may not be at hand, so its tasks are listed.
fn choice_of(run: &RunFile) -> Result<Choice, Error> {
    let Some(subset) = &run.experiment.subset else {
        return Ok(Choice::default());
    };
    let mut choice = subset.choice.clone();
    if subset.failed_in.is_some() {
        let tasks = run.task_facets(ScoringId::FROZEN)?.into_iter();
        choice.tasks = tasks
            .filter(|task| task.split == Split::Test)
            .map(|task| format!("{}/{}", task.family, task.id))
            .collect();
    }
    Ok(choice)
}

/// Gives each `auto` cell the mode that it had, and returns the file that does so for `run`.
fn settle_modes(run: &RunFile, suite: &mut Suite, folder: &Path) -> Result<Option<PathBuf>, Error> {
    let mut conditions = run.experiment.conditions.iter();
    if conditions.all(|condition| condition.output.is_some()) {
        return Ok(None);
    }
    let now = jiff::Timestamp::now();
    let started = run.created_at.parse().unwrap_or(now);
    let capabilities = probes_behind(&run.experiment, started);
    apply_ladder(&mut suite.experiment, &capabilities, now);

    let path = folder.join(CAPABILITIES_FILE);
    let text = format!("{:#}\n", serde_json::json!(capabilities));
    write_new(&path, text.as_bytes())?;
    Ok(Some(path))
}
