//! How often each labelled field was right.

use std::collections::BTreeMap;

use repeval_storage::Outcome;

use super::breakdown::Breakdown;
use super::share::{Passes, Share, TaskPasses};

#[derive(Default)]
pub(super) struct FieldsTally {
    /// By field, and then by task.
    fields: BTreeMap<String, BTreeMap<u32, Passes>>,
}

impl FieldsTally {
    pub(super) fn add(&mut self, outcome: &Outcome) {
        for (field, count) in &outcome.fields {
            let tasks = self.fields.entry(field.clone()).or_default();
            *tasks.entry(outcome.task as u32).or_default() += Passes {
                passed: count.right,
                n: count.judged,
            };
        }
    }

    pub(super) fn into_shares(self, breakdown: &Breakdown) -> BTreeMap<String, Share> {
        let mut shares = BTreeMap::new();
        for (field, tasks) in self.fields {
            let counts = tasks
                .into_iter()
                .map(|(task, passes)| TaskPasses { task, passes });
            shares.insert(field, breakdown.share(counts));
        }
        shares
    }
}
