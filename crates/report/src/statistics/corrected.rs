//! A rate of passes, corrected by what reviewers said of a random sample of each verdict.

use super::counted::{Counted, Sum, by_cluster};
use super::interval::{Interval, estimate};

/// Stands for the reviews of a verdict that was never given.
const UNKNOWN: Interval = Interval {
    rate: 0.5,
    low: 0.0,
    high: 1.0,
};

/// Pulls that cancel out leave this much, at most, by rounding.
const NO_SCATTER: f64 = 1e-12;

/// `judged` has the judge's passes among all trials. The others have the reviewers' passes among
/// the reviewed trials of each verdict. `None` if a verdict that occurs has no review.
pub fn corrected(
    judged: &[Counted],
    judge_passed: &[Counted],
    judge_failed: &[Counted],
) -> Option<Interval> {
    combine(judged, judge_passed, judge_failed, 0.0)
}

/// As [`corrected`], for lists that each have every task, in one order. A task can have reviews
/// under both verdicts, and then the two rates err together, which this allows for.
pub fn corrected_paired(
    judged: &[Counted],
    judge_passed: &[Counted],
    judge_failed: &[Counted],
) -> Option<Interval> {
    let by_task = correlation(&pulls(judge_passed), &pulls(judge_failed));
    let by_cluster = correlation(&cluster_pulls(judge_passed), &cluster_pulls(judge_failed));
    let together = by_task.max(by_cluster).max(0.0);
    combine(judged, judge_passed, judge_failed, together)
}

fn pulls(tasks: &[Counted]) -> Vec<f64> {
    let total = Sum::of_all(tasks);
    let pull = |task| Sum::of_task(task).pull_on(total);
    tasks.iter().map(pull).collect()
}

fn cluster_pulls(tasks: &[Counted]) -> Vec<f64> {
    by_cluster(tasks.iter().map(|task| task.cluster).zip(pulls(tasks)))
}

/// 0 where either side does not scatter, or has no review.
fn correlation(first: &[f64], second: &[f64]) -> f64 {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let scatter = (dot(first, first) * dot(second, second)).sqrt();
    if scatter > NO_SCATTER {
        dot(first, second) / scatter
    } else {
        0.0
    }
}

/// `together` is the correlation between the reviewers' two rates.
fn combine(
    judged: &[Counted],
    judge_passed: &[Counted],
    judge_failed: &[Counted],
    together: f64,
) -> Option<Interval> {
    let judge = estimate(judged)?.interval;
    let pass_weight = judge.rate;
    let fail_weight = 1.0 - judge.rate;
    let of_passed = reviewed(judge_passed, pass_weight)?;
    let of_failed = reviewed(judge_failed, fail_weight)?;

    // How much the rate moves with the judge's.
    let slope = of_passed.rate - of_failed.rate;
    let (judge_lowering, judge_raising) = if slope >= 0.0 {
        (judge.low, judge.high)
    } else {
        (judge.high, judge.low)
    };
    let reach = |passed_end: f64, failed_end: f64, judge_end: f64| {
        let by_passed = pass_weight * (passed_end - of_passed.rate);
        let by_failed = fail_weight * (failed_end - of_failed.rate);
        let by_judge = slope * (judge_end - judge.rate);
        let shared = 2.0 * together * by_passed * by_failed;
        (by_passed.powi(2) + by_failed.powi(2) + by_judge.powi(2) + shared).sqrt()
    };

    let rate = pass_weight * of_passed.rate + fail_weight * of_failed.rate;
    Some(Interval {
        rate,
        low: (rate - reach(of_passed.low, of_failed.low, judge_lowering)).max(0.0),
        high: (rate + reach(of_passed.high, of_failed.high, judge_raising)).min(1.0),
    })
}

/// The rate among all trials, from the rate `within` a `part` of them, outside which none passes.
/// The ends are found as in [`corrected`].
pub fn product(within: Interval, part: Interval) -> Interval {
    let reach = |within_end: f64, part_end: f64| {
        let by_within = part.rate * (within_end - within.rate);
        let by_part = within.rate * (part_end - part.rate);
        by_within.hypot(by_part)
    };
    let rate = within.rate * part.rate;
    Interval {
        rate,
        low: (rate - reach(within.low, part.low)).max(0.0),
        high: (rate + reach(within.high, part.high)).min(1.0),
    }
}

/// `weight` is the share of all trials that got this verdict.
fn reviewed(reviews: &[Counted], weight: f64) -> Option<Interval> {
    match estimate(reviews) {
        Some(found) => Some(found.interval),
        None if weight == 0.0 => Some(UNKNOWN),
        None => None,
    }
}
