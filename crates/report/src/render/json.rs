//! `report --format json`. Programs rely on its keys.

use serde_json::{Map, Value, json};

use crate::figures::{Report, Row};
use crate::sections::methods;
use crate::wording::caveats;

const FORMAT_VERSION: u32 = 1;

pub(super) fn render(report: &Report) -> String {
    let experiment = &report.experiment;
    let scoring = &report.scoring;
    let rows: Vec<Value> = report.rows.iter().map(|one| row(report, one)).collect();
    let whole = json!({
        "format": FORMAT_VERSION,
        "run": report.run,
        "suite": experiment.name,
        "suite_hash": report.suite_hash,
        "scoring": {
            "name": scoring.name,
            "post_hoc": scoring.is_post_hoc(),
            "hash": scoring.hash,
            "verifier_hash": scoring.verifier_hash,
            "labels_hash": scoring.labels_hash,
            "judge": scoring.basis.judge,
            "review": scoring.basis.review,
        },
        "finished": report.counts.pending == 0,
        "shard": report.shard,
        "counts": report.counts,
        "cost": report.calls.spending,
        "judge_cost": report.judge_spending,
        "warnings": warnings(report),
        "exclusions": experiment.exclusions,
        "skipped_tasks": experiment.skipped_tasks,
        "reused": report.reuses,
        "not_established": cells_left_out(report),
        "by": report.breakdown.by,
        "rows": rows,
        "methods": methods::lines(report),
        "judge_reused_cost": report.reused_judge_spending,
    });
    format!("{whole:#}\n")
}

/// The row's value for each dimension, and then its figures.
fn row(report: &Report, row: &Row) -> Value {
    let mut fields = Map::new();
    for (dimension, value) in report.breakdown.by.iter().zip(&row.key) {
        fields.insert(dimension.to_string(), json!(value));
    }
    if let Value::Object(figures) = json!(row) {
        fields.extend(figures);
    }
    Value::Object(fields)
}

fn warnings(report: &Report) -> Vec<String> {
    let mut warnings = Vec::from_iter(caveats::unfinished(report));
    warnings.extend(caveats::warnings(report));
    warnings
}

fn cells_left_out(report: &Report) -> Vec<Value> {
    let experiment = &report.experiment;
    let cells = report.left_out.iter().map(|left_out| {
        json!({
            "model": experiment.model_of(left_out.cell).name,
            "condition": experiment.condition_of(left_out.cell).name,
            "evidence": left_out.evidence,
        })
    });
    cells.collect()
}
