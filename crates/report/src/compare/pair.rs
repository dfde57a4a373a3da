//! Two cells, paired by task.

use std::collections::{BTreeMap, HashMap};

use indexmap::{IndexMap, IndexSet};
use repeval_core::Cluster;
use serde::Serialize;

use super::side::FinishedTask;
use super::{Partners, setups};
use crate::Error;
use crate::figures::{Metric, Passes, Share};
use crate::statistics::{Counted, Interval, difference};

#[derive(Serialize)]
pub(super) struct Pair {
    pub(super) base: String,
    pub(super) new: String,
    pub(super) shared_tasks: usize,
    pub(super) only_in_base: usize,
    pub(super) only_in_new: usize,
    /// What differs between the two set-ups.
    #[serde(rename = "differences")]
    pub(super) setup_differences: Vec<String>,
    pub(super) rows: Vec<Difference>,
    /// The worst first.
    pub(super) flipped: Vec<Flip>,
}

/// One metric in one group of tasks.
#[derive(Serialize)]
pub(super) struct Difference {
    pub(super) group: Option<String>,
    pub(super) metric: Metric,
    pub(super) base: Share,
    pub(super) new: Share,
    /// New less base.
    pub(super) diff: Interval,
    /// The interval leaves out zero.
    pub(super) distinguishable: bool,
}

/// A task whose share of successes moved.
#[derive(Serialize)]
pub(super) struct Flip {
    pub(super) family: String,
    pub(super) task: String,
    pub(super) base: Passes,
    pub(super) new: Passes,
}

/// A task that has finished trials on both sides.
pub(super) struct SharedTask<'a> {
    pub(super) base: FinishedTask<'a>,
    pub(super) new: FinishedTask<'a>,
}

/// The same tasks on each side, in the same order.
#[derive(Default)]
struct PairedCounts {
    base: Vec<Counted>,
    new: Vec<Counted>,
}

/// By group, in the suite's order, and then by metric.
type GroupCounts<'a> = IndexMap<Option<&'a str>, BTreeMap<Metric, PairedCounts>>;

impl Pair {
    pub(super) fn of(cells: Partners<'_>) -> Result<Self, Error> {
        let Partners { base, new } = cells;
        let shared = shared_tasks(cells);
        let mut flipped: Vec<Flip> = shared.iter().filter_map(Flip::of).collect();
        flipped.sort_by(|a, b| a.change().total_cmp(&b.change()));
        Ok(Self {
            base: base.title(),
            new: new.title(),
            shared_tasks: shared.len(),
            only_in_base: base.finished_task_count() - shared.len(),
            only_in_new: new.finished_task_count() - shared.len(),
            setup_differences: setups::differences(cells, &shared)?,
            rows: differences(&shared, &base.side.run.experiment.cluster),
            flipped,
        })
    }
}

/// Tasks are matched by family and id, since their indexes may differ between runs.
fn shared_tasks(cells: Partners<'_>) -> Vec<SharedTask<'_>> {
    let mut new_by_name = HashMap::new();
    for new in cells.new.finished_tasks() {
        new_by_name.insert((&new.facets.family, &new.facets.id), new);
    }
    let mut shared = Vec::new();
    for base in cells.base.finished_tasks() {
        if let Some(&new) = new_by_name.get(&(&base.facets.family, &base.facets.id)) {
            shared.push(SharedTask { base, new });
        }
    }
    shared
}

fn differences(tasks: &[SharedTask<'_>], cluster_by: &Cluster) -> Vec<Difference> {
    let mut rows = Vec::new();
    for (group, metrics) in counts_by_group(tasks, cluster_by) {
        for (metric, counts) in metrics {
            let Some(diff) = difference(&counts.new, &counts.base) else {
                continue;
            };
            let diff = diff.interval;
            rows.push(Difference {
                group: group.map(str::to_owned),
                metric,
                base: Share::of(&counts.base),
                new: Share::of(&counts.new),
                diff,
                distinguishable: diff.low > 0.0 || diff.high < 0.0,
            });
        }
    }
    rows
}

/// A task's group and cluster are those that it has on the base side.
fn counts_by_group<'a>(tasks: &[SharedTask<'a>], cluster_by: &Cluster) -> GroupCounts<'a> {
    let mut groups = GroupCounts::new();
    let mut clusters = IndexSet::new();
    for task in tasks {
        let facets = task.base.facets;
        let mut cluster = None;
        if let Some(name) = facets.cluster(cluster_by) {
            let (index, _) = clusters.insert_full(name);
            cluster = Some(index as u32);
        }
        let metrics = groups.entry(facets.group.as_deref()).or_default();
        for (metric, base) in task.base.results {
            if let Some(new) = task.new.results.get(metric) {
                let counts = metrics.entry(*metric).or_default();
                counts.base.push(base.in_cluster(cluster));
                counts.new.push(new.in_cluster(cluster));
            }
        }
    }
    groups
}

impl Flip {
    /// `None` where the task succeeds as often on both sides.
    fn of(task: &SharedTask<'_>) -> Option<Self> {
        let base = *task.base.results.get(&Metric::Success)?;
        let new = *task.new.results.get(&Metric::Success)?;
        if base.has_same_rate(new) {
            return None;
        }
        Some(Self {
            family: task.base.facets.family.clone(),
            task: task.base.facets.id.clone(),
            base,
            new,
        })
    }

    pub(super) fn change(&self) -> f64 {
        self.new.rate() - self.base.rate()
    }
}
