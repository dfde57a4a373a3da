//! The 95% interval of a rate, which knows that repeats of a task are not new tasks.

use std::collections::BTreeMap;

use serde::Serialize;

use super::student::{self, Z};

/// One task's trials in one row of a table.
#[derive(Clone, Copy, Debug)]
pub struct Counted {
    /// The family or tag that the task belongs to, where the suite clusters by one.
    pub cluster: Option<u32>,
    pub passed: u32,
    pub n: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub interval: Interval,
    /// How many clusters the interval rests on.
    pub clusters: usize,
}

/// The trials of one task, of one cluster of tasks, or of all.
#[derive(Clone, Copy, Default)]
pub(super) struct Sum {
    passed: f64,
    n: f64,
}

/// The rate over all the tasks' trials; `None` without trials.
pub fn estimate(tasks: &[Counted]) -> Option<Estimate> {
    let by_task: Vec<Sum> = with_trials(tasks).map(Sum::of_task).collect();
    if by_task.is_empty() {
        return None;
    }
    let total = Sum::of_all(&by_task);
    let by_cluster = sums_by_cluster(tasks);

    let mut clusters = by_task.len();
    // With one task, the interval describes that task alone, and its repeats are all there is.
    let mut size = total.n;
    if by_task.len() > 1 {
        size = effective_size(&by_task);
    }
    if by_cluster.len() > 1 {
        clusters = by_cluster.len();
        size = size.min(effective_size(&by_cluster));
    }
    Some(Estimate {
        interval: wilson(total.rate(), size),
        clusters,
    })
}

/// Wilson's interval for a rate among `size` independent trials.
pub(crate) fn wilson(rate: f64, size: f64) -> Interval {
    let weight = Z * Z / size;
    let centre = (rate + weight / 2.0) / (1.0 + weight);
    let variance = rate * (1.0 - rate) / size + weight / (4.0 * size);
    let half_width = Z * variance.sqrt() / (1.0 + weight);
    let mut interval = Interval {
        rate,
        low: (centre - half_width).max(0.0),
        high: (centre + half_width).min(1.0),
    };
    // Rounding must not leave 0 or 1 just outside its own interval.
    if rate == 0.0 {
        interval.low = 0.0;
    }
    if rate == 1.0 {
        interval.high = 1.0;
    }
    interval
}

/// One sum for each cluster that has trials.
pub(super) fn sums_by_cluster(tasks: &[Counted]) -> Vec<Sum> {
    let mut sums = BTreeMap::<u32, Sum>::new();
    for task in with_trials(tasks) {
        if let Some(cluster) = task.cluster {
            sums.entry(cluster).or_default().add(Sum::of_task(task));
        }
    }
    sums.into_values().collect()
}

fn with_trials(tasks: &[Counted]) -> impl Iterator<Item = &Counted> {
    tasks.iter().filter(|task| task.n > 0)
}

/// How many independent trials would tell as much, with Korn and Graubard's correction for few
/// clusters.
fn effective_size(clusters: &[Sum]) -> f64 {
    let trials = Sum::of_all(clusters).n;
    let count = clusters.len() as f64;
    let correction = student::quantile(trials - 1.0) / student::quantile(count - 1.0);
    uncorrected_size(clusters) * correction.powi(2)
}

fn uncorrected_size(clusters: &[Sum]) -> f64 {
    let total = Sum::of_all(clusters);
    let rate = total.rate();

    // The size if the trials within each cluster always agreed.
    let squared_sizes: f64 = clusters.iter().map(|cluster| cluster.n * cluster.n).sum();
    let floor = total.n * total.n / squared_sizes;
    if rate == 0.0 || rate == 1.0 {
        return floor;
    }

    let count = clusters.len() as f64;
    let squared_residuals: f64 = clusters
        .iter()
        .map(|cluster| cluster.residual(rate).powi(2))
        .sum();
    let variance = count / (count - 1.0) * squared_residuals / (total.n * total.n);
    (rate * (1.0 - rate) / variance).max(floor).min(total.n)
}

impl Sum {
    pub(super) fn of_task(task: &Counted) -> Self {
        Self {
            passed: task.passed.into(),
            n: task.n.into(),
        }
    }

    fn of_all(parts: &[Self]) -> Self {
        let mut total = Self::default();
        for part in parts {
            total.add(*part);
        }
        total
    }

    fn add(&mut self, other: Self) {
        self.passed += other.passed;
        self.n += other.n;
    }

    fn rate(self) -> f64 {
        self.passed / self.n
    }

    /// How many more trials passed than `rate` predicts.
    pub(super) fn residual(self, rate: f64) -> f64 {
        self.passed - rate * self.n
    }
}
