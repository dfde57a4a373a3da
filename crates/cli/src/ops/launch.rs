//! What `run` and `resume` share: their options, driving the trials, and the closing report.

use std::path::PathBuf;

use repeval_core::{Experiment, Limits, Purpose, Spending};
use repeval_report::{Document, GateResult, Gates, Report};
use repeval_runner::{Route, Runner};
use repeval_storage::{Counts, RunFile};

use crate::calls::{self, EarlyStop, LimitOverrides, Operation, Trust};
use crate::runs::{self, LockedRun};
use crate::{CancellationToken, Error, Events};

#[derive(Default)]
pub struct LaunchOptions {
    pub gates: Gates,
    pub limits: LimitOverrides,
    pub trust: Trust,
}

/// How `run` or `resume` ended.
pub enum RunSummary {
    Finished {
        report: ClosingReport,
        /// Whether this launch has left errors that another try could mend.
        is_worth_retrying: bool,
    },
    Stopped {
        stop: EarlyStop,
        /// `None` after an interrupt, or if the run cannot be read.
        report: Option<ClosingReport>,
        /// `None` if the run cannot be read.
        pending: Option<u64>,
    },
}

/// A run's main figures under its frozen scoring, and the gates on them.
pub struct ClosingReport {
    pub run: PathBuf,
    pub summary: Document,
    pub gates: Vec<GateResult>,
}

/// A run that is ready for its calls.
pub(super) struct Launching {
    pub(super) locked: LockedRun,
    pub(super) runner: Runner,
    pub(super) routes: Vec<Route>,
    pub(super) limits: Limits,
    pub(super) counts: Counts,
    pub(super) spending: Spending,
    pub(super) retry_errors: bool,
}

impl LaunchOptions {
    /// `earlier` with the overrides, once it is known to suit the experiment's `models`.
    pub(super) fn settle_limits(
        &self,
        earlier: Limits,
        experiment: &Experiment,
        models: &[usize],
        events: &Events,
    ) -> Result<Limits, Error> {
        let called: Vec<_> = models
            .iter()
            .map(|&index| &experiment.models[index])
            .collect();
        let limits = calls::check_limits(self.limits.over(earlier), &called, events)?;
        if limits.batch {
            calls::check_batch_apis(&called)?;
            calls::check_none_streams(experiment, models)?;
        }
        Ok(limits)
    }
}

impl Launching {
    pub(super) async fn drive(
        self,
        gates: &Gates,
        events: &Events,
        interrupt: &CancellationToken,
    ) -> Result<RunSummary, Error> {
        let LockedRun { run, lock } = self.locked;
        let mut to_run = self.counts.pending;
        if self.retry_errors {
            to_run += self.counts.errors + run.unanswered_repairs()?;
        }
        let operation = Operation {
            run: &run,
            lock: &lock,
            purpose: Purpose::Trial,
            models: &run.experiment.models,
            routes: self.routes,
            limits: self.limits,
            counts: self.counts,
            spending: self.spending,
            to_run,
            retry_errors: self.retry_errors,
        };
        let work = async |controls| self.runner.drive(&run, &lock, controls).await;
        let stop = operation.carry_out(work, events, interrupt).await?;
        drop(lock);

        match stop {
            Some(stop) => Ok(stopped(stop, &run, gates)),
            None => Ok(RunSummary::Finished {
                report: closing_report(&run, gates)?,
                is_worth_retrying: run.has_errors_worth_retrying()?,
            }),
        }
    }
}

/// Finds a misspelled name in a gate before anything is paid for.
pub(super) fn check_gates_fit(gates: &Gates, run: &RunFile) -> Result<(), Error> {
    if gates.all.is_empty() {
        return Ok(());
    }
    let frozen = runs::find_scoring(run, None)?;
    let tasks = run.task_facets(frozen.id)?;
    Ok(gates.check_fit(&run.experiment, &frozen.verifier, || &tasks)?)
}

pub(super) fn closing_report(run: &RunFile, gates: &Gates) -> Result<ClosingReport, Error> {
    let frozen = runs::find_scoring(run, None)?;
    let report = Report::compute(run, &frozen, &[])?;
    Ok(ClosingReport {
        run: run.path().to_owned(),
        summary: report.summary(),
        gates: report.check(gates, run)?,
    })
}

/// On a full disk even reading may fail, and why the run stopped is what matters.
fn stopped(stop: EarlyStop, run: &RunFile, gates: &Gates) -> RunSummary {
    let report = if stop.is_interrupted() {
        None
    } else {
        closing_report(run, gates).ok()
    };
    let pending = run.counts().ok().map(|counts| counts.pending);
    RunSummary::Stopped {
        stop,
        report,
        pending,
    }
}
