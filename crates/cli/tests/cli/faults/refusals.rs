//! Faults that no retry mends: those of a whole model, and those of one request.

use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

fn error(status: u16, error: Value) -> Response {
    Response::json(status, &json!({ "error": error }))
}

/// Checks that `fault` stops its model after one call, while another model goes on.
#[track_caller]
fn run_stopped_by(fault: Response) -> Output {
    let simulator = failing_with(fault, |request| request.body.contains("bad-id"));
    let project = Project::new(&simulator, 10);
    let bad = model("bad", &simulator, "concurrency = 1");
    let good = model("good", &simulator, "");
    project.manifest("", &(bad + &good));
    let output = project
        .exits(3, RUN)
        .says("10 trials pending")
        .prints("Unfinished: 10 of 20 trials pending");

    assert_eq!(simulator.count(), 11);
    let untouched = "trials WHERE model = 'bad' AND status = 'pending' AND success IS NULL";
    assert_eq!(project.count(untouched), 10);
    assert_eq!(project.count("trials WHERE model = 'good' AND success"), 10);
    output
}

#[test]
fn missing_credentials_stop_a_model_while_the_others_go_on() {
    run_stopped_by(error(401, json!({ "message": "no" }))).says("No key was sent");
    run_stopped_by(error(400, json!("Incorrect API key provided."))).says("No key was sent");
    run_stopped_by(error(407, json!({ "message": "no" }))).says("The proxy wants credentials");
}

#[test]
fn a_refused_setting_stops_a_model_while_the_others_go_on() {
    let no_model = json!({ "message": "no such model" });
    run_stopped_by(error(404, no_model)).says("Check the model id `bad-id`");

    let from_upstream = json!({
        "message": "Provider returned error",
        "metadata": { "raw": "temperature is not supported" },
    });
    run_stopped_by(error(400, from_upstream)).says("That takes a new run");

    let temperature = json!({ "message": "Unsupported value", "param": "temperature" });
    run_stopped_by(error(400, temperature)).says(r#"temperature = "omit""#);

    let parameter = json!({ "message": "m", "param": "stop", "code": "unsupported_parameter" });
    run_stopped_by(error(400, parameter)).says("Mend the model's `params`");
}

#[test]
fn a_spent_quota_stops_a_model_while_the_others_go_on() {
    let spent = json!({ "message": "m", "code": "insufficient_quota" });
    run_stopped_by(error(429, spent)).says("quota or credit is spent");

    let for_a_day = Response::error(429, "m").header("retry-after", "86400");
    run_stopped_by(for_a_day).says("asks to wait 1440 minutes");
}

#[test]
fn an_omitted_temperature_is_not_sent_and_the_report_says_so() {
    let simulator = always_right();
    let project = Project::new(&simulator, 1);
    project.manifest("", &model("m", &simulator, "temperature = 'omit'"));
    project.ok(RUN).prints("m did not run at temperature zero");
    assert_eq!(simulator.requests()[0].json().get("temperature"), None);
}

#[test]
fn a_request_refused_for_itself_fails_only_its_trial_and_costs_nothing() {
    const OVERSIZED_BYTES: usize = 33 << 20;
    let simulator = Simulator::start(|request| match task_of(request) {
        0 => Response::error(
            400,
            "Invalid schema for response_format: 'temperature' must be required",
        ),
        1 => Response::error(413, "too long"),
        2 => Response::stalled(),
        3 => Response::raw(200, vec![b' '; OVERSIZED_BYTES]),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 5);
    project.ok("run suite --out run.db --timeout 3 --retries 0");

    let trials = project.trials_by_task("frozen");
    assert_eq!(
        fields_of_each(&trials, "status calls cost_usd"),
        [
            "error 1 0",
            "error 1 0",
            "error 1 null",
            "error 1 null",
            "replied 1 null"
        ]
    );
    let causes: Vec<_> = trials.iter().map(|trial| causes(trial).join(" ")).collect();
    assert_eq!(
        causes,
        [
            "request_rejected",
            "request_rejected",
            "timeout",
            "api_error",
            ""
        ]
    );
}

#[test]
fn an_error_costs_nothing_only_if_nothing_was_generated() {
    let begun = json!({
        "message": { "content": "{\"te" },
        "error": { "code": 400, "message": "m" },
    });
    let simulator = Simulator::start(move |request| match task_of(request) {
        0 => Response::json(200, &json!({ "choices": [begun] })),
        1 => error(400, json!({ "code": "content_filter", "message": "m" })),
        _ => request.reply(RIGHT),
    });
    let project = Project::new(&simulator, 3);
    project
        .ok(RUN)
        .prints("request_rejected: error inside HTTP 200: m")
        .never_says("--retry-errors");
    assert_eq!(fields(&project.trial("t0"), "cost_usd"), "null");
    assert_eq!(fields(&project.trial("t1"), "cost_usd"), "0");
}

#[test]
fn a_reply_with_half_a_surrogate_pair_is_still_read() {
    let body = r#"{"choices": [{
        "message": {"content": "\ud83d \\ud83d \ud83d\ude00"},
        "finish_reason": "length"
    }]}"#;
    let simulator = Simulator::start(move |_| Response::raw(200, body));
    let project = Project::new(&simulator, 1);
    project.ok(RUN).never_says("--retry-errors");
    assert_eq!(
        fields(&project.trial("t0"), "stop text"),
        "truncated \u{fffd} \\ud83d 😀"
    );
}
