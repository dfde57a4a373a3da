//! Rates and agreements as readers see them.

use repeval_core::Agreement;

use crate::document::Cell;
use crate::figures::{Metric, Row, Share};
use crate::statistics::Interval;

/// To one decimal. Only a true 0 or 1 reads as `0` or `100`.
pub(crate) fn percent(fraction: f64) -> String {
    match fraction {
        0.0 => "0".to_owned(),
        1.0 => "100".to_owned(),
        _ => format!("{:.1}", (fraction * 100.0).clamp(0.1, 99.9)),
    }
}

pub(crate) fn metric_cell(row: &Row, metric: Metric) -> Cell {
    match row.rates.get(&metric) {
        Some(rate) => share_cell(&rate.share),
        None => "n/a".into(),
    }
}

pub(crate) fn share_cell(share: &Share) -> Cell {
    match share.interval {
        Some(interval) => rate_cell(share.passed, share.n, interval),
        None => "0/0".into(),
    }
}

pub(crate) fn agreement_cell(agreement: &Agreement) -> Cell {
    let interval = Interval {
        rate: agreement.rate,
        low: agreement.low,
        high: agreement.high,
    };
    rate_cell(agreement.agreed, agreement.n, interval)
}

pub(crate) fn kappa(agreement: &Agreement) -> String {
    match agreement.kappa {
        Some(kappa) => format!("{kappa:.2}"),
        None => "undefined".to_owned(),
    }
}

/// `83.3% 20/24 (55.2–95.3)`.
fn rate_cell(passed: u64, n: u64, interval: Interval) -> Cell {
    let pieces = vec![
        format!("{}%", percent(interval.rate)),
        format!("{passed}/{n}"),
        format!("({}–{})", percent(interval.low), percent(interval.high)),
    ];
    Cell { pieces }
}
