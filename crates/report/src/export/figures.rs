//! The rows of the tables that are made from a report's figures.

use repeval_core::{Spending, Usd};
use serde_json::{Value, json};

use super::ExportTable;
use crate::figures::{Metric, Report, Row};

/// What `table` has of one row of the report.
pub(super) fn rows(table: ExportTable, row: &Row) -> Vec<Value> {
    match table {
        ExportTable::Rates => rates(row),
        ExportTable::Causes => causes(row),
        ExportTable::Fields => fields(row),
        ExportTable::Cost => vec![cost(row)],
        ExportTable::Trials | ExportTable::Calls => Vec::new(),
    }
}

/// The judge's calls belong to no row of the report.
pub(super) fn judge_cost(report: &Report) -> Value {
    let mut exported = json!(report.judge_spending);
    exported["purpose"] = json!("judge");
    let reused = &report.reused_judge_spending;
    if reused.calls > 0 {
        exported["reused_calls"] = json!(reused.calls);
        exported["reused_usd"] = json!(whole_cost(reused));
    }
    exported
}

fn rates(row: &Row) -> Vec<Value> {
    let mut rows = Vec::new();
    for (metric, rate) in &row.rates {
        let mut exported = json!(rate);
        exported["metric"] = json!(metric);
        if *metric == Metric::Success
            && let Some(corrected) = row.corrected.and_then(|corrected| corrected.interval)
        {
            exported["corrected"] = json!(corrected.rate);
            exported["corrected_low"] = json!(corrected.low);
            exported["corrected_high"] = json!(corrected.high);
        }
        rows.push(exported);
    }
    rows
}

fn causes(row: &Row) -> Vec<Value> {
    row.causes_by_path
        .iter()
        .map(|count| json!(count))
        .collect()
}

fn fields(row: &Row) -> Vec<Value> {
    let mut rows = Vec::new();
    for (field, share) in &row.fields {
        let mut exported = json!(share);
        exported["field"] = json!(field);
        rows.push(exported);
    }
    rows
}

fn cost(row: &Row) -> Value {
    let mut exported = json!(row.spending);
    exported["purpose"] = json!("trial");
    exported["input_tokens"] = json!(row.input_tokens);
    exported["output_tokens"] = json!(row.output_tokens);
    exported["reused_calls"] = json!(row.reused.calls);
    exported["reused_usd"] = json!(whole_cost(&row.reused));
    exported["repair_calls"] = json!(row.repairs.calls);
    exported["repair_usd"] = json!(whole_cost(&row.repairs));
    exported
}

/// `None` if the cost of any call is unknown.
pub(super) fn whole_cost(spending: &Spending) -> Option<Usd> {
    if spending.unknown_calls > 0 {
        return None;
    }
    Some(spending.known_usd)
}
