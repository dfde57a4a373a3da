//! What a paired pilot says of the size that a study needs, to find a difference four times in five.

use super::counted::Counted;
use super::difference::{Level, Paired, levels};
use super::student::Z;

/// The normal distribution's 80% quantile.
const Z_OF_POWER: f64 = 0.841_621_233_572_914_3;
/// A difference is found four times in five if its square is so many times its variance.
const SIGNAL: f64 = (Z + Z_OF_POWER) * (Z + Z_OF_POWER);

pub struct Pilot {
    tasks: f64,
    difference: f64,
    /// The part of a task's variance that more repeats would shrink.
    repeats_variance: f64,
    levels: Vec<Level>,
}

impl Pilot {
    /// Both list the same tasks in the same order. `None` with fewer than two tasks.
    pub fn new(new: &[Counted], base: &[Counted]) -> Option<Self> {
        let total = Paired::of_all(new, base)?;
        let levels = levels(new, base, total);
        let tasks = levels.first()?.spread.clusters as f64;
        let summed: f64 = new.iter().chain(base).map(variance_from_repeats).sum();
        Some(Self {
            tasks,
            difference: total.difference(),
            repeats_variance: summed / tasks,
            levels,
        })
    }

    /// The smallest true difference that the pilot's own design finds. `None` if it finds none.
    pub fn detectable(&self) -> Option<f64> {
        let by_level = self.levels.iter().map(|level| self.detectable_at(*level));
        by_level.reduce(f64::max).filter(|smallest| *smallest < 1.0)
    }

    /// With `repeats_factor` times the pilot's repeats, and clusters as large as the pilot's.
    pub fn tasks_needed(&self, wanted: f64, repeats_factor: f64) -> u64 {
        let needed_at = |level: &Level| self.tasks_needed_at(*level, wanted, repeats_factor);
        self.levels.iter().map(needed_at).fold(0.0, f64::max).ceil() as u64
    }

    fn detectable_at(&self, level: Level) -> f64 {
        let clusters = level.spread.effective_clusters();
        let flips = SIGNAL / self.tasks;
        let unseen = SIGNAL * level.unseen_flips / (clusters * clusters);
        let noise = SIGNAL * self.noise(level, 0.0) / clusters;
        positive_root(1.0 + flips - 3.0 * unseen, flips, noise + unseen)
    }

    fn tasks_needed_at(&self, level: Level, wanted: f64, repeats_factor: f64) -> f64 {
        let cluster_size = self.tasks / level.spread.effective_clusters();
        // Tasks are taken to flip whole, so that a pilot without flips cannot promise too much.
        let of_a_task = self.repeats_variance / repeats_factor + wanted * (1.0 - wanted);
        let variance = self.noise(level, self.repeats_variance) + of_a_task / cluster_size;
        let unseen = level.unseen(wanted);
        cluster_size * positive_root(wanted * wanted, SIGNAL * variance, SIGNAL * unseen)
    }

    /// A cluster's variance, less what the pilot's own difference and `explained` account for.
    fn noise(&self, level: Level, explained: f64) -> f64 {
        let clusters = level.spread.effective_clusters();
        let size = self.difference.abs();
        let of_a_task = size * (1.0 - size) + explained;
        let unexplained = clusters * (level.spread.variance - of_a_task / self.tasks);
        unexplained.max(0.0) + level.unseen_flips / (2.0 * clusters)
    }
}

/// Of the mean of a task's repeats. One repeat shows none.
fn variance_from_repeats(task: &Counted) -> f64 {
    if task.n <= 1.0 {
        return 0.0;
    }
    let rate = task.passed / task.n;
    rate * (1.0 - rate) / (task.n - 1.0)
}

/// The x for which a·x² = b·x + c, where b and c are positive. It is infinite if there is none.
fn positive_root(a: f64, b: f64, c: f64) -> f64 {
    if a <= 0.0 {
        return f64::INFINITY;
    }
    (b + (b * b + 4.0 * a * c).sqrt()) / (2.0 * a)
}
