//! The page's list of trials: a few bytes for each, and an order in which they get their details.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexSet;
use repeval_core::{Status, Verdict};
use repeval_storage::{Outcome, Position, RunFile};
use serde_json::value::{RawValue, to_raw_value};

use crate::figures::{FindingKind, Metric};
use crate::{Error, Report};

/// This keeps the page quick to open.
pub(super) const MAX_LISTED: usize = 200_000;
/// Of each cause in each row, so many trials get their details before any other does.
const EXAMPLES: usize = 5;

#[derive(Default)]
pub(super) struct Listing {
    /// As JSON text: trees of values would take ten times the memory.
    pub(super) trials: Vec<Box<RawValue>>,
    /// Those that most need their details come first.
    pub(super) finished: Vec<Finished>,
    /// The indexes of the listed trials' tasks.
    pub(super) tasks: BTreeSet<usize>,
    /// The names that trials refer to by index.
    pub(super) causes: IndexSet<String>,
    trials_seen: HashMap<CauseInRow, usize>,
}

/// A listed trial that has a conversation to show.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Finished {
    need: Need,
    /// In [`Listing::trials`].
    pub(super) index: usize,
    pub(super) position: Position,
}

/// How much a reader needs a trial's details, from most to least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    FailedExample,
    FailureOrExample,
    PlainSuccess,
}

#[derive(PartialEq, Eq, Hash)]
struct CauseInRow {
    row: usize,
    cause: usize,
}

impl Listing {
    pub(super) fn read(report: &Report, run: &RunFile) -> Result<Self, Error> {
        let mut listing = Self::default();
        run.each_outcome(report.scoring.id, |outcome| {
            if listing.trials.len() < MAX_LISTED {
                listing.add(report, &outcome);
            }
            Ok::<_, Error>(())
        })?;
        listing.finished.sort_unstable();
        Ok(listing)
    }

    fn add(&mut self, report: &Report, outcome: &Outcome) {
        let row = report.row_of(outcome.cell, outcome.task);
        let causes = self.index_causes(outcome);
        let is_example = self.count_causes(row, &causes);
        if outcome.status != Status::Pending {
            self.finished.push(Finished {
                need: need(outcome, is_example),
                index: self.trials.len(),
                position: outcome.position,
            });
        }
        self.tasks.insert(outcome.task);

        let verdicts: String = Metric::results()
            .map(|metric| letter(metric.verdict(outcome, &report.experiment), outcome.status))
            .collect();
        // An array, since keys would double the page's size. `script.js` names its items.
        let trial = (
            &outcome.id,
            row,
            outcome.cell,
            outcome.task,
            outcome.repeat,
            verdicts,
            causes,
        );
        let trial = to_raw_value(&trial).expect("texts and whole numbers are always JSON");
        self.trials.push(trial);
    }

    fn index_causes(&mut self, outcome: &Outcome) -> BTreeSet<usize> {
        let mut indexes = BTreeSet::new();
        for finding in &outcome.findings {
            let (index, _) = self.causes.insert_full(FindingKind::of(finding).name());
            indexes.insert(index);
        }
        indexes
    }

    /// Returns whether the trial is among the first in its row for any of its causes.
    fn count_causes(&mut self, row: usize, causes: &BTreeSet<usize>) -> bool {
        let mut is_example = false;
        for &cause in causes {
            let seen = self
                .trials_seen
                .entry(CauseInRow { row, cause })
                .or_default();
            is_example |= *seen < EXAMPLES;
            *seen += 1;
        }
        is_example
    }
}

fn need(outcome: &Outcome, is_example: bool) -> Need {
    let has_failed = !outcome.verdicts.success();
    if has_failed && is_example {
        Need::FailedExample
    } else if has_failed || is_example {
        Need::FailureOrExample
    } else {
        Need::PlainSuccess
    }
}

/// A key of `VERDICTS` in `script.js`, or a dash where the metric does not apply.
fn letter(verdict: Verdict, status: Status) -> char {
    match (verdict, status) {
        (Verdict::NotApplicable, _) => '-',
        (_, Status::Pending) => 'w',
        (Verdict::Pass, _) => 'p',
        (Verdict::Fail, _) => 'f',
        (Verdict::Unscored, _) => 'u',
    }
}
