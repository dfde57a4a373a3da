//! A rate of passes, corrected by what reviewers said of a random sample of each verdict.

use super::counted::Counted;
use super::interval::{Interval, estimate};

/// Stands for the reviews of a verdict that was never given.
const UNKNOWN: Interval = Interval {
    rate: 0.5,
    low: 0.0,
    high: 1.0,
};

/// `judged` has the judge's passes among all trials. The others have the reviewers' passes among
/// the reviewed trials of each verdict. `None` if a verdict that occurs has no review.
pub fn corrected(
    judged: &[Counted],
    judge_passed: &[Counted],
    judge_failed: &[Counted],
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
        by_passed.hypot(by_failed).hypot(by_judge)
    };

    let rate = pass_weight * of_passed.rate + fail_weight * of_failed.rate;
    Some(Interval {
        rate,
        low: (rate - reach(of_passed.low, of_failed.low, judge_lowering)).max(0.0),
        high: (rate + reach(of_passed.high, of_failed.high, judge_raising)).min(1.0),
    })
}

/// `weight` is the share of all trials that got this verdict.
fn reviewed(reviews: &[Counted], weight: f64) -> Option<Interval> {
    match estimate(reviews) {
        Some(found) => Some(found.interval),
        None if weight == 0.0 => Some(UNKNOWN),
        None => None,
    }
}
