//! How many trials had each cause of failure, and where in the output.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use repeval_core::{Cause, Finding, Layer};
use repeval_storage::Outcome;
use serde::Serialize;

use super::Metric;
use super::breakdown::Breakdown;
use super::failures::has_content_in_doubt;
use super::rates::RatesTally;
use super::share::{Passes, Share, TaskPasses};

/// One kind of finding, at one place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct FindingKind {
    pub(crate) layer: Option<Layer>,
    pub(crate) cause: Cause,
    rule: Option<String>,
    pub(crate) tolerated: bool,
    pub(crate) path: String,
}

/// The trials that have one kind of finding, wherever in the output.
#[derive(Serialize)]
pub(crate) struct CauseCount {
    #[serde(flatten)]
    pub(crate) kind: FindingKind,
    pub(crate) trials: u64,
    /// The id of the first such trial.
    pub(crate) example: String,
    /// What the example's finding says.
    pub(crate) message: String,
    /// A diagnostic. `None` where no trial fails for this cause alone.
    pub(crate) success_if_tolerated: Option<Share>,
    /// The trials that would pass then, though nothing shows that their content is right.
    pub(crate) unchecked_if_tolerated: u64,
}

/// The trials that have one kind of finding at one place.
#[derive(Serialize)]
pub(crate) struct PathCount {
    #[serde(flatten)]
    pub(crate) kind: FindingKind,
    pub(crate) trials: u64,
}

#[derive(Default)]
pub(super) struct CausesTally {
    by_path: BTreeMap<FindingKind, u64>,
    /// The keys have no path.
    anywhere: BTreeMap<FindingKind, CauseTally>,
}

struct CauseTally {
    trials: u64,
    example: String,
    message: String,
    /// By task, the trials that fail for this cause alone.
    sole_cause: BTreeMap<u32, u32>,
    /// How many of those have their content in doubt.
    unchecked: u64,
}

impl FindingKind {
    pub(crate) fn of(finding: &Finding) -> Self {
        Self {
            layer: finding.layer,
            cause: finding.cause,
            rule: finding.rule.clone(),
            tolerated: finding.tolerated,
            path: finding.path.clone(),
        }
    }

    /// The same without its path.
    pub(crate) fn anywhere(&self) -> Self {
        Self {
            path: String::new(),
            rule: self.rule.clone(),
            ..*self
        }
    }

    /// `wrong_value`, `rule totals`, `code_fence (tolerated)`.
    pub(crate) fn name(&self) -> String {
        let mut name = self.cause.to_string();
        if let Some(rule) = &self.rule {
            name.push(' ');
            name += rule;
        }
        if self.tolerated {
            name += match self.cause {
                Cause::Judge => " (not counted)",
                _ => " (tolerated)",
            };
        }
        name
    }

    fn has_cause_of(&self, finding: &Finding) -> bool {
        self.cause == finding.cause && self.rule == finding.rule
    }

    /// Whether the trial would be a success without the findings of this cause.
    fn is_sole_cause_in(&self, outcome: &Outcome) -> bool {
        let is_excused = |finding: &Finding| self.has_cause_of(finding);
        !self.tolerated
            && outcome
                .verdicts
                .success_but_for(&outcome.findings, is_excused)
    }
}

impl CausesTally {
    /// A trial counts once for each kind, however many such findings it has.
    pub(super) fn add(&mut self, outcome: &Outcome) {
        let kinds: BTreeSet<_> = outcome.findings.iter().map(FindingKind::of).collect();
        let causes: BTreeSet<_> = kinds.iter().map(FindingKind::anywhere).collect();
        for kind in kinds {
            *self.by_path.entry(kind).or_default() += 1;
        }
        for cause in causes {
            let is_sole_cause = cause.is_sole_cause_in(outcome);
            let tally = self
                .anywhere
                .entry(cause)
                .or_insert_with_key(|cause| CauseTally::with_example(cause, outcome));
            tally.trials += 1;
            if is_sole_cause {
                *tally.sole_cause.entry(outcome.task as u32).or_default() += 1;
                tally.unchecked += u64::from(has_content_in_doubt(outcome));
            }
        }
    }

    /// The commonest first.
    pub(super) fn causes(&self, rates: &RatesTally, breakdown: &Breakdown) -> Vec<CauseCount> {
        let mut causes = Vec::new();
        for (kind, tally) in &self.anywhere {
            causes.push(CauseCount {
                kind: kind.clone(),
                trials: tally.trials,
                example: tally.example.clone(),
                message: tally.message.clone(),
                success_if_tolerated: tally.success_if_tolerated(rates, breakdown),
                unchecked_if_tolerated: tally.unchecked,
            });
        }
        causes.sort_by_key(|cause| Reverse(cause.trials));
        causes
    }

    pub(super) fn into_path_counts(self) -> Vec<PathCount> {
        self.by_path
            .into_iter()
            .map(|(kind, trials)| PathCount { kind, trials })
            .collect()
    }
}

impl CauseTally {
    fn with_example(cause: &FindingKind, outcome: &Outcome) -> Self {
        let message = outcome
            .findings
            .iter()
            .find(|finding| cause.has_cause_of(finding))
            .map(|finding| finding.message.clone());
        Self {
            trials: 0,
            example: outcome.id.clone(),
            message: message.unwrap_or_default(),
            sole_cause: BTreeMap::new(),
            unchecked: 0,
        }
    }

    fn success_if_tolerated(&self, rates: &RatesTally, breakdown: &Breakdown) -> Option<Share> {
        if self.sole_cause.is_empty() {
            return None;
        }
        // These trials are in n already, as failures.
        let gained = self.sole_cause.iter().map(|(&task, &passed)| TaskPasses {
            task,
            passes: Passes { passed, n: 0 },
        });
        Some(breakdown.share(rates.passes(Metric::Success).chain(gained)))
    }
}
