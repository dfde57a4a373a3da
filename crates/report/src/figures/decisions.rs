//! Which decisions were stated, against those that were expected.

use std::collections::BTreeMap;

use repeval_storage::Outcome;
use serde::Serialize;

use super::breakdown::Breakdown;

/// The trials that stated one decision where one was expected.
#[derive(Serialize)]
pub(crate) struct Decided {
    pub(crate) expected: String,
    pub(crate) stated: Option<String>,
    pub(crate) trials: u64,
}

#[derive(Default)]
pub(super) struct DecisionsTally {
    trials: BTreeMap<Decisions, u64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Decisions {
    /// As the breakdown numbers it, so that decisions sort in the suite's order.
    expected: u32,
    stated: Option<String>,
}

impl DecisionsTally {
    pub(super) fn add(&mut self, outcome: &Outcome, breakdown: &Breakdown) {
        let Some(expected) = breakdown.expected_decision(outcome.task) else {
            return;
        };
        let decisions = Decisions {
            expected,
            stated: outcome.stated_decision.clone(),
        };
        *self.trials.entry(decisions).or_default() += 1;
    }

    /// Those with the same expected decision stand together.
    pub(super) fn into_counts(self, breakdown: &Breakdown) -> Vec<Decided> {
        self.trials
            .into_iter()
            .map(|(decisions, trials)| Decided {
                expected: breakdown.decision_name(decisions.expected).to_owned(),
                stated: decisions.stated,
                trials,
            })
            .collect()
    }
}
