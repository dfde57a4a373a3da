//! Words a run as a whole: its size, how far it has come, and what it cost.

use repeval_core::text::count;
use repeval_core::{Spending, Usd};

use super::{imported, short_hash};
use crate::Report;

pub(crate) fn state(report: &Report) -> String {
    let experiment = &report.experiment;
    let suite = &experiment.name;
    let hash = short_hash(&report.suite_hash);

    let cells = count(experiment.cells.len() - report.left_out.len(), "cell");
    let tasks = count(report.breakdown.test_tasks, "task");
    let repeats = count(experiment.repeats, "repeat");
    let makes = match report.shard {
        Some(_) => "of which this shard has",
        None => "=",
    };
    let trials = count(report.counts.total(), "trial");
    let replied = report.counts.replied;
    let errors = count(report.counts.errors, "error");

    let mut scoring = report.scoring.name.clone();
    if report.scoring.is_post_hoc() {
        scoring += " (post hoc)";
    }
    if let Some(import) = &experiment.import {
        let up_to = if experiment.repeats > 1 { "up to " } else { "" };
        return format!(
            "{trials} {}: {cells}, {tasks}, {up_to}{repeats}; {replied} replied, {errors}. \
             Scoring: {scoring}.",
            imported::origin(import)
        );
    }
    format!(
        "Suite {suite} ({hash}): {cells} × {tasks} × {repeats} {makes} {trials}; \
         {replied} replied, {errors}. Scoring: {scoring}."
    )
}

pub(crate) fn total_cost(report: &Report) -> String {
    let mut repairs = Spending::default();
    let mut reused = Spending::default();
    for row in &report.rows {
        repairs += row.repairs;
        reused += row.reused;
    }
    let spending = &report.calls.spending;
    let remedy = if report.experiment.has_only_applications() {
        "a target can report it as `cost_usd`"
    } else {
        "a `price` on the model lets it be computed"
    };
    let mut text = match &report.experiment.import {
        Some(import) => format!(
            "Recorded cost: {}. {}",
            spending.summary(),
            imported::lacks(import, report.counts.total())
        ),
        None => format!(
            "{}. {}",
            count(spending.calls, "call"),
            cost(spending, remedy)
        ),
    };

    let further = [
        ("Repairs added", repairs),
        ("Apart from these, earlier runs paid for", reused),
        ("Apart from these, judging took", report.judge_spending),
        (
            "Apart from these, earlier runs paid the judge for",
            report.reused_judge_spending,
        ),
    ];
    for (opening, spending) in further {
        if spending.calls > 0 {
            let calls = count(spending.calls, "call");
            text += &format!(" {opening} {calls} (cost: {}).", spending.summary());
        }
    }
    text
}

/// `remedy` says how a cost can become known.
fn cost(spending: &Spending, remedy: &str) -> String {
    let known = spending.known_usd.rounded();
    if spending.unknown_calls == 0 {
        return format!("Cost: {known}.");
    }
    let unknown_calls = count(spending.unknown_calls, "call");
    let unknown = if spending.unknown_calls == spending.calls {
        "The cost is unknown".to_owned()
    } else {
        format!("Known cost: {known}. The cost of {unknown_calls} is unknown")
    };
    if spending.allowance_usd == Usd::ZERO {
        return format!("{unknown}; {remedy}.");
    }
    let allowance = spending.allowance_usd.rounded();
    format!("{unknown}, and could be up to {allowance}. A budget counts that much for it.")
}
