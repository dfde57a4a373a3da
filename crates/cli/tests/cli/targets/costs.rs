//! A budget, kept by what a target reports.

use super::*;

fn answering(line: &str, more: &str) -> Project {
    let project = project_of(&format!("{KEPT_ALIVE}{more}"), 10);
    let program = format!("import sys\nfor _ in sys.stdin:\n    print('{line}')\n");
    project.write("suite/app.py", program);
    project
}

#[test]
fn reported_costs_stop_at_the_budget_at_any_concurrency_and_across_resumes() {
    let project = answering(r#"{"output": {"team": "billing"}, "cost_usd": 0.3}"#, "");
    project
        .exits(3, &format!("{RUN_IT} --budget 1"))
        .says("Stopped at the budget");
    assert_eq!(project.count("calls"), 3);
    project.exits(3, RESUME_IT);
    assert_eq!(project.count("calls"), 3);
    project
        .ok(&format!("{RESUME_IT} --budget 3"))
        .prints("$3.00");
    assert_eq!(outcomes(&project), ["ok"; 10]);
}

#[test]
fn reported_tokens_are_priced() {
    let line = r#"{"output": 1, "input_tokens": 1000, "output_tokens": 100}"#;
    let project = answering(line, "price = { input = 1, output = 10 }");
    project.ok(RUN_IT);
    assert_eq!(project.trial("t0")["cost_usd"], "0.002");
}

#[test]
fn what_a_target_does_not_report_is_unknown_and_never_zero() {
    let project = answering(r#"{"output": 1}"#, "");
    project
        .ok(RUN_IT)
        .prints("10 calls. The cost is unknown")
        .never_prints("$0.00");
    project
        .ok("export run.db --table cost --format jsonl")
        .prints(r#""input_tokens":null,"output_tokens":null"#);
}

#[test]
fn a_budget_that_cannot_be_kept_is_never_passed_over() {
    let silent = answering(r#"{"output": 1}"#, "");
    silent
        .exits(3, &format!("{RUN_IT} --budget 1"))
        .says("has no cost_usd");
    assert_eq!(silent.count("calls"), 1);

    project_of(FUNCTION, 1)
        .exits(2, &format!("{RUN_IT} --budget 1"))
        .says("has no way to report a cost");
}
