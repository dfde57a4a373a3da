//! The rows of the tables that are made from a report's figures.

use std::iter;

use serde_json::{Value, json};

use super::ExportTable;
use crate::figures::{Class, Metric, Report, Row};

/// What `table` has of one row of the report.
pub(super) fn rows(table: ExportTable, row: &Row) -> Box<dyn Iterator<Item = Value> + '_> {
    match table {
        ExportTable::Rates => Box::new(rates(row)),
        ExportTable::Causes => Box::new(row.causes_by_path.iter().map(|count| json!(count))),
        ExportTable::Fields => Box::new(fields(row)),
        ExportTable::Cost => Box::new(iter::once(cost(row))),
        ExportTable::Metrics => Box::new(metrics(row)),
        ExportTable::Confusion => Box::new(confusion(row)),
        ExportTable::Classes => Box::new(classes(row)),
        ExportTable::Repeats => Box::new(repeats(row)),
        ExportTable::Trials | ExportTable::Calls | ExportTable::Ranks => Box::new(iter::empty()),
    }
}

/// The judge's calls belong to no row of the report.
pub(super) fn judge_cost(report: &Report) -> Value {
    let mut exported = json!(report.judge_spending);
    exported["purpose"] = json!("judge");
    let reused = &report.reused_judge_spending;
    if reused.calls > 0 {
        exported["reused_calls"] = json!(reused.calls);
        exported["reused_usd"] = json!(reused.whole_cost());
    }
    exported
}

fn rates(row: &Row) -> impl Iterator<Item = Value> {
    row.rates.iter().map(|(metric, rate)| {
        let mut exported = with(json!(rate), "metric", json!(metric));
        if *metric == Metric::Success
            && let Some(corrected) = row.corrected.and_then(|corrected| corrected.interval)
        {
            exported["corrected"] = json!(corrected.rate);
            exported["corrected_low"] = json!(corrected.low);
            exported["corrected_high"] = json!(corrected.high);
        }
        exported
    })
}

fn fields(row: &Row) -> impl Iterator<Item = Value> {
    row.fields.iter().map(|(name, field)| {
        let mut exported = with(json!(field), "field", json!(name));
        for grade in ["precision", "recall", "f1"] {
            flatten_interval(&mut exported, grade, "value");
        }
        exported
    })
}

fn metrics(row: &Row) -> impl Iterator<Item = Value> {
    let metrics = row.metrics.iter();
    metrics.map(|(metric, figure)| with(json!(figure), "metric", json!(metric)))
}

fn confusion(row: &Row) -> impl Iterator<Item = Value> {
    row.confusion.iter().flat_map(|(field, confusion)| {
        let counts = confusion.counts.iter();
        counts.map(move |count| with(json!(count), "field", json!(field)))
    })
}

fn classes(row: &Row) -> impl Iterator<Item = Value> {
    row.confusion
        .iter()
        .flat_map(|(field, confusion)| confusion.classes.iter().map(move |one| class(field, one)))
}

fn class(field: &str, class: &Class) -> Value {
    let mut exported = with(json!(class), "field", json!(field));
    exported["right"] = json!(class.recall.passed);
    exported["expected"] = json!(class.recall.n);
    exported["given"] = json!(class.precision.n);
    flatten_interval(&mut exported, "precision", "rate");
    flatten_interval(&mut exported, "recall", "rate");
    exported
}

/// Turns the object at `name` into three columns: `name`, `name_low` and `name_high`.
fn flatten_interval(exported: &mut Value, name: &str, key_of_value: &str) {
    let figure = exported[name].take();
    exported[name] = figure[key_of_value].clone();
    for end in ["low", "high"] {
        exported[format!("{name}_{end}")] = figure[end].clone();
    }
}

fn repeats(row: &Row) -> impl Iterator<Item = Value> {
    let each_k = row.repeats.iter().flat_map(|one| one.draws.each_k());
    each_k.flat_map(|at_k| {
        let figures = [("pass_all", at_k.pass_all), ("pass_any", at_k.pass_any)];
        figures.map(|(metric, figure)| {
            let named = with(json!(figure), "metric", json!(metric));
            with(named, "k", json!(at_k.k))
        })
    })
}

fn with(mut object: Value, key: &str, value: Value) -> Value {
    object[key] = value;
    object
}

fn cost(row: &Row) -> Value {
    let mut exported = json!(row.spending);
    exported["purpose"] = json!("trial");
    exported["input_tokens"] = json!(row.input_tokens);
    exported["output_tokens"] = json!(row.output_tokens);
    exported["reused_calls"] = json!(row.reused.calls);
    exported["reused_usd"] = json!(row.reused.whole_cost());
    exported["repair_calls"] = json!(row.repairs.calls);
    exported["repair_usd"] = json!(row.repairs.whole_cost());
    exported
}
