//! Reads a gate: `[FILTER:]SUBJECT[.FIGURE] OPERATOR THRESHOLD`.

use std::ops::RangeInclusive;
use std::str::FromStr;

use super::{Figure, Gate, Operator, Subject};
use crate::filter::{Filter, FilterError};
use crate::{Measure, UnknownMeasure};

const FORMS: &str = "write METRIC>=0.9, METRIC.low>=0.9 or METRIC.each_task>=0.9; to compare, METRIC.diff.low>=-0.05";
const PERCENTILES: [u64; 3] = [50, 95, 99];

/// Why a text is not a gate.
#[derive(Debug, thiserror::Error)]
pub enum GateError {
    #[error("{FORMS} (in quotes, or the shell takes the > for itself)")]
    NoOperator,
    #[error(transparent)]
    Filter(#[from] FilterError),
    #[error("{FORMS}")]
    UnknownFigure,
    #[error("each_task takes a metric and a lower limit, as in success.each_task>=0.8")]
    UnfitForEachTask,
    #[error("a latency or a cost has no interval; write latency_p95_ms<=2000 or cost_usd<=1")]
    NoInterval,
    #[error("gate on latency_p50_ms, latency_p95_ms or latency_p99_ms")]
    UnknownPercentile,
    #[error("{0}; a gate also takes errors, latency_p95_ms and cost_usd")]
    UnknownMetric(#[from] UnknownMeasure),
    #[error("the threshold must be a fraction such as 0.9, or a percentage such as 90%")]
    NoFraction,
    #[error("the threshold must be a plain number, without a unit")]
    NoNumber,
    #[error("give a difference above 0, such as 0.05 or 5% for five points")]
    NoMargin,
}

/// A gate's text, cut into its parts.
struct Parts<'a> {
    filter: Option<&'a str>,
    subject: &'a str,
    /// What follows the subject and its dot, such as `diff.low`.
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
            None => Filter::default(),
        };
        let subject = parse_subject(parts.subject)?;
        let is_difference = parts.figure.starts_with("diff");
        let gate = Self {
            text: text.to_owned(),
            filter,
            figure: parse_figure(parts.figure)?,
            operator: parts.operator,
            threshold: parse_threshold(parts.threshold, &subject, is_difference)?,
            subject,
            is_difference,
        };
        check_figure(&gate)?;
        Ok(gate)
    }
}

/// A difference that matters, for `--no-worse` and `--detect`.
pub fn parse_margin(text: &str) -> Result<f64, GateError> {
    let margin = parse_number(text).filter(|margin| *margin > 0.0);
    margin.ok_or(GateError::NoMargin)
}

impl<'a> Parts<'a> {
    /// From the right, since a filter's values and a field's pointer may hold any sign.
    fn of(text: &'a str) -> Result<Self, GateError> {
        let operator_start = text.rfind(['<', '>']).ok_or(GateError::NoOperator)?;
        let (before, comparison) = text.split_at(operator_start);
        let operator = match comparison.as_bytes() {
            [b'>', b'=', ..] => Operator::AtLeast,
            [b'>', ..] => Operator::Above,
            [b'<', b'=', ..] => Operator::AtMost,
            _ => Operator::Below,
        };
        let after_sign = &comparison[1..];
        let threshold = after_sign.strip_prefix('=').unwrap_or(after_sign).trim();

        let pointer_start = before.find("field[").unwrap_or(before.len());
        let colon = before[..pointer_start].rfind(':');
        let name = before[colon.map_or(0, |colon| colon + 1)..].trim();
        let pointer_end = name.rfind(']').unwrap_or(0);
        let dot = name[pointer_end..].find('.').map(|dot| pointer_end + dot);
        Ok(Self {
            filter: colon.map(|colon| &before[..colon]),
            subject: dot.map_or(name, |dot| &name[..dot]),
            figure: dot.map_or("", |dot| &name[dot + 1..]),
            operator,
            threshold,
        })
    }
}

fn parse_subject(text: &str) -> Result<Subject, GateError> {
    let mut latencies = PERCENTILES.into_iter().map(Subject::Latency);
    if let Some(latency) = latencies.find(|latency| latency.to_string() == text) {
        return Ok(latency);
    }
    match text {
        "errors" => Ok(Subject::Errors),
        "cost_usd" => Ok(Subject::Cost),
        _ if text.starts_with("latency_p") => Err(GateError::UnknownPercentile),
        _ => Ok(Subject::Measure(text.parse()?)),
    }
}

fn parse_figure(text: &str) -> Result<Figure, GateError> {
    match text {
        "" | "rate" | "diff" => Ok(Figure::Value),
        "low" | "diff.low" => Ok(Figure::Low),
        "high" | "diff.high" => Ok(Figure::High),
        "each_task" => Ok(Figure::EachTask),
        _ => Err(GateError::UnknownFigure),
    }
}

fn check_figure(gate: &Gate) -> Result<(), GateError> {
    match (&gate.subject, gate.figure) {
        (_, Figure::Value) => Ok(()),
        (Subject::Measure(_), Figure::EachTask) if gate.is_lower_limit() => Ok(()),
        (_, Figure::EachTask) => Err(GateError::UnfitForEachTask),
        (Subject::Measure(_) | Subject::Errors, _) => Ok(()),
        (Subject::Latency(_) | Subject::Cost, _) => Err(GateError::NoInterval),
    }
}

fn parse_threshold(text: &str, subject: &Subject, is_difference: bool) -> Result<f64, GateError> {
    match subject {
        Subject::Measure(Measure::Own(_)) => parse_number(text).ok_or(GateError::NoNumber),
        Subject::Latency(_) | Subject::Cost if text.ends_with('%') => Err(GateError::NoNumber),
        Subject::Latency(_) | Subject::Cost => parse_number(text).ok_or(GateError::NoNumber),
        Subject::Measure(_) | Subject::Errors => parse_number(text)
            .filter(|threshold| fractions(is_difference).contains(threshold))
            .ok_or(GateError::NoFraction),
    }
}

fn fractions(is_difference: bool) -> RangeInclusive<f64> {
    if is_difference { -1.0..=1.0 } else { 0.0..=1.0 }
}

/// `0.9` or `90%`.
fn parse_number(text: &str) -> Option<f64> {
    let number: f64 = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse::<f64>().ok()? / 100.0,
        None => text.parse().ok()?,
    };
    number.is_finite().then_some(number)
}
