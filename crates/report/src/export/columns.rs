//! The columns of each exported table but `trials`, which has its own module. Programs rely on
//! them, so a new one goes at the end.

use std::borrow::Cow;
use std::fmt::Display;

use serde_json::Value;

use super::{ExportFormat, ExportTable, trials};

#[derive(Clone)]
pub(super) struct Column {
    pub(super) name: Cow<'static, str>,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Money too, so that it stays exact.
    Text,
    Integer,
    Fraction,
    Boolean,
    /// Any JSON, so a string keeps its quotes.
    Json,
    /// Only in Parquet: `NAME_number` is the money of the column `NAME`, as a number.
    Dollars,
    /// Only in Parquet: `NAME_utc` is the time of the column `NAME`, as a timestamp.
    Time,
}

impl ExportTable {
    /// After the `--by` columns, for the tables that have them.
    pub(super) fn columns(self) -> Vec<Column> {
        let columns = match self {
            Self::Rates => RATES,
            Self::Causes => CAUSES,
            Self::Fields => FIELDS,
            Self::Cost => COST,
            Self::Trials => return trials::columns(),
            Self::Calls => CALLS,
            Self::Metrics => METRICS,
            Self::Confusion => CONFUSION,
            Self::Classes => CLASSES,
            Self::Repeats => REPEATS,
            Self::Ranks => RANKS,
        };
        columns.to_vec()
    }
}

const RATES: &[Column] = &[
    Column::new("metric", Kind::Text),
    Column::new("passed", Kind::Integer),
    Column::new("n", Kind::Integer),
    Column::new("rate", Kind::Fraction),
    Column::new("low", Kind::Fraction),
    Column::new("high", Kind::Fraction),
    Column::new("clusters", Kind::Integer),
    Column::new("errors", Kind::Integer),
    Column::new("unscored", Kind::Integer),
    Column::new("pending", Kind::Integer),
    Column::new("scoring", Kind::Text),
    Column::new("post_hoc", Kind::Boolean),
    Column::new("judge_validated", Kind::Boolean),
    Column::new("judge_agreement", Kind::Fraction),
    Column::new("judge_kappa", Kind::Fraction),
    Column::new("unit", Kind::Text),
    Column::new("corrected", Kind::Fraction),
    Column::new("corrected_low", Kind::Fraction),
    Column::new("corrected_high", Kind::Fraction),
];

const CAUSES: &[Column] = &[
    Column::new("layer", Kind::Text),
    Column::new("cause", Kind::Text),
    Column::new("path", Kind::Text),
    Column::new("trials", Kind::Integer),
    Column::new("rule", Kind::Text),
    Column::new("tolerated", Kind::Boolean),
    Column::new("scoring", Kind::Text),
    Column::new("post_hoc", Kind::Boolean),
];

const FIELDS: &[Column] = &[
    Column::new("field", Kind::Text),
    Column::new("passed", Kind::Integer),
    Column::new("n", Kind::Integer),
    Column::new("rate", Kind::Fraction),
    Column::new("low", Kind::Fraction),
    Column::new("high", Kind::Fraction),
    Column::new("clusters", Kind::Integer),
    Column::new("scoring", Kind::Text),
    Column::new("post_hoc", Kind::Boolean),
    Column::new("unit", Kind::Text),
    Column::new("precision", Kind::Fraction),
    Column::new("precision_low", Kind::Fraction),
    Column::new("precision_high", Kind::Fraction),
    Column::new("recall", Kind::Fraction),
    Column::new("recall_low", Kind::Fraction),
    Column::new("recall_high", Kind::Fraction),
    Column::new("f1", Kind::Fraction),
    Column::new("f1_low", Kind::Fraction),
    Column::new("f1_high", Kind::Fraction),
    Column::new("values_right", Kind::Integer),
    Column::new("values_wanted", Kind::Integer),
    Column::new("values_given", Kind::Integer),
    Column::new("missed", Kind::Integer),
    Column::new("wrong", Kind::Integer),
    Column::new("invented", Kind::Integer),
];

const METRICS: &[Column] = &[
    Column::new("metric", Kind::Text),
    Column::new("value", Kind::Fraction),
    Column::new("low", Kind::Fraction),
    Column::new("high", Kind::Fraction),
    Column::new("clusters", Kind::Integer),
    Column::new("unit", Kind::Text),
    Column::new("scoring", Kind::Text),
    Column::new("post_hoc", Kind::Boolean),
];

const CONFUSION: &[Column] = &[
    Column::new("field", Kind::Text),
    Column::new("expected", Kind::Text),
    Column::new("given", Kind::Text),
    Column::new("count", Kind::Integer),
    Column::new("scoring", Kind::Text),
    Column::new("post_hoc", Kind::Boolean),
];

