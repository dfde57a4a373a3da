//! `resume`: finishes a run. It needs only the run file, and the user's application if it has one.

use std::collections::BTreeMap;

use repeval_core::Limits;
use repeval_runner::{ActiveScoring, Rescored, Runner, Verifying, rescore};
use repeval_storage::{Launch, NewScoring, RunFile};

use super::launch::{LaunchOptions, Launching, RunSummary, check_gates_fit, closing_report};
use crate::event::{Note, Warning};
use crate::runs::{self, LockedRun};
use crate::scorings::{self, Corrected};
use crate::{CancellationToken, Error, Events, calls};

pub struct ResumeOptions {
    pub run: String,
    /// Whether to repeat the trials that got no reply, too.
    pub retry_errors: bool,
    pub launch: LaunchOptions,
}

pub async fn resume(
    options: ResumeOptions,
    events: &Events,
    interrupt: &CancellationToken,
) -> Result<RunSummary, Error> {
    let launch = &options.launch;
    let locked = runs::open_to_write(&options.run, events)?;
    let run = &locked.run;
    if run.experiment.import.is_some() {
        return Err(super::ImportError::CannotResume(run.path().to_owned()).into());
    }
    check_gates_fit(&launch.gates, run)?;
    let changed = run.changed_suite_files()?;
    if !changed.is_empty() {
        events.warn(Warning::SuiteChanged(changed));
    }

    let latest = run.latest_scoring()?;
    if latest.is_post_hoc() {
        events.note(Note::ReportsFrozenScoring {
            latest: latest.name,
        });
    }

    // Adding up a million calls takes a second, so it goes on beside the rest.
    let same_run = run.reopen()?;
    let adding_up = tokio::task::spawn_blocking(move || same_run.spending());
    let models = run.models_with_work(options.retry_errors)?;
    let counts = run.counts()?;
    let spending = adding_up.await??;
    let earlier = run.last_launch()?.unwrap_or_else(|| Launch {
        limits: run.experiment.limits,
        base_urls: BTreeMap::new(),
    });
    if models.is_empty() {
        let errors = counts.errors;
        events.note(Note::AlreadyFinished { errors });
        if launch.limits.over(earlier.limits) != earlier.limits {
            events.warn(Warning::LimitsNotStored);
        }
        return Ok(RunSummary::Finished {
            report: closing_report(run, &launch.gates)?,
            is_worth_retrying: false,
        });
    }

    let limits = launch.settle_limits(earlier.limits, &run.experiment, &models, events)?;
    warn_of_second_payments(run, limits, events)?;
    let reach = calls::Reach {
        suite_folder: &run.suite_folder,
        trust: &launch.trust,
        earlier_urls: &earlier.base_urls,
    };
    let mut frozen_models = run.experiment.models.clone();
    let routes = calls::connect_run(&mut frozen_models, &models, reach, events).await?;
    score_with_this_version(&locked, launch.trust.allow_commands, events)?;
    let runner = prepare_runner(run, launch.trust.allow_commands)?;
    events.note(Note::Resuming(run.path().to_owned()));

    let launching = Launching {
        locked,
        runner,
        routes,
        limits,
        counts,
        spending,
        retry_errors: options.retry_errors,
    };
    launching.drive(&launch.gates, events, interrupt).await
}

/// Says which of the calls to come may have been paid for already.
fn warn_of_second_payments(run: &RunFile, limits: Limits, events: &Events) -> Result<(), Error> {
    for source in run.missing_reuse_sources()? {
        events.warn(Warning::SourceMissing(source));
    }
    if limits.batch {
        return Ok(());
    }
    let calls = run.open_batches()?.iter().map(|batch| batch.calls).sum();
    if calls > 0 {
        events.warn(Warning::BatchesGivenUp { calls });
    }
    Ok(())
}

/// The remaining trials are scored under each of the run's scorings.
fn prepare_runner(run: &RunFile, allow_commands: bool) -> Result<Runner, Error> {
    let mut scorings = Vec::new();
    for scoring in run.scorings()? {
        let verifying = Verifying::of_scoring(run, &scoring, allow_commands)?.adding_to(&scoring);
        scorings.push(ActiveScoring {
            id: scoring.id,
            verifying,
        });
    }
    let read_file = |file: &_| Ok(run.content(file)?);
    let runner = Runner::new(&run.experiment, scorings, &read_file, allow_commands)?;
    Ok(runner)
}

/// Where the frozen scoring is about to mix two versions of the scorer, adds one beside it that is
/// all of this version.
fn score_with_this_version(
    LockedRun { run, lock }: &LockedRun,
    allow_commands: bool,
    events: &Events,
) -> Result<(), Error> {
    let frozen = runs::find_scoring(run, None)?;
    let this_version = repeval_scorer::VERSION;
    if frozen.scorer_version == this_version {
        return Ok(());
    }
    let name = scorings::free_name(run, &scorings::name_for_this_scorer(&frozen))?;
    let verifying = Verifying::of_scoring(run, &frozen, allow_commands)?;
    let new = NewScoring {
        name: &name,
        verifier: &frozen.verifier,
        basis: &frozen.basis,
        files: &[],
        scorer_version: this_version,
    };
    let latest = run.latest_scoring()?;
    let rescored = rescore(run, lock, new, &verifying, frozen.id, &Corrected::new())?;
    if matches!(rescored, Rescored::Same(_)) {
        return Ok(());
    }
    // The new one has the frozen labels, and must not take the place of the user's own.
    if latest.is_post_hoc() {
        run.return_to_scoring(lock, latest.id)?;
    }
    events.warn(Warning::ScorerChanged {
        frozen_version: frozen.scorer_version,
        this_version,
        new_scoring: name,
    });
    Ok(())
}
