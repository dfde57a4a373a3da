//! A figure that is no count of passes, such as a mean or an F1, with its interval.

use serde::Serialize;

use super::unit;
use crate::statistics::{Estimate, Unit};

/// Without a `value`, the figure is undefined: its denominator is zero.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Estimated {
    pub(crate) value: Option<f64>,
    pub(crate) low: Option<f64>,
    pub(crate) high: Option<f64>,
    pub(crate) clusters: usize,
    #[serde(serialize_with = "unit::serialize")]
    pub(crate) unit: Option<Unit>,
}

impl From<Option<Estimate>> for Estimated {
    fn from(estimate: Option<Estimate>) -> Self {
        let Some(estimate) = estimate else {
            return Self::default();
        };
        Self {
            value: Some(estimate.interval.rate),
            low: Some(estimate.interval.low),
            high: Some(estimate.interval.high),
            clusters: estimate.clusters,
            unit: Some(estimate.unit),
        }
    }
}
