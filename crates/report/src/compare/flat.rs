//! A comparison as one table, for CSV and JSONL. Programs rely on its columns.

use indexmap::IndexSet;
use repeval_core::Usd;
use serde_json::{Value, json};

use super::row::{Kind, Row};
use super::usage::SideUsage;
use super::{Comparison, Pair};
use crate::GateResult;
use crate::answer::Flat;

/// After `base`, `new` and the `--by` columns.
const COLUMNS: [&str; 16] = [
    "kind",
    "metric",
    "subset",
    "base_value",
    "base_n",
    "new_value",
    "new_n",
    "diff",
    "low",
    "high",
    "p",
    "p_adjusted",
    "change",
    "clusters",
    "unit",
    "verdict",
];

pub(super) fn table(comparison: &Comparison) -> Flat {
    let mut by = IndexSet::new();
    let mut rows = Vec::new();
    for pair in &comparison.pairs {
        by.extend(pair.rows.iter().flat_map(|row| row.by.keys().cloned()));
        let figures = pair.rows.iter().chain(&pair.details).map(figure);
        for mut row in figures.chain(usage(pair)) {
            row["base"] = json!(pair.base);
            row["new"] = json!(pair.new);
            rows.push(row);
        }
    }
    rows.extend(comparison.gates.iter().flat_map(gate));

    let mut columns = vec!["base".to_owned(), "new".to_owned()];
    columns.extend(by);
    columns.extend(COLUMNS.map(str::to_owned));
    Flat { columns, rows }
}

fn figure(row: &Row) -> Value {
    let mut flat = json!({
        "kind": row.kind,
        "metric": row.metric,
        "base_value": row.base.interval.rate,
        "base_n": row.base.n as u64,
        "new_value": row.new.interval.rate,
        "new_n": row.new.n as u64,
        "diff": row.diff.rate,
        "low": row.diff.low,
        "high": row.diff.high,
        "p": row.p,
        "p_adjusted": row.p_adjusted,
        "change": row.change,
        "clusters": row.clusters,
        "unit": row.unit,
    });
    for (column, value) in &row.by {
        if row.kind == Kind::Subset {
            flat["subset"] = json!(format!("{column}={}", value.as_deref().unwrap_or_default()));
        } else {
            flat[column] = json!(value);
        }
    }
    flat
}

fn usage(pair: &Pair) -> Vec<Value> {
    let row = |metric: &str, value: fn(&SideUsage) -> Option<f64>| {
        let base = value(&pair.usage.base);
        let new = value(&pair.usage.new);
        json!({
            "kind": "usage",
            "metric": metric,
            "base_value": base,
            "new_value": new,
            "diff": new.zip(base).map(|(new, base)| new - base),
        })
    };
    vec![
        row("mean_cost_usd", |side| {
            side.cost_of_a_trial().map(Usd::to_f64)
        }),
        row("mean_input_tokens", |side| side.mean_input_tokens),
        row("mean_output_tokens", |side| side.mean_output_tokens),
        row("latency_p50_ms", |side| {
            side.latency_p50_ms.map(|ms| ms as f64)
        }),
        row("latency_p95_ms", |side| {
            side.latency_p95_ms.map(|ms| ms as f64)
        }),
    ]
}

/// A line for each row under the gate, all with the verdict of the gate as a whole.
fn gate(result: &GateResult) -> Vec<Value> {
    let whole = json!({ "kind": "gate", "metric": result.gate, "verdict": result.verdict });
    let mut lines = Vec::new();
    for row in &result.rows {
        let mut line = whole.clone();
        line["subset"] = json!(row.row);
        line["diff"] = json!(row.value);
        line["low"] = json!(row.low);
        line["high"] = json!(row.high);
        lines.push(line);
    }
    if lines.is_empty() {
        lines.push(whole);
    }
    lines
}
