//! The range of a measure. The statistics work from 0 to 1, but a user's own score can be anything.

use std::borrow::Cow;

use crate::statistics::{self, Counted, Difference, Interval};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale {
    pub(crate) least: f64,
    pub(crate) greatest: f64,
}

impl Scale {
    /// That of every rate and share.
    pub(crate) const FRACTION: Self = Self {
        least: 0.0,
        greatest: 1.0,
    };

    pub(crate) fn including(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
        }
    }

    pub(crate) fn width(self) -> f64 {
        self.greatest - self.least
    }

    /// With each score moved to where it lies between 0 and 1.
    pub(crate) fn as_fractions(self, tasks: &[Counted]) -> Cow<'_, [Counted]> {
        if self == Self::FRACTION {
            return tasks.into();
        }
        let moved = |task: &Counted| Counted {
            passed: (task.passed - self.least * task.n) / self.width(),
            ..*task
        };
        tasks.iter().map(moved).collect()
    }

    /// New less base, in the measure's own units.
    pub(crate) fn difference(self, new: &[Counted], base: &[Counted]) -> Option<Difference> {
        let found = statistics::difference(&self.as_fractions(new), &self.as_fractions(base))?;
        Some(Difference {
            interval: self.stretched(found.interval, 0.0),
            ..found
        })
    }

    /// An interval of fractions in the measure's own units, where 0 becomes `origin`.
    pub(super) fn stretched(self, interval: Interval, origin: f64) -> Interval {
        let stretch = |fraction: f64| origin + fraction * self.width();
        Interval {
            rate: stretch(interval.rate),
            low: stretch(interval.low),
            high: stretch(interval.high),
        }
    }
}
