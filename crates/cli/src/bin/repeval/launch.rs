//! What `run` and `resume` share: their flags, driving the trials, and the closing report.

use repeval_core::text::count;
use repeval_core::{Experiment, Limits, Purpose, Spending};
use repeval_report::Report;
use repeval_runner::Route;
use repeval_runner::Runner;
use repeval_storage::{Counts, Lock, RunFile};

use crate::args::{BatchFlags, LimitFlags, Trust};
use crate::exit::{CommandResult, Exit, Failure};
use crate::gates::Gates;
use crate::limits::{check_batch_apis, check_limits};
use crate::operation::Operation;
use crate::{console, locate};

#[derive(clap::Args)]
pub(crate) struct LaunchFlags {
    #[command(flatten)]
    pub(crate) gates: Gates,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    batches: BatchFlags,
    #[command(flatten)]
    pub(crate) trust: Trust,
}

impl LaunchFlags {
    /// `earlier`, with the flags over it, once it is known to suit `models`.
    pub(crate) fn limits(
        &self,
        earlier: Limits,
        experiment: &Experiment,
        models: &[usize],
    ) -> Result<Limits, Failure> {
        let limits = check_limits(
            experiment,
            models,
            self.batches.over(self.limits.over(earlier)),
        )?;
        if limits.batch {
            check_batch_apis(experiment, models)?;
        }
        Ok(limits)
    }
}

pub(crate) struct Launching<'a> {
    pub(crate) run: RunFile,
    pub(crate) lock: Lock,
    pub(crate) runner: Runner,
    pub(crate) clients: Vec<Route>,
    pub(crate) limits: Limits,
    pub(crate) flags: &'a LaunchFlags,
    pub(crate) counts: Counts,
    pub(crate) spending: Spending,
    pub(crate) retry_errors: bool,
}

impl Launching<'_> {
    pub(crate) async fn drive(self) -> CommandResult {
        let Self {
            run,
            lock,
            runner,
            clients,
            limits,
            flags,
            counts,
            spending,
            retry_errors,
        } = self;
        let LaunchFlags { gates, trust, .. } = flags;
        let resume = format!(
            "repeval resume {}{}",
            console::path(run.path()),
            trust.words()
        );
        let operation = Operation {
            purpose: Purpose::Trial,
            spending,
            experiment: run.experiment.clone(),
            clients,
            limits,
            counts,
            to_run: counts.pending
                + if retry_errors {
                    counts.errors + run.unanswered_repairs()?
                } else {
                    0
                },
            retry_errors,
            again: if retry_errors {
                format!("{resume} --retry-errors")
            } else {
                resume.clone()
            },
        };
        let stop = operation
            .carry_out(&run, &lock, async |controls| {
                runner.drive(&run, &lock, controls).await
            })
            .await?;
        drop(lock);
        let Some(stop) = stop else {
            let reported = report(&run, gates);
            if run.has_errors_worth_retrying()? {
                console::say(format!("To try the errors again: {resume} --retry-errors"));
            }
            return reported;
        };
        if stop.exit != Exit::Interrupted {
            // On a full disk even reading may fail, and why the run stopped is what matters.
            let _ = report(&run, gates);
        }
        Ok(stop.announce(
            run.counts()
                .ok()
                .map(|counts| count(counts.pending, "trial")),
        ))
    }
}

pub(crate) fn report(run: &RunFile, gates: &Gates) -> CommandResult {
    let report = Report::compute(run, &locate::find_scoring(run, None)?, &[])?;
    console::print_verdict(&report.summary().to_text())?;
    console::say(format!(
        "\nFor the whole report: repeval report {} [-o report.html]",
        console::path(run.path())
    ));
    gates.check(&report, run)
}
