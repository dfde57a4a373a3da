//! Gates, which turn a report into an exit code.

use repeval_simulator::Simulator;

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
    project.exits(2, pooled).says("add condition to --by");
    let compared = "compare run.db run.db --gate condition=schema:success.diff>=0";
    project.exits(2, compared).says("narrow the sides");
}
