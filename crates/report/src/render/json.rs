//! `report --format json`. Programs rely on its keys.

use repeval_core::{Experiment, Import, Spending};
use repeval_storage::DraftedLabel;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::GateResult;
use crate::figures::{Leaderboard, Report};
use crate::sections::methods;
use crate::wording::caveats;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Whole<'a> {
    #[serde(flatten)]
    head: Value,
    rows: Rows<'a>,
    methods: Vec<String>,
    judge_reused_cost: Spending,
    leaderboard: Option<Value>,
    gates: &'a [GateResult],
    #[serde(skip_serializing_if = "Option::is_none")]
    subset: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    import: Option<&'a Import>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    drafted_labels: &'a [DraftedLabel],
}

/// Written one at a time, since a tree of values takes many times the memory of its text.
struct Rows<'a>(&'a Report);

pub(super) fn render(report: &Report) -> String {
    let experiment = &report.experiment;
    let scoring = &report.scoring;
    let head = json!({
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
            "has_grades": scoring.has_grades(),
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
    });
    let whole = Whole {
        head,
        rows: Rows(report),
        methods: methods::lines(report),
        judge_reused_cost: report.reused_judge_spending,
        leaderboard: report
            .leaderboard
            .as_ref()
            .map(|board| leaderboard(report, board)),
        gates: &report.gates,
        subset: subset(experiment),
        import: experiment.import.as_ref(),
        drafted_labels: &report.drafted_labels,
    };
    serde_json::to_string_pretty(&whole).expect("figures are always JSON") + "\n"
}

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(report) = self;
        let by = &report.breakdown.by;
        let rows = report.rows.iter();
        serializer.collect_seq(rows.map(|row| report.keyed(by, &row.key, json!(row))))
    }
}

fn leaderboard(report: &Report, board: &Leaderboard) -> Value {
    let mut rows = Vec::new();
    for contest in &board.contests {
        for (entry, figures) in contest.as_json() {
            rows.push(report.keyed(&board.by, &entry.key, figures));
        }
    }
    json!({
        "metric": board.metric,
        "by": board.by,
        "tasks": board.tasks,
        "tasks_left_out": board.tasks_left_out,
        "rows": rows,
    })
}

fn subset(experiment: &Experiment) -> Option<Value> {
    let subset = experiment.subset.as_ref();
    Some(json!({
        "description": experiment.describe_subset()?,
        "limit": experiment.task_limit,
        "choice": subset.map(|subset| &subset.choice),
        "failed_in": subset.map(|subset| &subset.failed_in),
        "tasks": subset.map(|subset| subset.tasks),
        "cells": subset.map(|subset| subset.cells),
    }))
}

fn warnings(report: &Report) -> Vec<String> {
    let mut warnings = Vec::from_iter(caveats::unfinished(report));
    warnings.extend(caveats::warnings(report));
    warnings.extend(caveats::temperatures(report));
    warnings.extend(caveats::lack_of_grades(report));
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
