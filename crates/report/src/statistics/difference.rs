//! The 95% interval of a difference between two rates on the same tasks.

use super::interval::{Counted, Interval, Sum, estimate, sums_by_cluster};

/// A sum of squared residuals below this is only rounding.
const LEAST_SPREAD: f64 = 1e-12;

/// The interval of `first − second`, where both list the same tasks in the same order. `None`
/// without trials.
pub fn difference(first: &[Counted], second: &[Counted]) -> Option<Interval> {
    let a = estimate(first)?.interval;
    let b = estimate(second)?.interval;
    let correlation = correlation(&residuals(first, a.rate), &residuals(second, b.rate));

    let rate = a.rate - b.rate;
    let below = combined_margin(a.rate - a.low, b.high - b.rate, correlation);
    let above = combined_margin(a.high - a.rate, b.rate - b.low, correlation);
    Some(Interval {
        rate,
        low: (rate - below).max(-1.0),
        high: (rate + above).min(1.0),
    })
}

/// One for each cluster, or for each task where there are not several clusters.
fn residuals(tasks: &[Counted], rate: f64) -> Vec<f64> {
    let mut sums = sums_by_cluster(tasks);
    if sums.len() <= 1 {
        sums = tasks.iter().map(Sum::of_task).collect();
    }
    sums.iter().map(|sum| sum.residual(rate)).collect()
}

fn correlation(first: &[f64], second: &[f64]) -> f64 {
    let first_spread = dot_product(first, first);
    let second_spread = dot_product(second, second);
    if first_spread <= LEAST_SPREAD || second_spread <= LEAST_SPREAD {
        return 0.0;
    }
    let observed = dot_product(first, second) / (first_spread * second_spread).sqrt();
    if observed <= 0.0 {
        return observed;
    }
    // With few clusters a high correlation is partly luck, and it narrows the interval.
    observed * (1.0 - 1.0 / first.len() as f64)
}

fn dot_product(first: &[f64], second: &[f64]) -> f64 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

/// The margin of a difference, from those of its two terms.
fn combined_margin(a: f64, b: f64, correlation: f64) -> f64 {
    (a * a + b * b - 2.0 * correlation * a * b).max(0.0).sqrt()
}