const CLASSES: &[Column] = &[
    Column::new("field", Kind::Text),
    Column::new("class", Kind::Text),
    Column::new("right", Kind::Integer),
    Column::new("expected", Kind::Integer),
    Column::new("given", Kind::Integer),
    Column::new("precision", Kind::Fraction),
    Column::new("precision_low", Kind::Fraction),
    Column::new("precision_high", Kind::Fraction),
    Column::new("recall", Kind::Fraction),
    Column::new("recall_low", Kind::Fraction),
    Column::new("recall_high", Kind::Fraction),
    Column::new("scoring", Kind::Text),
    Column::new("post_hoc", Kind::Boolean),
];

const REPEATS: &[Column] = &[
    Column::new("metric", Kind::Text),
    Column::new("k", Kind::Integer),
    Column::new("value", Kind::Fraction),
    Column::new("low", Kind::Fraction),
    Column::new("high", Kind::Fraction),
    Column::new("clusters", Kind::Integer),
    Column::new("unit", Kind::Text),
    Column::new("scoring", Kind::Text),
    Column::new("post_hoc", Kind::Boolean),
];

const RANKS: &[Column] = &[
    Column::new("metric", Kind::Text),
    Column::new("value", Kind::Fraction),
    Column::new("low", Kind::Fraction),
    Column::new("high", Kind::Fraction),
    Column::new("rank_low", Kind::Integer),
    Column::new("rank_high", Kind::Integer),
    Column::new("clusters", Kind::Integer),
    Column::new("unit", Kind::Text),
    Column::new("trials", Kind::Integer),
    Column::new("tasks_left_out", Kind::Integer),
    Column::new("winner", Kind::Boolean),
    Column::new("scoring", Kind::Text),
    Column::new("post_hoc", Kind::Boolean),
    Column::new("judge_validated", Kind::Boolean),
];

const COST: &[Column] = &[
    Column::new("calls", Kind::Integer),
    Column::new("known_usd", Kind::Text),
    Column::new("unknown_calls", Kind::Integer),
    Column::new("allowance_usd", Kind::Text),
    Column::new("input_tokens", Kind::Integer),
    Column::new("output_tokens", Kind::Integer),
    Column::new("repair_calls", Kind::Integer),
    Column::new("repair_usd", Kind::Text),
    Column::new("purpose", Kind::Text),
    Column::new("reused_calls", Kind::Integer),
    Column::new("reused_usd", Kind::Text),
    Column::new("known_usd_number", Kind::Dollars),
    Column::new("allowance_usd_number", Kind::Dollars),
    Column::new("repair_usd_number", Kind::Dollars),
    Column::new("reused_usd_number", Kind::Dollars),
];

const CALLS: &[Column] = &[
    Column::new("trial", Kind::Text),
    Column::new("purpose", Kind::Text),
    Column::new("turn", Kind::Integer),
    Column::new("attempt", Kind::Integer),
    Column::new("http_status", Kind::Integer),
    Column::new("requested_model", Kind::Text),
    Column::new("returned_model", Kind::Text),
    Column::new("request", Kind::Text),
    Column::new("response", Kind::Text),
    Column::new("error", Kind::Text),
    Column::new("cost_usd", Kind::Text),
    Column::new("allowance_usd", Kind::Text),
    Column::new("started_at", Kind::Text),
    Column::new("latency_ms", Kind::Integer),
    Column::new("model", Kind::Text),
    Column::new("condition", Kind::Text),
    Column::new("state", Kind::Text),
    Column::new("stop", Kind::Text),
    Column::new("input_tokens", Kind::Integer),
    Column::new("output_tokens", Kind::Integer),
    Column::new("upstream", Kind::Text),
    Column::new("fingerprint", Kind::Text),
    Column::new("request_id", Kind::Text),
    Column::new("reused_from", Kind::Text),
    Column::new("cost_usd_number", Kind::Dollars),
    Column::new("allowance_usd_number", Kind::Dollars),
    Column::new("started_at_utc", Kind::Time),
    Column::new("reasoning", Kind::Text),
    Column::new("log", Kind::Text),
    Column::new("first_token_ms", Kind::Integer),
];

impl Column {
    pub(super) const fn new(name: &'static str, kind: Kind) -> Self {
        Self {
            name: Cow::Borrowed(name),
            kind,
        }
    }

    /// For a name that is not known in advance.
    pub(super) fn of_text(name: impl Display) -> Self {
        Self {
            name: name.to_string().into(),
            kind: Kind::Text,
        }
    }

    /// Null if the row lacks it.
    pub(super) fn value_in<'a>(&self, row: &'a Value) -> &'a Value {
        &row[self.exact_twin().unwrap_or(&self.name)]
    }

    pub(super) fn is_in(&self, format: ExportFormat) -> bool {
        format == ExportFormat::Parquet || self.exact_twin().is_none()
    }

    /// The column of text that this one repeats in a type of Parquet's.
    fn exact_twin(&self) -> Option<&str> {
        match self.kind {
            Kind::Dollars => self.name.strip_suffix("_number"),
            Kind::Time => self.name.strip_suffix("_utc"),
            _ => None,
        }
    }
}
