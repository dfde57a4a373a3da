//! So many passes out of so many, with and without an interval.

use std::fmt;
use std::ops::AddAssign;

use repeval_core::FieldCount;
use serde::Serialize;

use super::unit;
use crate::statistics::{Counted, Interval, Unit, estimate};

/// The passes among some trials of one task. In JSON it is `[passed, n]`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Passes {
    pub(crate) passed: u32,
    pub(crate) n: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TaskPasses {
    /// The task's index.
    pub(crate) task: u32,
    pub(crate) passes: Passes,
}

/// The passes over many tasks, with their interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Share {
    pub(crate) passed: u64,
    pub(crate) n: u64,
    /// `None` without trials.
    #[serde(flatten)]
    pub(crate) interval: Option<Interval>,
    pub(crate) clusters: usize,
    /// What `clusters` counts. `None` without trials.
    #[serde(serialize_with = "unit::serialize")]
    pub(crate) unit: Option<Unit>,
}

impl Passes {
    pub(crate) fn of_one(has_passed: bool) -> Self {
        Self {
            passed: has_passed.into(),
            n: 1,
        }
    }

    pub(crate) fn in_cluster(self, cluster: Option<u32>) -> Counted {
        Counted {
            cluster,
            passed: self.passed.into(),
            n: self.n.into(),
        }
    }
}

impl From<FieldCount> for Passes {
    fn from(count: FieldCount) -> Self {
        Self {
            passed: count.right,
            n: count.judged,
        }
    }
}

impl AddAssign for Passes {
    /// Saturates, since some counts are read from the run file and can be anything.
    fn add_assign(&mut self, other: Self) {
        self.passed = self.passed.saturating_add(other.passed);
        self.n = self.n.saturating_add(other.n);
    }
}

impl fmt::Display for Passes {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.passed, self.n)
    }
}

impl Serialize for Passes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [self.passed, self.n].serialize(serializer)
    }
}

impl Share {
    pub(crate) fn of(tasks: &[Counted]) -> Self {
        let estimate = estimate(tasks);
        Self {
            passed: tasks.iter().map(|task| task.passed as u64).sum(),
            n: tasks.iter().map(|task| task.n as u64).sum(),
            interval: estimate.map(|estimate| estimate.interval),
            clusters: estimate.map_or(0, |estimate| estimate.clusters),
            unit: estimate.map(|estimate| estimate.unit),
        }
    }

    pub(crate) fn rate(&self) -> f64 {
        self.interval.map_or(0.0, |interval| interval.rate)
    }
}
