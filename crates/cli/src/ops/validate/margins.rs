//! The smallest loss that `compare --no-worse` could rule out with a suite's tasks.

use std::collections::BTreeMap;

use repeval_core::Cluster;
use repeval_report::statistics::{Counted, difference};
use repeval_storage::TaskFacets;

/// The tasks of one row of a comparison, as two runs that agree on every trial would count them.
#[derive(Default)]
pub(super) struct Agreeing {
    cluster_numbers: BTreeMap<String, u32>,
    tasks: Vec<Counted>,
}

impl Agreeing {
    pub(super) fn add(&mut self, task: &TaskFacets, by: &Cluster) {
        let next = self.cluster_numbers.len() as u32;
        let name = task.cluster(by).map(str::to_owned);
        let cluster = name.map(|name| *self.cluster_numbers.entry(name).or_insert(next));
        self.tasks.push(Counted {
            cluster,
            passed: 1.0,
            n: 1.0,
        });
    }

    /// From 0 to 1. It comes from the very interval that `compare` would compute, and so allows for
    /// clusters of unequal size.
    pub(super) fn least_margin(&self) -> f64 {
        difference(&self.tasks, &self.tasks).map_or(1.0, |found| -found.interval.low)
    }
}
