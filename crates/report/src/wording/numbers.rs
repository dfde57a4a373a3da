//! Rates and agreements as readers see them.

use repeval_core::{Agreement, Confirmed};

use crate::Measure;
use crate::document::Cell;
use crate::figures::{Estimated, Metric, Row, Share};
use crate::statistics::{Interval, RankRange};

/// Stands for a figure that a row lacks.
pub(crate) const NO_FIGURE: &str = "-";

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

/// `83.3% (55.2–95.3)`. An own score is a plain number, since it can be any.
pub(crate) fn estimated_cell(figure: &Estimated, metric: &Measure) -> Cell {
    match metric {
        Measure::Own(_) => estimated_with(figure, plain, ""),
        _ => fraction_cell(figure),
    }
}

pub(crate) fn fraction_cell(figure: &Estimated) -> Cell {
    estimated_with(figure, percent, "%")
}

/// `83.3 (55.2–95.3)`, for a table whose caption says that these are percentages.
pub(crate) fn compact_cell(figure: &Estimated, metric: &Measure) -> Cell {
    match metric {
        Measure::Own(_) => estimated_with(figure, plain, ""),
        _ => estimated_with(figure, percent, ""),
    }
}

fn estimated_with(figure: &Estimated, write: fn(f64) -> String, sign: &str) -> Cell {
    let (Some(value), Some(low), Some(high)) = (figure.value, figure.low, figure.high) else {
        return "undefined".into();
    };
    // A dash beside a minus sign could not be read.
    let until = if low < 0.0 { " to " } else { "–" };
    let pieces = vec![
        format!("{}{sign}", write(value)),
        format!("({}{until}{})", write(low), write(high)),
    ];
    Cell::of_pieces(pieces)
}

/// With about three significant digits, or all of the whole part.
fn plain(number: f64) -> String {
    match number.abs() {
        0.0 => "0".to_owned(),
        ..0.001 | 1e9.. => format!("{number:.2e}"),
        ..1.0 => format!("{number:.3}"),
        ..10.0 => format!("{number:.2}"),
        ..100.0 => format!("{number:.1}"),
        _ => format!("{number:.0}"),
    }
}

/// `1–3`, and also `1–1`, so that no rank reads as more than a range.
pub(crate) fn ranks_cell(ranks: Option<RankRange>) -> Cell {
    match ranks {
        Some(RankRange { low, high }) => format!("{low}–{high}").into(),
        None => NO_FIGURE.into(),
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

pub(crate) fn confirmed_cell(confirmed: Option<Confirmed>) -> Cell {
    let Some(found) = confirmed else {
        return "0/0".into();
    };
    let interval = Interval {
        rate: found.rate,
        low: found.low,
        high: found.high,
    };
    rate_cell(found.agreed, found.n, interval)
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
    Cell::of_pieces(pieces)
}

/// A cost that is not whole leaves out some calls, and is the least that was paid.
pub(crate) fn cost_in_words(cost: Option<repeval_core::Usd>, is_whole: bool) -> String {
    match cost {
        Some(cost) if is_whole => cost.rounded(),
        Some(cost) => format!("≥ {}", cost.rounded()),
        None => "unknown".to_owned(),
    }
}
