//! How many requests the provider accepted, and what it said of the others.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use repeval_core::Cause;
use repeval_storage::Outcome;
use serde::Serialize;

use super::breakdown::Breakdown;
use super::messages::{MAX_DISTINCT_MESSAGES, evened_out};
use super::rates::RatesTally;
use super::share::{Passes, Share, TaskPasses};

/// The trials that were rejected with one message.
#[derive(Serialize)]
pub(crate) struct Rejection {
    /// With `#` for each id and number.
    pub(crate) message: String,
    pub(crate) trials: u64,
    /// The id of the first such trial.
    pub(crate) example: String,
}

#[derive(Default)]
pub(super) struct AcceptanceTally {
    rejected_by_task: BTreeMap<u32, u32>,
    by_message: BTreeMap<String, Rejection>,
}

impl AcceptanceTally {
    pub(super) fn add(&mut self, outcome: &Outcome) {
        let mut findings = outcome.findings.iter();
        let Some(finding) = findings.find(|one| one.cause == Cause::RequestRejected) else {
            return;
        };
        *self
            .rejected_by_task
            .entry(outcome.task as u32)
            .or_default() += 1;

        let message = evened_out(&finding.message);
        if let Some(known) = self.by_message.get_mut(&message) {
            known.trials += 1;
        } else if self.by_message.len() < MAX_DISTINCT_MESSAGES {
            let rejection = Rejection {
                message: message.clone(),
                trials: 1,
                example: outcome.id.clone(),
            };
            self.by_message.insert(message, rejection);
        }
    }

    /// Among the trials that got a reply or a rejection. An outage says nothing of a request.
    pub(super) fn accepted(&self, rates: &RatesTally, breakdown: &Breakdown) -> Share {
        let rejected = self.rejected_by_task.iter().map(|(&task, &n)| TaskPasses {
            task,
            passes: Passes { passed: 0, n },
        });
        breakdown.share(rates.replies().chain(rejected))
    }

    /// The commonest first.
    pub(super) fn into_rejections(self) -> Vec<Rejection> {
        let mut rejections: Vec<_> = self.by_message.into_values().collect();
        rejections.sort_by_key(|rejection| Reverse(rejection.trials));
        rejections
    }
}
