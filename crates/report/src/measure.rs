//! What a ranking, a gate or a comparison can be about, and what each trial adds to it.

use std::fmt;
use std::ops::AddAssign;
use std::str::FromStr;

use repeval_core::text::choose_from;
use repeval_core::{Experiment, Verdict, Word};
use repeval_storage::Outcome;

use crate::figures::Metric;
use crate::statistics::{self, Counted, Estimate};

const FIELD_OPENING: &str = "field[";

/// More of it is better.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Measure {
    Rate(Metric),
    /// How often the values at a pointer are right, with `*` for list indexes.
    Field(String),
}

/// What some trials add to a measure, whose value is `passed / n`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Amount {
    pub(crate) passed: f64,
    pub(crate) n: f64,
}

#[derive(Debug, thiserror::Error)]
#[error("`{given}` is not a metric: {hint}")]
pub struct UnknownMeasure {
    given: String,
    hint: String,
}

impl Measure {
    pub const SUCCESS: Self = Self::Rate(Metric::Success);

    /// Of a finished trial. `None` where the measure does not apply to it.
    pub(crate) fn amount(&self, outcome: &Outcome, experiment: &Experiment) -> Option<Amount> {
        match self {
            Self::Rate(metric) => match metric.verdict(outcome, experiment) {
                Verdict::NotApplicable => None,
                verdict => Some(Amount::of_one(verdict == Verdict::Pass)),
            },
            Self::Field(pointer) => {
                let count = outcome.fields.get(pointer)?;
                Some(Amount {
                    passed: count.right.into(),
                    n: count.judged.into(),
                })
            }
        }
    }

    /// From each task's amounts. `None` where there is nothing to count.
    pub(crate) fn estimate(&self, tasks: &[Counted]) -> Option<Estimate> {
        statistics::estimate(tasks)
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
            return Ok(Self::Field(pointer.to_owned()));
        }
        let names = Metric::all().map(Metric::as_str).chain(["field[/NAME]"]);
        Metric::parse(text)
            .map(Self::Rate)
            .ok_or_else(|| UnknownMeasure {
                given: text.to_owned(),
                hint: choose_from(text, names),
            })
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Rate(metric) => metric.fmt(formatter),
            Self::Field(pointer) => write!(formatter, "{FIELD_OPENING}{pointer}]"),
        }
    }
}

impl serde::Serialize for Measure {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Amount {
    pub(crate) fn of_one(has_passed: bool) -> Self {
        Self {
            passed: has_passed.into(),
            n: 1.0,
        }
    }

    pub(crate) fn in_cluster(self, cluster: Option<u32>) -> Counted {
        Counted {
            cluster,
            passed: self.passed,
            n: self.n,
        }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.n += other.n;
    }
}
