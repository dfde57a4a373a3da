//! The page's list of trials: a few bytes for each, and an order in which they get their details.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexSet;
use repeval_core::{Status, Verdict};
use repeval_storage::{Outcome, Position, RunFile};
use serde::Serialize;

use crate::figures::{FindingKind, Metric};
use crate::wording::causes::meaning;
use crate::wording::field_name;
use crate::{Error, Report};

/// This keeps the page quick to open.
pub(super) const MAX_LISTED: usize = 200_000;
/// Of each cause in each row, so many trials get their details before any other does.
const EXAMPLES: usize = 5;
/// Of the trials of tasks whose repeats differ, so many come before the other failures.
const MIXED_FIRST: usize = 1000;

#[derive(Default)]
pub(super) struct Listing {
    /// By task, cell and repeat.
    pub(super) trials: Vec<Listed>,
    /// Most trials share theirs with many others.
    pub(super) results: IndexSet<TrialResult>,
    /// By the names that the results have.
    pub(super) meanings: BTreeMap<String, &'static str>,
}

pub(super) struct Listed {
    pub(super) id: String,
    pub(super) position: Position,
    pub(super) row: usize,
    pub(super) cell: usize,
    pub(super) task: usize,
    pub(super) repeat: u32,
    /// An index of [`Listing::results`].
    pub(super) result: usize,
}

/// How a trial came out.
#[derive(PartialEq, Eq, Hash, Serialize)]
pub(super) struct TrialResult {
    status: Status,
    /// Those that apply.
    verdicts: BTreeMap<Metric, Verdict>,
    causes: BTreeSet<String>,
    /// Those that it has wrong.
    fields: Vec<String>,
}

/// How much a reader needs a trial's details, from most to least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    FailedExample,
    OfMixedTask,
    FailureOrExample,
    PlainSuccess,
}

impl Listing {
    pub(super) fn read(report: &Report, run: &RunFile) -> Result<Self, Error> {
        let mut listing = Self::default();
        run.each_outcome(report.scoring.id, |outcome| {
            if listing.trials.len() < MAX_LISTED {
                listing.add(report, outcome);
            }
            Ok::<_, Error>(())
        })?;
        let in_order = |trial: &Listed| (trial.task, trial.cell, trial.repeat);
        listing.trials.sort_unstable_by_key(in_order);
        Ok(listing)
    }

    /// The indexes of the finished trials. Those that most need their details come first.
    pub(super) fn by_need(&self) -> Vec<usize> {
        let mut seen = HashMap::new();
        let mut of_mixed_tasks = 0;
        let mut needs = Vec::new();
        let mut indexes = 0..;
        for repeats in self
            .trials
            .chunk_by(|a, b| (a.task, a.cell) == (b.task, b.cell))
        {
            let is_mixed = of_mixed_tasks < MIXED_FIRST && self.differ(repeats);
            if is_mixed {
                of_mixed_tasks += repeats.len();
            }
            for (trial, index) in repeats.iter().zip(&mut indexes) {
                let result = &self.results[trial.result];
                if result.status != Status::Pending {
                    let is_example = count_causes(trial.row, result, &mut seen);
                    needs.push((need(result, is_example, is_mixed), index));
                }
            }
        }
        needs.sort_unstable();
        needs.into_iter().map(|(_, index)| index).collect()
    }

    fn add(&mut self, report: &Report, outcome: Outcome) {
        let mut causes = BTreeSet::new();
        for finding in &outcome.findings {
            let name = FindingKind::of(finding).name();
            self.meanings.insert(name.clone(), meaning(finding.cause));
            causes.insert(name);
        }
        let verdict_of = |metric: Metric| (metric, metric.verdict(&outcome, &report.experiment));
        let verdicts = Metric::results().map(verdict_of);
        let wrong = outcome
            .fields
            .iter()
            .filter(|(_, count)| count.right < count.judged);
        let (result, _) = self.results.insert_full(TrialResult {
            status: outcome.status,
            verdicts: verdicts
                .filter(|(_, one)| *one != Verdict::NotApplicable)
                .collect(),
            causes,
            fields: wrong
                .map(|(field, _)| field_name(field).to_owned())
                .collect(),
        });
        self.trials.push(Listed {
            row: report.row_of(outcome.cell, outcome.task),
            id: outcome.id,
            position: outcome.position,
            cell: outcome.cell,
            task: outcome.task,
            repeat: outcome.repeat,
            result,
        });
    }

    fn differ(&self, repeats: &[Listed]) -> bool {
        let results = repeats.iter().map(|trial| &self.results[trial.result]);
        let mut finished = results.filter(|result| result.status != Status::Pending);
        let first = finished.next().map(TrialResult::is_success);
        finished.any(|other| Some(other.is_success()) != first)
    }
}

impl TrialResult {
    fn is_success(&self) -> bool {
        self.verdicts.get(&Metric::Success) == Some(&Verdict::Pass)
    }
}

/// Returns whether the trial is among the first in its row for any of its causes.
fn count_causes<'a>(
    row: usize,
    result: &'a TrialResult,
    seen: &mut HashMap<(usize, &'a str), usize>,
) -> bool {
    let mut is_example = false;
    for cause in &result.causes {
        let trials = seen.entry((row, cause)).or_default();
        is_example |= *trials < EXAMPLES;
        *trials += 1;
    }
    is_example
}

fn need(result: &TrialResult, is_example: bool, is_mixed: bool) -> Need {
    let has_failed = !result.is_success();
    if has_failed && is_example {
        Need::FailedExample
    } else if is_mixed {
        Need::OfMixedTask
    } else if has_failed || is_example {
        Need::FailureOrExample
    } else {
        Need::PlainSuccess
    }
}
