//! Thresholds for CI, such as `success>=0.9`.
//!
//! `parse` reads a gate, and `result` says how it came out. `on_report` holds one run against it,
//! and `on_check` a file of outputs; `compare` has its own module for two.

mod on_check;
mod on_report;
mod parse;
mod result;

use std::borrow::Borrow;
use std::fmt;

use repeval_core::text::choose_from;
use repeval_core::{Experiment, Import, Imported, Verifier};
use repeval_storage::TaskFacets;

pub use self::parse::{GateError, parse_margin};
pub use self::result::{GateResult, GateVerdict};
pub(crate) use self::result::{GateRow, write};
use crate::filter::{Filter, NoMatch};
use crate::{Error, Interval, Measure};

/// 27/30 must meet 0.9, and 7 of 1,000 must meet 0.7%, however either was rounded.
pub const ROUNDING: f64 = 1e-12;

/// The gates of one command.
#[derive(Clone, Debug, Default)]
pub struct Gates {
    pub all: Vec<Gate>,
    /// Judge only the trials that got a reply, though the others could hide a loss.
    pub allow_errors: bool,
}

#[derive(Clone, Debug)]
pub struct Gate {
    /// As the user wrote it.
    text: String,
    pub(crate) filter: Filter,
    pub(crate) subject: Subject,
    /// It is about a difference between two sides.
    pub is_difference: bool,
    figure: Figure,
    operator: Operator,
    threshold: f64,
}

/// What a gate is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Measure(Measure),
    /// The share of trials without a reply.
    Errors,
    /// A percentile, in milliseconds.
    Latency(u64),
    /// In dollars.
    Cost,
}

/// Which of a subject's figures is held against the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Figure {
    Value,
    /// The lower end of the interval.
    Low,
    /// The upper end of the interval.
    High,
    /// The value of the worst task.
    EachTask,
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Above,
    AtLeast,
    Below,
    AtMost,
}

impl Gates {
    /// Finds a misspelled name before anything is paid for. `tasks` is called only for a gate that
    /// is narrowed to some.
    pub fn check_fit<Tasks: IntoIterator<Item: Borrow<TaskFacets>>>(
        &self,
        experiment: &Experiment,
        verifier: &Verifier,
        tasks: impl Fn() -> Tasks,
    ) -> Result<(), Error> {
        for gate in &self.all {
            gate.check_score_exists(verifier, experiment.import.as_ref())?;
            let cells = gate.filter.cells(experiment);
            cells.map_err(|reason| gate.picks_nothing(reason))?;
            let of_tasks = gate.filter.of_tasks(experiment);
            if !of_tasks.is_empty() {
                let found = of_tasks.check_tasks(tasks());
                found.map_err(|reason| gate.picks_nothing(reason))?;
            }
        }
        Ok(())
    }
}

impl Gate {
    /// A command's scores are known only once it has answered.
    fn check_score_exists(
        &self,
        verifier: &Verifier,
        import: Option<&Import>,
    ) -> Result<(), Error> {
        let Subject::Measure(Measure::Own(name)) = &self.subject else {
            return Ok(());
        };
        let mut known: Vec<&str> = Measure::built_in_names().collect();
        known.extend(verifier.scores.iter().map(|score| score.name.as_str()));
        if let Some(import) = import {
            known.extend(import.scores.iter().map(String::as_str));
            known.push(Imported::VERDICT_SCORE);
        }
        if known.contains(&name.as_str()) || !verifier.commands.is_empty() {
            return Ok(());
        }
        Err(Error::UnknownMeasure {
            name: name.clone(),
            hint: choose_from(name, known),
        })
    }

    pub(crate) fn picks_nothing(&self, reason: NoMatch) -> Error {
        Error::GatePicksNothing {
            gate: self.text.clone(),
            reason,
        }
    }

    /// `title` names the row that has the interval.
    pub(crate) fn check_interval(&self, title: &str, interval: Interval) -> GateRow {
        let Interval { rate, low, high } = interval;
        let (figure, which_end) = match self.figure {
            Figure::Low => (low, format!(" at the lower end, around {rate:.4}")),
            Figure::High => (high, format!(" at the upper end, around {rate:.4}")),
            Figure::Value | Figure::EachTask => (rate, String::new()),
        };
        let words = format!("{figure:.4}{which_end} (95% interval {low:.4} to {high:.4})");
        GateRow {
            value: Some(rate),
            low: Some(low),
            high: Some(high),
            ..self.check_value(title, figure, &words)
        }
    }

    /// `words` give the value as a reader sees it.
    pub(crate) fn check_value(&self, title: &str, value: f64, words: &str) -> GateRow {
        GateRow {
            row: title.to_owned(),
            value: Some(value),
            low: None,
            high: None,
            verdict: GateVerdict::of(self.is_met_by(value)),
            reading: format!("{title} has {words}"),
            slack: (value - self.threshold).abs(),
        }
    }

    /// `obstacles` fail any gate. So does having no row that it applies to.
    pub(crate) fn conclude(&self, mut obstacles: Vec<String>, rows: Vec<GateRow>) -> GateResult {
        if obstacles.is_empty() && rows.is_empty() {
            obstacles.push(format!("no trial is judged for {}", self.subject));
        }
        GateResult::new(self.text.clone(), rows, obstacles, GateVerdict::Fails)
    }

    pub(crate) fn is_lower_limit(&self) -> bool {
        matches!(self.operator, Operator::Above | Operator::AtLeast)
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

impl fmt::Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Measure(measure) => measure.fmt(formatter),
            Self::Errors => formatter.write_str("errors"),
            Self::Latency(percent) => write!(formatter, "latency_p{percent}_ms"),
            Self::Cost => formatter.write_str("cost_usd"),
        }
    }
}
