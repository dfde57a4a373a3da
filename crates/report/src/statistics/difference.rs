//! The 95% interval and the p-value of a difference between two figures on the same tasks.

use std::f64::consts::SQRT_2;
use std::ops::AddAssign;

use statrs::function::erf::erfc;

use super::counted::{Counted, Spread, Sum, Unit, by_cluster};
use super::interval::Interval;
use super::student::{self, Z};

/// The variance allows for so many unseen flips, half of them each way. These constants were chosen
/// by simulation.
const UNSEEN_FLIPS_OF_TASKS: f64 = 2.0;
const UNSEEN_FLIPS_OF_CLUSTERS: f64 = 0.5;

/// New less base.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    pub interval: Interval,
    /// Two-sided, and not adjusted for other comparisons.
    pub p: f64,
    /// How many tasks the interval rests on, or clusters where those are the unit.
    pub clusters: usize,
    pub unit: Unit,
}

/// How the tasks, or the clusters, differ in their differences.
#[derive(Clone, Copy)]
pub(super) struct Level {
    pub(super) unit: Unit,
    pub(super) spread: Spread,
    pub(super) unseen_flips: f64,
}

/// One task, one cluster or all, on both sides.
#[derive(Clone, Copy, Default)]
pub(super) struct Paired {
    new: Sum,
    base: Sum,
}

/// Both list the same tasks in the same order. `None` where a side has nothing to count.
pub fn difference(new: &[Counted], base: &[Counted]) -> Option<Difference> {
    let total = Paired::of_all(new, base)?;
    let rate = total.difference();
    let levels = levels(new, base, total);

    // One task has no level, and says nothing of other tasks.
    let variances = levels.iter().map(|level| level.variance(rate));
    let error = variances.reduce(f64::max).unwrap_or(f64::INFINITY).sqrt();
    let coarsest = levels.last();
    Some(Difference {
        interval: Interval {
            rate,
            low: (rate - Z * error).max(-1.0),
            high: (rate + Z * error).min(1.0),
        },
        p: erfc(rate.abs() / error / SQRT_2),
        clusters: coarsest.map_or(1, |level| level.spread.clusters),
        unit: coarsest.map_or(Unit::Task, |level| level.unit),
    })
}

/// With fewer tasks or clusters, even two sides that are the same cannot rule out a loss of
/// `margin`.
pub fn least_clusters(unit: Unit, margin: f64) -> u64 {
    let unseen_flips = match unit {
        Unit::Trial | Unit::Task => UNSEEN_FLIPS_OF_TASKS,
        Unit::Cluster => UNSEEN_FLIPS_OF_CLUSTERS,
    };
    (Z * unseen_flips.sqrt() / margin).ceil() as u64
}

/// By task, and then by cluster if there are several. There is none with fewer than two tasks.
pub(super) fn levels(new: &[Counted], base: &[Counted], total: Paired) -> Vec<Level> {
    let tasks = || {
        let pairs = new.iter().zip(base);
        pairs
            .filter(|(new, base)| new.n + base.n > 0.0)
            .map(|(new, base)| (new.cluster, Paired::of_task(new, base)))
    };
    let by_task = spread(tasks().map(|(_, task)| task), total);
    if by_task.clusters < 2 {
        return Vec::new();
    }
    let mut levels = vec![Level {
        unit: Unit::Task,
        spread: by_task,
        unseen_flips: UNSEEN_FLIPS_OF_TASKS,
    }];

    let sums = by_cluster(tasks());
    if sums.len() > 1 {
        let mut spread = spread(sums.into_iter(), total);
        spread.variance *= student::widening(spread.clusters);
        levels.push(Level {
            unit: Unit::Cluster,
            spread,
            unseen_flips: UNSEEN_FLIPS_OF_CLUSTERS,
        });
    }
    levels
}

fn spread(clusters: impl Iterator<Item = Paired>, total: Paired) -> Spread {
    let mut spread = Spread::default();
    for Paired { new, base } in clusters {
        let pull = new.pull_on(total.new) - base.pull_on(total.base);
        let weight = (new.weight_in(total.new) + base.weight_in(total.base)) / 2.0;
        spread.add(pull, weight);
    }
    spread
}

impl Level {
    fn variance(self, difference: f64) -> f64 {
        let clusters = self.spread.effective_clusters();
        self.spread.variance + self.unseen(difference) / (clusters * clusters)
    }

    /// An unseen flip against a large difference lies far from it, and so weighs more.
    pub(super) fn unseen(self, difference: f64) -> f64 {
        self.unseen_flips * (1.0 + 3.0 * difference * difference)
    }
}

impl Paired {
    fn of_task(new: &Counted, base: &Counted) -> Self {
        Self {
            new: Sum::of_task(new),
            base: Sum::of_task(base),
        }
    }

    /// `None` where a side has nothing to count.
    pub(super) fn of_all(new: &[Counted], base: &[Counted]) -> Option<Self> {
        let total = Self {
            new: Sum::of_all(new),
            base: Sum::of_all(base),
        };
        (total.new.n > 0.0 && total.base.n > 0.0).then_some(total)
    }

    pub(super) fn difference(self) -> f64 {
        self.new.rate() - self.base.rate()
    }
}

impl AddAssign for Paired {
    fn add_assign(&mut self, other: Self) {
        self.new += other.new;
        self.base += other.base;
    }
}
