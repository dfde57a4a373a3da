//! `--no-worse`, and gates on a difference.

use super::{COMPARE, Side, answering, outage, two_runs};
use crate::support::*;

const NO_WORSE: &str = "compare base.db new.db --no-worse 0.05";

#[test]
fn a_loss_is_ruled_out_shown_or_neither() {
    let level = |tasks| two_runs(tasks, |request, _| request.reply(RIGHT));
    level(56)
        .ok(NO_WORSE)
        .says("Gate --no-worse 0.05 on success holds.");
    level(55)
        .exits(5, NO_WORSE)
        .says("is undecided")
        .says("It has 55 tasks, and passing takes at least 56 tasks; about ");

    let third_lost = two_runs(36, |request, side| {
        answering(request, side == Side::Base || task_of(request) >= 12)
    });
    third_lost.exits(1, NO_WORSE).says("which shows a loss");
    for format in ["text", "md", "html", "latex", "json", "csv", "jsonl"] {
        third_lost
            .exits(1, &format!("{NO_WORSE} --format {format}"))
            .prints("fails")
            .prints("-0.5");
    }
    third_lost
        .exits(2, &format!("{COMPARE} --no-worse 5"))
        .says("write 0.05");
    third_lost
        .exits(2, &format!("{COMPARE} --no-worse -0.05"))
        .says("above 0");
}

#[test]
fn a_small_suite_does_not_pass_more_easily() {
    let project = two_runs(12, |request, side| {
        answering(request, side == Side::Base || task_of(request) >= 2)
    });
    project
        .exits(5, NO_WORSE)
        .says("neither shows a loss nor rules one out");
    // A gate that fails outweighs one that is undecided.
    project.exits(1, &format!("{NO_WORSE} --gate success.diff>=0"));
}

#[test]
fn missing_tasks_pass_no_gate_unless_they_are_allowed() {
    let simulator = always_right();
    let project = Project::new(&simulator, 120);
    project.ok("run suite --out base.db");
    project.ok("run suite --out new.db --limit 3");
    let gated = format!("{COMPARE} --gate success.diff.high>=0");
    let missing = "117 of the base's 120 tasks";
    project.exits(1, &gated).says(missing).prints(missing);
    project
        .ok(&format!("{gated} --allow-missing"))
        .says(missing);
    project
        .exits(5, &format!("{COMPARE} --no-worse 0.99"))
        .says(missing);
    project.ok("compare new.db base.db --gate success.diff.high>=0");
}

#[test]
fn errors_stop_a_gate_only_where_they_could_hide_a_loss() {
    let with_errors = |on: Side, errors: usize, wrong: usize| {
        two_runs(100, move |request, side| {
            if side == on && task_of(request) < errors {
                return outage();
            }
            answering(request, task_of(request) >= wrong)
        })
    };
    // The new side is right wherever the base got no reply, so nothing can be hidden.
    with_errors(Side::Base, 20, 0)
        .ok(NO_WORSE)
        .says("20 of the base's trials and 0 of the new side's got no reply");

    let base_was_down = with_errors(Side::Base, 20, 10);
    base_was_down.exits(5, NO_WORSE).says("could hide a loss");
    base_was_down.ok(&format!("{NO_WORSE} --allow-errors"));

    let new_is_down = with_errors(Side::New, 20, 0);
    new_is_down
        .exits(1, NO_WORSE)
        .says("only by the trials without a reply")
        .says("0 of the base's trials and 20 of the new side's got no reply");
    new_is_down.ok(&format!("{NO_WORSE} --allow-errors"));
    new_is_down
        .exits(1, &format!("{COMPARE} --gate errors.diff<=0.1"))
        .says("has 0.2000");
}

#[test]
fn cost_and_latency_are_gated_by_their_change() {
    let project = two_runs(20, |request, side| {
        let tokens = if side == Side::New { 20 } else { 10 };
        let usage = serde_json::json!({ "prompt_tokens": 9, "completion_tokens": tokens });
        request.reply(RIGHT).with("usage", usage)
    });
    project.ok(&format!(
        "{COMPARE} --gate cost_usd.diff<=0.1 --gate latency_p95_ms.diff<=60000"
    ));
    project
        .exits(1, &format!("{COMPARE} --gate cost_usd.diff<=0.09"))
        .says("a cost of $0.20, against $0.10");
    project
        .exits(1, &format!("{COMPARE} --gate latency_p99_ms.diff<=60000"))
        .says("p99 needs 100");
}

#[test]
fn a_changed_label_is_named_and_decides_no_gate_until_both_sides_have_it() {
    let simulator = always_right();
    let project = Project::new(&simulator, 10);
    project.ok("run suite --out base.db");
    project.relabel_as_sales("t0").ok("run suite --out new.db");

    let different = "different labels for 1 task";
    project.ok(COMPARE).prints(different);
    project
        .exits(5, &format!("{COMPARE} --no-worse 0.9"))
        .says(different);
    project
        .ok(&format!("{COMPARE} --gate field[team].diff>=-0.5"))
        .says(different);

    project.ok("rescore base.db --labels suite/tasks.jsonl");
    project
        .ok("compare base.db:scoring=latest new.db --no-worse 0.9")
        .never_prints(different);
}
