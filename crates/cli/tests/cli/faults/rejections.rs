//! A set-up that the provider refuses is not the model's failure.

use std::time::Duration;

use repeval_simulator::{Request, Response, Simulator};

use crate::support::*;

const REFUSAL: &str = "Function calling with a response mime type is unsupported";

fn rejection(request: &Request) -> Response {
    let message = format!("{REFUSAL} (request req_{})", request.number);
    Response::error(400, &message)
}

fn rejecting_schemas() -> Simulator {
    Simulator::start(|request| {
        if request.body.contains("response_format") {
            return rejection(request);
        }
        request.reply(RIGHT)
    })
}

fn with_two_cells(simulator: &Simulator, tasks: usize) -> Project {
    let project = Project::new(simulator, tasks);
    let model = model("m", simulator, "");
    project.manifest("", &format!("{model}{PLAIN_AND_STRICT}"));
    project
}

#[test]
fn a_cell_whose_first_calls_meet_one_rejection_stops_while_the_others_go_on() {
    let simulator = rejecting_schemas();
    let project = with_two_cells(&simulator, 100);
    project
        .exits(3, RUN)
        .says("Stopped m × strict")
        .says(REFUSAL)
        .says("100 trials pending")
        .prints("100% 100/100");
    assert!(simulator.count() < 130, "{}", simulator.count());

    project
        .ok("resume run.db --count-rejections")
        .prints("100 replied, 100 errors");
}

#[test]
fn a_small_cell_that_is_rejected_whole_stays_pending() {
    let simulator = rejecting_schemas();
    with_two_cells(&simulator, 3)
        .exits(3, RUN)
        .says("3 trials pending");
}

#[test]
fn a_suite_that_studies_rejections_counts_them() {
    let simulator = Simulator::start(rejection);
    let project = Project::new(&simulator, 20);
    let model = model("m", &simulator, "");
    project.manifest("limits = { count_rejections = true }", &model);
    project.ok(RUN).prints("20 errors");
}

#[test]
fn quick_rejections_do_not_stop_a_cell_whose_reply_is_still_on_its_way() {
    let simulator = Simulator::start(|request| match request.number {
        0 => request.reply(RIGHT).after(Duration::from_millis(500)),
        _ => rejection(request),
    });
    Project::new(&simulator, 30)
        .ok(RUN)
        .prints("1 replied, 29 errors");
}

#[test]
fn a_cell_that_had_a_reply_before_a_resume_is_not_stopped() {
    let simulator = Simulator::start(|request| match request.number {
        0 => request.reply(RIGHT),
        1 => no_credit(),
        _ => rejection(request),
    });
    let project = Project::new(&simulator, 20);
    project.exits(3, &format!("{RUN} --concurrency 1"));
    project.ok("resume run.db").prints("1 replied, 19 errors");
}

#[test]
fn rejections_in_different_words_are_each_their_trials_own() {
    let simulator = Simulator::start(|request| {
        let keyword = ["oneOf", "allOf"][task_of(request) % 2];
        Response::error(400, &format!("The schema may not use {keyword}"))
    });
    Project::new(&simulator, 12).ok(RUN).prints("12 errors");
}

#[test]
fn prompts_that_are_too_long_stop_a_cell_only_when_none_fits() {
    let too_long = || Response::error(400, "prompt is too long: 9000 tokens");
    let one_fits = failing_with(too_long(), |request| request.number < 20);
    Project::new(&one_fits, 21)
        .ok(&format!("{RUN} --concurrency 1"))
        .prints("1 replied, 20 errors");

    let none_fits = failing_with(too_long(), |_| true);
    Project::new(&none_fits, 21)
        .exits(3, RUN)
        .says("21 trials pending");
}
