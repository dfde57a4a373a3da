//! A history as one table, for CSV and JSONL. Programs rely on its columns.

use std::collections::BTreeSet;

use repeval_core::Word;
use serde_json::{Value, json};

use super::History;
use super::entry::Entry;
use crate::answer::Flat;

const COLUMNS: &[&str] = &[
    "model",
    "condition",
    "run",
    "created_at",
    "scoring",
    "metric",
    "value",
    "low",
    "high",
    "clusters",
    "trials",
    "errors",
    "reused",
    "cost_usd",
    "latency_p50_ms",
    "latency_p95_ms",
    "mean_input_tokens",
    "mean_output_tokens",
    "returned_models",
    "fingerprints",
    "upstreams",
    "against",
    "diff",
    "diff_low",
    "diff_high",
    "p",
    "p_adjusted",
    "replies",
    "identical",
    "changes",
    "notes",
];

pub(super) fn table(history: &History) -> Flat {
    let rows = history.rows.iter().map(|entry| row(entry, history));
    Flat {
        columns: COLUMNS.iter().map(ToString::to_string).collect(),
        rows: rows.collect(),
    }
}

fn row(entry: &Entry, history: &History) -> Value {
    let mut row = json!(entry);
    row["metric"] = json!(history.metric);
    row["returned_models"] = joined(&entry.figures.returned_models);
    row["fingerprints"] = joined(&entry.figures.fingerprints);
    row["upstreams"] = joined(&entry.figures.upstreams);
    if let Value::Object(against) = row["against"].take() {
        for (key, value) in against {
            let column = if key == "run" { "against" } else { &key };
            row[column] = value;
        }
    }
    let kinds: Vec<&str> = entry.changes.iter().map(|one| one.kind.as_str()).collect();
    let texts: Vec<&str> = entry.changes.iter().map(|one| one.text.as_str()).collect();
    row["changes"] = json!(kinds.join(" "));
    row["notes"] = json!(texts.join("; "));
    row
}

fn joined(names: &BTreeSet<String>) -> Value {
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    json!(names.join(", "))
}
