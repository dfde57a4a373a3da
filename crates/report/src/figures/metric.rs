//! What a rate can be of, and how a trial counts in each.

use std::ops::{Index, IndexMut};

use repeval_core::{Experiment, Verdict, Verdicts, Word, word};
use repeval_storage::Outcome;

word! {
    pub enum Metric {
        Success,
        SuccessRepaired,
        Structure,
        Semantics,
        Decision,
        Protocol,
        Judge,
    }
}

const METRIC_COUNT: usize = <Metric as strum::VariantArray>::VARIANTS.len();

/// A value for each metric.
#[derive(Default)]
pub(super) struct ByMetric<T>([T; METRIC_COUNT]);

impl Metric {
    /// All but the judge's own verdict, which is never shown without the judge's standing.
    pub(crate) fn results() -> impl Iterator<Item = Self> {
        Self::all().filter(|metric| *metric != Self::Judge)
    }

    pub(crate) fn verdict(self, outcome: &Outcome, experiment: &Experiment) -> Verdict {
        let verdicts = &outcome.verdicts;
        match self {
            Self::Success if verdicts.success() => Verdict::Pass,
            Self::Success => without_success(verdicts),
            Self::SuccessRepaired => after_repair(outcome, experiment),
            Self::Structure => verdicts.structure,
            Self::Semantics => verdicts.semantics,
            Self::Decision => verdicts.decision,
            Self::Protocol => verdicts.protocol,
            Self::Judge => outcome.judged,
        }
    }
}

fn after_repair(outcome: &Outcome, experiment: &Experiment) -> Verdict {
    if experiment.condition_of(outcome.cell).repairs == 0 {
        Verdict::NotApplicable
    } else if outcome.success_repaired == Some(true) {
        Verdict::Pass
    } else {
        without_success(&outcome.verdicts)
    }
}

/// A trial that did not succeed has failed only if one of its verdicts says so.
fn without_success(verdicts: &Verdicts) -> Verdict {
    if verdicts.each().any(|verdict| verdict == Verdict::Fail) {
        Verdict::Fail
    } else {
        Verdict::Unscored
    }
}

impl<T> Index<Metric> for ByMetric<T> {
    type Output = T;

    fn index(&self, metric: Metric) -> &T {
        &self.0[metric as usize]
    }
}

impl<T> IndexMut<Metric> for ByMetric<T> {
    fn index_mut(&mut self, metric: Metric) -> &mut T {
        &mut self.0[metric as usize]
    }
}
