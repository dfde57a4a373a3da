//! The 95% interval of a rate or a mean, which knows that repeats of a task are not new tasks.

use serde::Serialize;

use super::counted::{Counted, Spread, Sum, Unit, by_cluster};
use super::student::{self, Z};

/// A small sample often misses the rare task that fails outright, so the variance allows for so
/// many unseen ones. These constants were chosen by simulation.
const UNSEEN_TASKS: f64 = 1.0;
const UNSEEN_CLUSTERS: f64 = 0.05;
/// Each end moves outward by this part of a trial, since counts come in steps.
const CONTINUITY: f64 = 0.4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    pub rate: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub interval: Interval,
    /// How many tasks the interval rests on, or clusters where those are the unit.
    pub clusters: usize,
    pub unit: Unit,
}

/// What a trial can add to `passed`.
#[derive(Clone, Copy)]
enum Scores {
    PassOrFail,
    /// Anything from 0 to 1, so that a trial can tell more than a pass or a fail does.
    Graded,
}

/// A rate, a precision or a recall. `None` where there is nothing to count.
pub fn estimate(tasks: &[Counted]) -> Option<Estimate> {
    estimate_of(tasks, Scores::PassOrFail)
}

/// The mean of scores from 0 to 1.
pub fn estimate_mean(tasks: &[Counted]) -> Option<Estimate> {
    estimate_of(tasks, Scores::Graded)
}

/// Each task has twice its right values in `passed`, and its wanted and given ones in `n`.
pub fn estimate_f1(tasks: &[Counted]) -> Option<Estimate> {
    // F1 counts a right value twice. Jaccard's index is a plain rate, and F1 grows with it.
    let as_jaccard = |task: &Counted| Counted {
        cluster: task.cluster,
        passed: task.passed / 2.0,
        n: task.n - task.passed / 2.0,
    };
    let to_f1 = |jaccard: f64| 2.0 * jaccard / (1.0 + jaccard);

    let overlaps: Vec<Counted> = tasks.iter().map(as_jaccard).collect();
    let jaccard = estimate(&overlaps)?;
    let interval = Interval {
        rate: Sum::of_all(tasks).rate(),
        low: to_f1(jaccard.interval.low),
        high: to_f1(jaccard.interval.high),
    };
    Some(Estimate {
        interval,
        ..jaccard
    })
}

/// What [`estimate`] gives for `n` tasks of one trial each.
pub(crate) fn of_independent(rate: f64, n: f64) -> Interval {
    wilson(rate, n)
}

fn estimate_of(tasks: &[Counted], scores: Scores) -> Option<Estimate> {
    let counted = || tasks.iter().filter(|task| task.n > 0.0);
    let total = Sum::of_all(tasks);
    let by_task = spread(counted().map(Sum::of_task), total);
    if by_task.clusters == 0 {
        return None;
    }
    if by_task.clusters == 1 {
        return Some(Estimate {
            interval: wilson(total.rate(), total.n),
            clusters: 1,
            unit: Unit::Trial,
        });
    }

    let size_by_task = effective_size(by_task, UNSEEN_TASKS, total, scores);
    let sums = by_cluster(counted().map(|task| (task.cluster, Sum::of_task(task))));
    if sums.len() == 1 {
        return Some(Estimate {
            interval: wilson(total.rate(), size_by_task),
            clusters: by_task.clusters,
            unit: Unit::Task,
        });
    }
    let clusters = spread(sums.into_iter(), total);
    let size_by_cluster = effective_size(clusters, UNSEEN_CLUSTERS, total, scores);
    Some(Estimate {
        interval: wilson(total.rate(), size_by_task.min(size_by_cluster)),
        clusters: clusters.clusters,
        unit: Unit::Cluster,
    })
}

fn spread(clusters: impl Iterator<Item = Sum>, total: Sum) -> Spread {
    let mut spread = Spread::default();
    for cluster in clusters {
        spread.add(cluster.pull_on(total), cluster.weight_in(total));
    }
    spread
}

/// How many independent trials would tell as much. It is never fewer than the clusters.
fn effective_size(spread: Spread, unseen: f64, total: Sum, scores: Scores) -> f64 {
    let rate = total.rate();
    let clusters = spread.effective_clusters();
    let variance_of_a_trial = rate * (1.0 - rate) + unseen / clusters;
    let variance_of_the_rate = spread.variance + unseen / (clusters * clusters);

    let size = variance_of_a_trial / variance_of_the_rate;
    let capped = match scores {
        Scores::PassOrFail => size.min(total.n),
        Scores::Graded => size,
    };
    clusters.max(capped / student::widening(spread.clusters))
}

/// Wilson's interval for a rate among `size` independent trials, with a continuity term.
fn wilson(rate: f64, size: f64) -> Interval {
    let step = CONTINUITY / size;
    let mut interval = Interval {
        rate,
        low: 0.0,
        high: 1.0,
    };
    if rate - step > 0.0 {
        interval.low = wilson_end(rate - step, size, -Z);
    }
    if rate + step < 1.0 {
        interval.high = wilson_end(rate + step, size, Z);
    }
    interval
}

fn wilson_end(rate: f64, size: f64, quantile: f64) -> f64 {
    let weight = Z * Z / size;
    let deviation = ((rate * (1.0 - rate) + weight / 4.0) / size).sqrt();
    (rate + weight / 2.0 + quantile * deviation) / (1.0 + weight)
}
