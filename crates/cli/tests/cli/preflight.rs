//! The preflight, which tries each cell on the `dev` tasks before its trials are paid for.

use std::collections::BTreeSet;

use repeval_simulator::Response;

use crate::support::*;

#[test]
fn a_preflight_needs_dev_tasks() {
    let simulator = always_right();
    let project = Project::new(&simulator, 5);
    project.manifest("preflight = true", &model("m", &simulator, ""));
    project.exits(2, RUN).says("`preflight` needs tasks");
    assert_eq!(simulator.count(), 0);
}

#[test]
fn a_cell_that_fails_its_preflight_is_left_out_with_the_evidence_and_never_shown_as_zero() {
    let support = Switch::default();
    let supported = support.clone();
    let refusal = Response::error(400, "this format is not supported");
    let simulator = failing_with(refusal, move |request| {
        request.body.contains("json_schema") && !supported.is_on()
    });
    let top = "
        preflight = true
        repeats = 2
    ";
    let model = model("m", &simulator, "price = { input = 0, output = 500 }");
    let project = Project::new(&simulator, 5);
    project
        .manifest(top, &(model + PLAIN_AND_STRICT))
        .set_aside_for_dev("t0");
    project
        .ok(RUN)
        .says("8/8 done")
        .prints("m × strict: compatibility not established")
        .prints("this format is not supported");

    let tasks_asked: Vec<_> = simulator.requests().iter().map(task_of).collect();
    assert_eq!(tasks_asked.len(), 2 + 8);
    assert_eq!(tasks_asked[..2], [0, 0]);
    assert_eq!(project.count("calls WHERE purpose = 'preflight'"), 2);
    assert_eq!(project.count("trials"), 8);

    let rates = fields_of_each(&project.rows("rates"), "condition n pending");
    assert_eq!(BTreeSet::from_iter(rates), ["plain 8 0".to_owned()].into());
    let costs = fields_of_each(&project.rows("cost"), "condition calls known_usd");
    assert_eq!(costs, ["plain 9 0.09", "strict 1 0"]);
    project
        .exits(1, "report run.db --gate success>=0")
        .says("the preflight left out");
    project.ok("resume run.db").says("The run is finished");

    support.turn_on();
    project
        .ok("resume run.db --retry-errors")
        .prints("16 trials; 16 replied");
}

#[test]
fn a_provider_that_is_down_at_the_start_does_not_fail_the_preflight() {
    let simulator = failing_with(busy(503), |request| request.number < 2);
    let project = Project::new(&simulator, 3);
    project
        .manifest("preflight = true", &model("m", &simulator, ""))
        .set_aside_for_dev("t0");
    project
        .ok("run suite --out run.db --retries 0")
        .says("answering again")
        .prints("100% 2/2");
}
