//! What every method starts from: each task's count, and their sums by cluster.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use repeval_core::Cluster;

/// With fewer clusters, the coverage of the intervals has not been measured.
pub const FEW_CLUSTERS: usize = 8;

/// One task's part in a figure, summed over its trials: passes of trials, the sum of scores of
/// trials, or right values of wanted ones.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counted {
    /// The family or tag that the task belongs to, where the suite clusters by one.
    pub cluster: Option<u32>,
    pub passed: f64,
    pub n: f64,
}

/// What an interval takes to be independent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    /// There is only one task, and the interval describes that task alone.
    Trial,
    Task,
    /// A family or a tag's value, as the suite says.
    Cluster,
}

/// The counts of one task, of one cluster of tasks, or of all.
#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    pub(super) passed: f64,
    pub(super) n: f64,
}

impl Unit {
    /// `trial`, `task`, `family` or `tags.NAME`.
    pub fn name(self, cluster: &Cluster) -> String {
        match self {
            Self::Trial => "trial".to_owned(),
            Self::Task => "task".to_owned(),
            Self::Cluster => cluster.to_string(),
        }
    }
}

/// Adds up the items of each cluster.
pub(super) fn by_cluster<T: AddAssign + Default>(
    items: impl Iterator<Item = (Option<u32>, T)>,
) -> Vec<T> {
    let mut sums = BTreeMap::<Option<u32>, T>::new();
    for (cluster, item) in items {
        *sums.entry(cluster).or_default() += item;
    }
    sums.into_values().collect()
}

impl Sum {
    pub(super) fn of_task(task: &Counted) -> Self {
        Self {
            passed: task.passed,
            n: task.n,
        }
    }

    pub(super) fn of_all(tasks: &[Counted]) -> Self {
        let mut total = Self::default();
        for task in tasks {
            total += Self::of_task(task);
        }
        total
    }

    pub(super) fn rate(self) -> f64 {
        self.passed / self.n
    }

    /// Its share of the whole.
    pub(super) fn weight_in(self, total: Self) -> f64 {
        self.n / total.n
    }

    /// How far it pulls the rate of the whole.
    pub(super) fn pull_on(self, total: Self) -> f64 {
        (self.passed - total.rate() * self.n) / total.n
    }
}

impl AddAssign for Sum {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.n += other.n;
    }
}

/// How the clusters of one level, tasks or families, scatter.
#[derive(Clone, Copy, Default)]
pub(super) struct Spread {
    /// Of the figure over all clusters.
    pub(super) variance: f64,
    pub(super) clusters: usize,
    squared_weights: f64,
}

impl Spread {
    pub(super) fn add(&mut self, pull: f64, weight: f64) {
        // A heavy cluster draws the figure toward itself, which hides some of its pull.
        self.variance += pull * pull / (1.0 - weight);
        self.squared_weights += weight * weight;
        self.clusters += 1;
    }

    /// Kish's: as many clusters of one size would tell as much.
    pub(super) fn effective_clusters(self) -> f64 {
        1.0 / self.squared_weights
    }
}
