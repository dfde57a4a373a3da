//! What a ranking, a gate or a comparison can be about, and what each trial adds to it.
//!
//! A [`Measure`] is only a name, as the user typed it. A [`Meter`] is a measure of one scoring. It
//! adds each trial to the [`Tallied`] of its task and cell, and makes intervals of the amounts.

mod meter;
mod scale;
mod tallied;

use std::fmt;
use std::str::FromStr;

use repeval_core::{Word, check_score_name, word};

pub(crate) use self::meter::{Meter, graded_amount};
pub(crate) use self::scale::Scale;
pub(crate) use self::tallied::{Amount, Tallied};
use crate::Error;
use crate::figures::Metric;
use crate::statistics::{self, Counted, Estimate};

const FIELD_OPENING: &str = "field[";

/// Rankings and `--no-worse` take more of it to be better.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Measure {
    Rate(Metric),
    Graded(Graded),
    /// A score of the user's own, by its name.
    Own(String),
    /// How often the values at a pointer are right, with `*` for list indexes.
    Field(String),
}

word! {
    pub enum Graded { FieldAccuracy, Precision, Recall, F1, Majority }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not a metric: use success, a layer, field_accuracy, precision, recall, f1, majority, \
     field[/NAME] or the name of a score"
)]
pub struct UnknownMeasure(String);

impl Measure {
    pub const SUCCESS: Self = Self::Rate(Metric::Success);

    /// The names that need no verifier to define them.
    pub(crate) fn built_in_names() -> impl Iterator<Item = &'static str> {
        let rates = Metric::all().map(Metric::as_str);
        rates.chain(Graded::all().map(Graded::as_str))
    }

    /// On a rate, `5` would be five hundred points, and any loss would pass.
    pub(crate) fn check_margin(&self, margin: f64, flag: &'static str) -> Result<(), Error> {
        if margin >= 1.0 && !matches!(self, Self::Own(_)) {
            return Err(Error::MarginTooLarge { flag, margin });
        }
        Ok(())
    }

    /// From each task's amount. `None` where there is nothing to count.
    pub(crate) fn estimate(&self, tasks: &[Counted], scale: Scale) -> Option<Estimate> {
        if self.is_count() {
            return statistics::estimate(tasks);
        }
        if *self == Self::Graded(Graded::F1) {
            return statistics::estimate_f1(tasks);
        }
        let found = statistics::estimate_mean(&scale.as_fractions(tasks))?;
        Some(Estimate {
            interval: scale.stretched(found.interval, scale.least),
            ..found
        })
    }

    /// Whether `passed` and `n` count trials or values, and so are worth showing.
    pub(crate) fn is_count(&self) -> bool {
        matches!(
            self,
            Self::Rate(_) | Self::Field(_) | Self::Graded(Graded::Precision | Graded::Recall)
        )
    }
}

impl Default for Measure {
    fn default() -> Self {
        Self::SUCCESS
    }
}

impl FromStr for Measure {
    type Err = UnknownMeasure;

    fn from_str(text: &str) -> Result<Self, UnknownMeasure> {
        let bracketed = text.strip_prefix(FIELD_OPENING);
        if let Some(pointer) = bracketed.and_then(|rest| rest.strip_suffix(']')) {
            // People leave out a pointer's first slash.
            let lacks_slash = !pointer.is_empty() && !pointer.starts_with('/');
            let slash = if lacks_slash { "/" } else { "" };
            return Ok(Self::Field(format!("{slash}{pointer}")));
        }
        if let Some(metric) = Metric::parse(text) {
            return Ok(Self::Rate(metric));
        }
        if let Some(graded) = Graded::parse(text) {
            return Ok(Self::Graded(graded));
        }
        match check_score_name(text) {
            Ok(()) => Ok(Self::Own(text.to_owned())),
            Err(_) => Err(UnknownMeasure(text.to_owned())),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rate(metric) => metric.fmt(formatter),
            Self::Graded(graded) => graded.fmt(formatter),
            Self::Own(name) => name.fmt(formatter),
            Self::Field(pointer) => write!(formatter, "{FIELD_OPENING}{pointer}]"),
        }
    }
}

impl serde::Serialize for Measure {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
