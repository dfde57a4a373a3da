//! Gates, which turn a report into an exit code.

use std::time::Duration;

use repeval_simulator::{Response, Simulator};
use serde_json::json;

use crate::support::*;

#[test]
fn a_gate_holds_every_row_to_a_rate_a_lower_end_or_each_task() {
    let simulator = wrong_when(|request| task_of(request) == 7);
    let project = Project::new(&simulator, 20);
    project
        .exits(1, "run suite --out run.db --repeats 5 --gate success>=0.96")
        .says("m × prompt_only has 0.9500");

    for holding in ["success>=0.95", "success>=95%", "structure>=1"] {
        project.ok(&format!("report run.db --gate {holding}"));
    }
    for failing in ["success>0.95", "success.low>=0.9", "decision>=0"] {
        project.exits(1, &format!("report run.db --gate {failing}"));
    }
    for mistaken in ["succes>=1", "success>=95"] {
        project.exits(2, &format!("report run.db --gate {mistaken}"));
    }

    let each_task = "--gate structure.each_task>=1 --gate success.each_task>=0.8";
    project
        .exits(1, &format!("report run.db {each_task}"))
        .says("0/5 on its worst task, tickets/t7");
}

#[test]
fn a_scoring_whose_verifier_failed_passes_no_gate() {
    let simulator = always_right();
    let project = Project::new(&simulator, 2);
    project.ok(RUN);
    let verifier = "
        format = 1

        [[rules]]
        name = 'r'
        assert = 'output.nope'
    ";
    project.write_text("v.toml", verifier);
    project.ok("rescore run.db --verifier v.toml");
    project
        .exits(1, "report run.db --scoring v --gate structure>=0")
        .says("the verifier failed");
}

#[test]
fn an_unfinished_run_passes_no_gate() {
    let simulator = failing_with(no_credit(), |request| request.number == 3);
    let project = Project::new(&simulator, 5);
    project.exits(3, &format!("{RUN} --concurrency 1 --gate success>=0.5"));
    project
        .exits(1, "report run.db --gate success>=0.5")
        .says("unfinished, with 2 trials pending");
    project
        .exits(1, "compare run.db run.db --gate success.diff.high>=0")
        .says("unfinished");
    project
        .ok("resume run.db --gate success>=0.5")
        .says("holds");
}

/// Three cells. One model has a colon in its name, as a gate has after its filter.
fn project_with_three_cells(simulator: &Simulator) -> Project {
    let base_url = simulator.base_url();
    let cells = format!(
        "
        [models.'good:8b']
        provider = 'vllm'
        model = 'good:8b'
        base_url = '{base_url}'

        [models.bad]
        provider = 'vllm'
        model = 'bad'
        base_url = '{base_url}'

        [conditions.prompt]
        output = 'prompt_only'

        [conditions.schema]
        output = 'json_schema'

        [[exclude]]
        model = 'bad'
        condition = 'schema'
        reason = 'It has none.'
        "
    );
    let project = Project::new(simulator, 2);
    project.manifest("", &cells);
    project
}

#[test]
fn a_mistake_in_a_gates_filter_is_named_before_any_call() {
    let simulator = always_right();
    let project = project_with_three_cells(&simulator);
    let refused = |filter| project.exits(2, &format!("{RUN} --gate {filter}:success>=0"));
    refused("condition=shema").says("no condition `shema`: did you mean `schema`?");
    refused("model=bad,condition=schema").says("the suite excludes it");
    refused("modle=bad").says("did you mean `model`?");
    refused("model=bad,model=good:8b").says("`model` is given twice");
    refused("schema").says("is not KEY=VALUE");
    refused("family=ticket").says("no family `ticket`: did you mean `tickets`?");
    refused("tags.lang=de").says("no tags.lang `de`");
    let misspelt = format!("{RUN} --gate sucess>=0");
    project.exits(2, &misspelt).says("did you mean `success`?");
    assert_eq!(simulator.count(), 0);
    assert!(!project.path("run.db").exists());
}

#[test]
fn a_gate_may_be_narrowed_to_a_model_or_a_condition() {
    let simulator = wrong_when(|request| {
        let body = request.json();
        body["model"] != "good:8b" || body.get("response_format").is_none()
    });
    let project = project_with_three_cells(&simulator);
    project
        .ok(&format!("{RUN} --gate condition=schema:success>=1"))
        .says("holds");
    project.ok("report run.db --gate model=good:8b,condition=schema:success.each_task>=1");
    project
        .exits(1, "report run.db --gate model=good:8b:success>=1")
        .says("good:8b × prompt has 0.0000")
        .never_says("bad ×");

    let pooled = "report run.db --by model --gate condition=schema:success>=1";
    project.ok(pooled).says("with condition=schema, has 1.0000");
    let compared = "compare run.db run.db --gate condition=schema:success.diff>=0";
    project.ok(compared).says("good:8b × schema has 0.0000");
}

