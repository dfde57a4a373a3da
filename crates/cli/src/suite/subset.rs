//! Applies the flags that choose a part of a suite, and looks up what `--failed-in` names.

use std::path::PathBuf;

use repeval_core::FailedIn;
use repeval_report::Side;
use repeval_suite::{FailedTasks, Narrowing, Suite};

use super::SuiteOptions;
use crate::event::{Note, Warning};
use crate::ops::{self, Selector};
use crate::{Error, Events, runs};

#[derive(Debug, thiserror::Error)]
#[error(
    "--failed-in: {} has no trial of any task of this suite; name a run of the suite `{suite}`",
    run.display()
)]
pub struct UnrelatedRun {
    run: PathBuf,
    suite: String,
}

pub(super) fn narrow(
    suite: Suite,
    options: &SuiteOptions,
    events: &Events,
) -> Result<Suite, Error> {
    let narrowing = Narrowing::of_cells(suite, options.choice.clone())?;
    let failed = match &options.failed_in {
        Some(selector) => Some(failed_tasks(selector, &narrowing, events)?),
        None => None,
    };
    Ok(narrowing.finish(failed)?)
}

fn failed_tasks(
    selector: &Selector,
    narrowing: &Narrowing,
    events: &Events,
) -> Result<FailedTasks, Error> {
    let run = runs::snapshot_named(&selector.run, events)?;
    let side = selector.side_of(&run)?;
    let failures = side.failures(narrowing.experiment())?;
    let in_suite = narrowing.task_names();
    if failures.tried.is_disjoint(&in_suite) {
        return Err(Error::UnrelatedRun(UnrelatedRun {
            run: run.path().to_owned(),
            suite: narrowing.experiment().name.clone(),
        }));
    }

    events.note(Note::FailedTasks {
        run: run.path().to_owned(),
        failed: failures.failed.len(),
        tried: failures.tried.len(),
        cells: failures.cells,
    });
    ops::mention_later_scoring(&side, events)?;
    warn_if_partial(&side, failures.pending_trials, events);
    let gone: Vec<String> = failures.failed.difference(&in_suite).cloned().collect();
    if !gone.is_empty() {
        events.warn(Warning::FailedTasksGone(gone));
    }
    Ok(FailedTasks {
        source: FailedIn {
            run: run.name(),
            created_at: run.created_at.clone(),
            scoring: side.scoring.name,
        },
        names: failures.failed,
    })
}

fn warn_if_partial(side: &Side<'_>, pending: u64, events: &Events) {
    if pending > 0 {
        events.warn(Warning::PendingCountAsFailed { pending });
    }
    if let Some(shard) = side.run.shard {
        events.warn(Warning::FailuresOfShard(shard));
    }
}
