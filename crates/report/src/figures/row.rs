//! The figures of one row. Its fields, in their order, are the keys of `report --format json`.

use std::collections::BTreeMap;

use repeval_core::{Spending, Usd};
use repeval_storage::Counts;
use serde::Serialize;

use super::breakdown::Key;
use super::calls::Latency;
use super::causes::PathCount;
use super::confidence::Confidence;
use super::failures::Failures;
use super::repeats::Repeats;
use super::retried::Retried;
use super::{CauseCount, Corrected, Decided, Metric, Rate, Share};

/// Stands in a table for a group, tag or decision that is absent.
pub(crate) const NO_VALUE: &str = "(none)";

#[derive(Serialize)]
pub(crate) struct Row {
    #[serde(skip)]
    pub(crate) key: Key,
    pub(crate) counts: Counts,
    pub(crate) rates: BTreeMap<Metric, Rate>,
    pub(crate) success_among_replies: Share,
    pub(crate) success_among_valid: Share,
    pub(crate) failures: Failures,
    /// The commonest first.
    pub(crate) causes: Vec<CauseCount>,
    pub(crate) causes_by_path: Vec<PathCount>,
    pub(crate) fields: BTreeMap<String, Share>,
    pub(crate) decisions: Vec<Decided>,
    pub(crate) repeats: Option<Repeats>,
    #[serde(rename = "calibration")]
    pub(crate) confidence: Option<Confidence>,
    pub(crate) latency_ms: Option<Latency>,
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
    #[serde(rename = "cost")]
    pub(crate) spending: Spending,
    pub(crate) cost_per_success: Option<Usd>,
    /// The part of the cost that repairs added.
    #[serde(rename = "repair_cost")]
    pub(crate) repairs: Spending,
    /// What another run paid for trials that this one took over. It is no part of the cost.
    #[serde(rename = "reused_cost")]
    pub(crate) reused: Spending,
    pub(crate) retried: Retried,
    /// `None` unless the scoring rests on a random sample of reviews.
    #[serde(rename = "success_corrected", skip_serializing_if = "Option::is_none")]
    pub(crate) corrected: Option<Corrected>,
}

impl Row {
    /// The key as text for a table.
    pub(crate) fn labels(&self) -> Vec<&str> {
        self.key
            .iter()
            .map(|value| value.as_deref().unwrap_or(NO_VALUE))
            .collect()
    }

    pub(crate) fn title(&self) -> String {
        self.labels().join(" × ")
    }

    pub(crate) fn finished_trials(&self) -> u64 {
        self.counts.replied + self.counts.errors
    }
}
