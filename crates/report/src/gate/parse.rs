//! Reads a gate: `[FILTER:]METRIC[.FIGURE] OPERATOR THRESHOLD`.

use std::str::FromStr;

use repeval_core::Word;

use super::{Figure, Gate, Operator};
use crate::cell_filter::{CellFilter, FilterError};
use crate::figures::Metric;

const FORMS: &str =
    "write METRIC>=0.9, METRIC.low>=0.9 or METRIC.each_task>=0.9; to compare, METRIC.diff.high>=0";

/// Why a text is not a gate.
#[derive(Debug, thiserror::Error)]
pub enum GateError {
    #[error("{FORMS} (in quotes, or the shell takes the > for itself)")]
    NoOperator,
    #[error(transparent)]
    Filter(#[from] FilterError),
    #[error("{FORMS}")]
    UnknownFigure,
    #[error("each_task takes a lower limit, as in success.each_task>=0.8")]
    UpperLimitOnEachTask,
    #[error("narrow the sides instead, as in latest:condition=schema")]
    FilterOnDifference,
    #[error(transparent)]
    UnknownMetric(#[from] repeval_core::UnknownWord),
    #[error("the threshold must be a fraction such as 0.9, or a percentage such as 90%")]
    BadThreshold,
}

/// A gate's text, cut into its parts.
struct Parts<'a> {
    filter: Option<&'a str>,
    metric: &'a str,
    /// What follows the metric and its dot, such as `diff.low`.
    figure: &'a str,
    operator: Operator,
    threshold: &'a str,
}

impl FromStr for Gate {
    type Err = GateError;

    fn from_str(text: &str) -> Result<Self, GateError> {
        let parts = Parts::of(text)?;
        let filter = match parts.filter {
            Some(pairs) => pairs.parse()?,
            None => CellFilter::default(),
        };
        let figure = parse_figure(parts.figure)?;
        let is_difference = parts.figure.starts_with("diff");

        let is_upper_limit = matches!(parts.operator, Operator::Below | Operator::AtMost);
        if figure == Figure::EachTask && is_upper_limit {
            return Err(GateError::UpperLimitOnEachTask);
        }
        if is_difference && parts.filter.is_some() {
            return Err(GateError::FilterOnDifference);
        }
        let metric = Metric::parse_or_hint(parts.metric)?;

        let threshold = parse_fraction(parts.threshold).ok_or(GateError::BadThreshold)?;
        let lowest = if is_difference { -1.0 } else { 0.0 };
        if !(lowest..=1.0).contains(&threshold) {
            return Err(GateError::BadThreshold);
        }
        Ok(Self {
            text: text.to_owned(),
            filter,
            metric,
            is_difference,
            figure,
            operator: parts.operator,
            threshold,
        })
    }
}

impl<'a> Parts<'a> {
    fn of(text: &'a str) -> Result<Self, GateError> {
        let operator_start = text.find(['<', '>']).ok_or(GateError::NoOperator)?;
        let (subject, comparison) = text.split_at(operator_start);
        let operator = match comparison.as_bytes() {
            [b'>', b'=', ..] => Operator::AtLeast,
            [b'>', ..] => Operator::Above,
            [b'<', b'=', ..] => Operator::AtMost,
            _ => Operator::Below,
        };
        let after_sign = &comparison[1..];
        let threshold = after_sign.strip_prefix('=').unwrap_or(after_sign).trim();

        let mut filter = None;
        let mut name = subject.trim();
        // A model's name may hold a colon, and a metric's may not.
        if let Some((before, after)) = name.rsplit_once(':') {
            filter = Some(before);
            name = after.trim();
        }
        let (metric, figure) = name.split_once('.').unwrap_or((name, ""));
        Ok(Self {
            filter,
            metric,
            figure,
            operator,
            threshold,
        })
    }
}

fn parse_figure(text: &str) -> Result<Figure, GateError> {
    match text {
        "" | "rate" | "diff" => Ok(Figure::Rate),
        "low" | "diff.low" => Ok(Figure::Low),
        "high" | "diff.high" => Ok(Figure::High),
        "each_task" => Ok(Figure::EachTask),
        _ => Err(GateError::UnknownFigure),
    }
}

/// `0.9` or `90%`.
fn parse_fraction(text: &str) -> Option<f64> {
    let Some(percent) = text.strip_suffix('%') else {
        return text.parse().ok();
    };
    let percent: f64 = percent.trim().parse().ok()?;
    Some(percent / 100.0)
}
