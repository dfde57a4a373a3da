//! The figures of one row. Its fields, in their order, are the keys of `report --format json`.

use std::collections::BTreeMap;

use repeval_core::{Spending, Usd};
use repeval_storage::Counts;
use serde::Serialize;

use super::acceptance::Rejection;
use super::breakdown::Key;
use super::calls::Latency;
use super::causes::PathCount;
use super::confidence::Confidence;
use super::failures::Failures;
use super::repeats::{self, Repeats};
use super::retried::Retried;
use super::{
    CauseCount, Confusion, Corrected, Decided, Estimated, Field, Metric, Rate, Share, unit,
};
use crate::Measure;
use crate::statistics::Unit;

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
    pub(crate) fields: BTreeMap<String, Field>,
    pub(crate) decisions: Vec<Decided>,
    #[serde(serialize_with = "repeats::serialize_if_repeated")]
    pub(crate) repeats: Option<Repeats>,
    #[serde(rename = "calibration")]
    pub(crate) confidence: Option<Confidence>,
    pub(crate) latency_ms: Option<Latency>,
    /// Each is `None` where an imported reply lacks it.
    pub(crate) input_tokens: Option<u64>,
    pub(crate) output_tokens: Option<u64>,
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
    /// What the interval of success is clustered by.
    #[serde(serialize_with = "unit::serialize")]
    pub(crate) unit: Option<Unit>,
    pub(crate) accepted: Share,
    /// The commonest first.
    pub(crate) rejections: Vec<Rejection>,
    /// The graded metrics and own scores that apply to some trial.
    pub(crate) metrics: BTreeMap<Measure, Estimated>,
    /// By field.
    pub(crate) confusion: BTreeMap<String, Confusion>,
}

impl Row {
    pub(crate) fn labels(&self) -> Vec<&str> {
        labels(&self.key)
    }

    /// `None` without finished trials.
    pub(crate) fn success(&self) -> Option<&Share> {
        let share = &self.rates.get(&Metric::Success)?.share;
        (share.n > 0).then_some(share)
    }

    pub(crate) fn title(&self) -> String {
        self.labels().join(" × ")
    }

    pub(crate) fn finished_trials(&self) -> u64 {
        self.counts.replied + self.counts.errors
    }
}

/// A key as text for a table.
pub(crate) fn labels(key: &Key) -> Vec<&str> {
    key.iter()
        .map(|value| value.as_deref().unwrap_or(NO_VALUE))
        .collect()
}
