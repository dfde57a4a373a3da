//! Thresholds for CI, such as `success>=0.9`.

mod on_report;
mod parse;

use repeval_core::Experiment;

pub use self::parse::GateError;
use crate::figures::Metric;
use crate::{CellFilter, Error, Interval};

/// 27/30 must meet 0.9, and 7 of 1,000 must meet 0.7%, however either was rounded.
pub const ROUNDING: f64 = 1e-12;

#[derive(Clone, Debug)]
pub struct Gate {
    /// As the user wrote it.
    text: String,
    filter: CellFilter,
    pub(crate) metric: Metric,
    /// It is about a difference between two sides.
    pub is_difference: bool,
    figure: Figure,
    operator: Operator,
    threshold: f64,
}

#[derive(Clone, serde::Serialize)]
pub struct GateResult {
    pub gate: String,
    /// Empty when the gate holds.
    pub failures: Vec<String>,
}

/// How one row fared against a gate.
pub(crate) enum RowResult {
    Met,
    /// With the row's name and its figure.
    Missed(String),
}

/// Which of a metric's figures is held against the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Figure {
    Rate,
    /// The lower end of the interval.
    Low,
    /// The upper end of the interval.
    High,
    /// The rate of the worst task.
    EachTask,
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Above,
    AtLeast,
    Below,
    AtMost,
}

impl Gate {
    /// Whether it is narrowed to cells that the experiment has.
    pub fn check_fit(&self, experiment: &Experiment) -> Result<(), Error> {
        let gate = self.text.clone();
        match self.filter.cells(experiment) {
            Err(unknown) => Err(Error::GateOnUnknownName { gate, unknown }),
            Ok(cells) if cells.is_empty() => Err(Error::GateOnExcludedCell { gate }),
            Ok(_) => Ok(()),
        }
    }

    /// `title` names the row that has the interval.
    pub(crate) fn check_interval(&self, title: &str, interval: Interval) -> RowResult {
        let value = match self.figure {
            Figure::Low => interval.low,
            Figure::High => interval.high,
            Figure::Rate | Figure::EachTask => interval.rate,
        };
        if self.is_met_by(value) {
            RowResult::Met
        } else {
            RowResult::Missed(format!("{title} has {value:.4}"))
        }
    }

    /// `obstacles` fail any gate. So does having no row that it applies to.
    pub(crate) fn conclude(&self, obstacles: Vec<String>, rows: Vec<RowResult>) -> GateResult {
        let mut failures = obstacles;
        if failures.is_empty() && rows.is_empty() {
            failures.push(format!("no trial is judged for {}", self.metric));
        }
        for row in rows {
            if let RowResult::Missed(how) = row {
                failures.push(how);
            }
        }
        GateResult {
            gate: self.text.clone(),
            failures,
        }
    }

    fn is_met_by(&self, value: f64) -> bool {
        let is_equal = (value - self.threshold).abs() < ROUNDING;
        let is_above = !is_equal && value > self.threshold;
        match self.operator {
            Operator::Above => is_above,
            Operator::AtLeast => is_above || is_equal,
            Operator::Below => !is_above && !is_equal,
            Operator::AtMost => !is_above,
        }
    }
}

impl GateResult {
    pub fn holds(&self) -> bool {
        self.failures.is_empty()
    }

    /// The verdict, and then what it rests on.
    pub fn lines(&self) -> Vec<String> {
        let verdict = if self.holds() { "holds" } else { "fails" };
        let mut lines = vec![format!("Gate {} {verdict}.", self.gate)];
        lines.extend(self.failures.iter().cloned());
        lines
    }
}

#[allow(dead_code)]
pub(crate) fn write(gates: &[GateResult], document: &mut crate::Document) {
    for gate in gates {
        document.paragraph(gate.lines().join(" "));
    }
}
