//! What is counted, and a count with its interval.

use repeval_core::{Layer, Verdict, Word, word};
use repeval_storage::Outcome;
use serde::Serialize;

use crate::document::Cell;
use crate::statistics::{Counted, Interval, interval};

word! {
    pub(crate) enum Metric { Success, SuccessRepaired, Structure, Semantics, Decision, Protocol, Judge }
}

impl Metric {
    /// All but the judge's own verdict, which is never shown without the judge's standing.
    pub(crate) fn results() -> impl Iterator<Item = Self> {
        Self::all().filter(|metric| *metric != Self::Judge)
    }
    /// `has_repairs` is whether the trial's condition has.
    pub(crate) fn verdict(self, outcome: &Outcome, has_repairs: bool) -> Verdict {
        let verdicts = &outcome.verdicts;
        let overall = |success: bool| match success {
            true => Verdict::Pass,
            false if Layer::all().any(|layer| verdicts.of(layer) == Verdict::Fail) => Verdict::Fail,
            false => Verdict::Unscored,
        };
        match self {
            Self::Success => overall(verdicts.success()),
            Self::SuccessRepaired if has_repairs => overall(outcome.success_repaired == Some(true)),
            Self::SuccessRepaired => Verdict::NotApplicable,
            Self::Structure => verdicts.structure,
            Self::Semantics => verdicts.semantics,
            Self::Decision => verdicts.decision,
            Self::Protocol => verdicts.protocol,
            Self::Judge => outcome.judged,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Share {
    pub(crate) passed: u64,
    pub(crate) n: u64,
    #[serde(flatten)]
    pub(crate) interval: Option<Interval>,
    pub(crate) clusters: usize,
}

/// A metric in one row. Its n is every finished trial that the metric applies to, errors included.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Rate {
    #[serde(flatten)]
    pub(crate) share: Share,
    pub(crate) errors: u64,
    /// Errors included.
    pub(crate) unscored: u64,
    pub(crate) pending: u64,
    /// The index of the task with the lowest rate, and its `[passed, n]`.
    #[serde(skip)]
    pub(crate) worst_task: Option<(u32, [u32; 2])>,
}

impl Share {
    pub(crate) fn of(tasks: &[Counted]) -> Self {
        let (interval, clusters) = interval(tasks).unzip();
        Self {
            passed: tasks.iter().map(|task| u64::from(task.passed)).sum(),
            n: tasks.iter().map(|task| u64::from(task.n)).sum(),
            interval,
            clusters: clusters.unwrap_or(0),
        }
    }

    pub(crate) fn cell(&self) -> Cell {
        Cell::rate(self.passed, self.n, self.interval)
    }

    pub(crate) fn rate(&self) -> f64 {
        self.interval.map_or(0.0, |interval| interval.rate)
    }
}