/// Of 40 tasks, the first 20 are German controls.
fn project_with_groups_and_tags(simulator: &Simulator) -> Project {
    let task = |number: usize| {
        let (group, lang) = if number < 20 {
            ("control", "de")
        } else {
            ("attack", "en")
        };
        let id = format!("t{number}");
        json!({
            "id": id, "group": group, "tags": { "lang": lang },
            "input": { "text": id }, "expect": { "team": "billing" },
        })
    };
    let project = Project::new(simulator, 0);
    project
        .write_lines("suite/tasks.jsonl", (0..40).map(task))
        .manifest("", &model("m", simulator, A_CENT_A_CALL));
    project
}

#[test]
fn gates_take_fields_groups_tags_graded_metrics_latency_and_cost() {
    let simulator = wrong_when(|request| task_of(request) >= 30);
    let project = project_with_groups_and_tags(&simulator);
    project.ok(&format!("{RUN} --gate tags.lang=de:success>=1"));

    let holding = [
        "group=control:success>=1",
        "field[/team]>=0.5",
        "group=control:field[/team].low>=0.8",
        "tags.lang=de:f1>=1",
        "errors<=0",
        "latency_p95_ms<=60000",
        "cost_usd<=0.4",
        "group=attack:cost_usd<=0.2",
    ];
    project.ok(&format!(
        "report run.db --gate {}",
        holding.join(" --gate ")
    ));
    let failing = [
        ("tags.lang=en:success>=0.6", "has 0.5000 (95% interval"),
        ("field[/team]>=0.6", "attack has 0.5000"),
        ("field[/teams]>=0", "no trial is judged for field[/teams]"),
        ("recall>=0.6", "attack has 0.5000"),
        ("cost_usd<=0.39", "the run has a cost of $0.40"),
        (
            "latency_p99_ms<=60000",
            "only 20 replies, and p99 needs 100",
        ),
    ];
    for (gate, reason) in failing {
        project
            .exits(1, &format!("report run.db --gate {gate}"))
            .says(reason);
    }
    for mistaken in [
        "cost_usd.low<=1",
        "latency_p90_ms<=1",
        "errors<=2",
        "cost_usd<=NaN",
    ] {
        project.exits(2, &format!("report run.db --gate {mistaken}"));
    }
}

#[test]
fn what_is_unknown_or_hidden_by_errors_passes_no_gate() {
    let simulator = Simulator::start(|request| match task_of(request) {
        0..5 => Response::error(500, "down").after(Duration::from_millis(1500)),
        5..8 => request.reply("I cannot say."),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 40);
    project.ok(&format!("{RUN} --retries 0 --outage 0"));
    let failing = [
        ("field[/team]>=0.95", "could hide a loss"),
        ("precision>=0.95", "could hide a loss"),
        (
            "latency_p95_ms<=1400",
            "only without its calls that timed out or failed",
        ),
        ("success>=0.9", "has 0.8000"),
    ];
    for (gate, reason) in failing {
        let command = format!("report run.db --gate {gate}");
        project.exits(1, &command).says(reason);
        project.ok(&format!("{command} --allow-errors"));
    }
    project.ok("report run.db --gate field[/team]>=0.8 --gate errors<=0.125");
    project
        .exits(1, "report run.db --gate errors<=0.01")
        .says("has 0.1250");
    project
        .exits(1, "report run.db --gate cost_usd<=9")
        .says("of unknown cost");
}

#[test]
fn every_format_carries_the_verdict_with_its_interval() {
    let simulator = wrong_when(|request| task_of(request) < 10);
    let project = Project::new(&simulator, 20);
    project.ok(RUN);
    for format in ["text", "md", "html", "latex", "json", "junit"] {
        let report =
            |threshold| format!("report run.db --format {format} --gate success>={threshold}");
        let failed = project
            .exits(1, &report(0.9))
            .prints("fails")
            .prints("0.282");
        failed.never_prints("holds.");
        project.ok(&report(0.4)).prints("holds").prints("0.282");
    }
}
