//! Whose failure an error is: the model's, the prompt's, or that of something on the way.

use std::sync::atomic::{AtomicBool, Ordering};

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

/// Meets each task once with its own response, and from then on answers with `right`.
pub(super) fn first_answering(
    responses: Vec<Response>,
    right: impl Fn(&Request) -> Response + Send + Sync + 'static,
) -> Simulator {
    let was_asked: Vec<_> = responses.iter().map(|_| AtomicBool::new(false)).collect();
    Simulator::start(move |request| {
        let task = task_of(request);
        match responses.get(task) {
            Some(first) if !was_asked[task].swap(true, Ordering::SeqCst) => first.clone(),
            _ => right(request),
        }
    })
}

fn error(status: u16, error: Value) -> Response {
    Response::json(status, &json!({ "error": error }))
}

fn choices(choices: Value) -> Response {
    Response::json(200, &json!({ "choices": choices }))
}

fn natively(reason: &str) -> Response {
    choices(json!([{
        "message": { "content": null },
        "finish_reason": "error",
        "native_finish_reason": reason,
    }]))
}

/// Every task expects one call of `route`.
fn project_with_calls(provider: &str, simulator: &Simulator, tasks: usize) -> Project {
    let task = |number| {
        json!({
            "id": format!("t{number}"),
            "input": { "text": format!("t{number}") },
            "tools": [{ "name": "route" }],
            "expect_calls": [{ "name": "route", "arguments": {} }],
        })
    };
    let project = Project::new(simulator, 0);
    let model = model_of(provider, "m", simulator, "");
    project
        .write_lines("suite/tasks.jsonl", (0..tasks).map(task))
        .manifest("", &(model + &only_condition("tool_calls")));
    project
}

fn right_call(request: &Request) -> Response {
    request.call_tools(&[("route", json!({}))])
}

/// Each case is a first response, and the stop and cost that its trial must keep.
#[track_caller]
fn assert_stay_failures(provider: &str, cases: Vec<(Response, &str)>) {
    let (responses, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let simulator = first_answering(responses, right_call);
    // The last task shows that the later answers are right.
    let project = project_with_calls(provider, &simulator, expected.len() + 1);
    project.ok(RUN);
    project.ok("resume run.db --retry-errors");

    assert_eq!(simulator.count(), expected.len() + 1);
    assert_eq!(project.count("trials WHERE success"), 1);
    let trials = project.rows("trials");
    for (number, expected) in expected.iter().enumerate() {
        let task = format!("t{number}");
        let trial = trials.iter().find(|trial| trial["task"] == task).unwrap();
        assert_eq!(
            fields(trial, "status success stop cost_usd"),
            format!("replied false {expected}"),
            "{task}"
        );
    }
}

#[test]
fn a_models_failure_that_arrives_as_an_error_is_never_asked_for_again() {
    let unparsed = "error parsing tool call: raw='{\"a\"', err=unexpected end of JSON input";
    let invalid =
        json!({ "type": "model_error", "message": "The model produced invalid content." });
    let unvalidated = "1 validation error for list[function-wrap[__log_extra_fields__()]]\n  \
        Invalid JSON: expected value [type=json_invalid, input_value='temperature']";
    let cut_off =
        "Could not finish the message because max_tokens or model output limit was reached";
    let blocked = json!({ "code": 403, "message": "m", "metadata": { "patterns": ["x"] } });
    let nameless = json!({ "tool_calls": [{ "id": "c", "function": { "arguments": "{}" } }] });
    assert_stay_failures(
        "openrouter",
        vec![
            (Response::error(500, unparsed), "other null"),
            (error(500, invalid), "other null"),
            (Response::error(400, unvalidated), "other null"),
            (Response::error(400, cut_off), "truncated null"),
            (
                error(400, json!({ "code": "invalid_prompt" })),
                "filtered 0",
            ),
            (error(403, blocked), "filtered 0"),
            (natively("MALFORMED_FUNCTION_CALL"), "other null"),
            (natively("RECITATION"), "filtered null"),
            (natively("MAX_TOKENS"), "truncated null"),
            (Response::chat(nameless, "tool_calls"), "other null"),
        ],
    );

    let filtered = Response::error(400, "Output blocked by content filtering policy");
    assert_stay_failures("anthropic", vec![(filtered, "filtered null")]);

    let usage = json!({ "promptTokenCount": 9, "thoughtsTokenCount": 30 });
    let only_thought = Response::json(200, &json!({ "usageMetadata": usage }));
    assert_stay_failures("gemini", vec![(only_thought, "other null")]);
}

#[test]
fn a_model_that_is_right_is_not_failed_for_a_queue_or_a_gateways_habits() {
    let call = json!({ "id": "c", "function": { "name": "route", "arguments": "{}" } });
    let in_flight = json!({ "code": 402, "metadata": { "reason": "in_flight_budget_exhausted" } });
    let queues = [
        error(402, in_flight),
        Response::error(503, "server busy, please try again."),
        error(529, json!({ "type": "overloaded_error" })),
    ];
    let mut responses: Vec<_> = queues
        .into_iter()
        .map(|queue| queue.header("retry-after-ms", "1"))
        .collect();
    responses.push(choices(json!([
        { "message": { "content": "I will route it." }, "finish_reason": "stop" },
        { "message": { "tool_calls": [call] }, "finish_reason": "tool_calls" },
    ])));
    let simulator = first_answering(responses, right_call);
    let project = project_with_calls("openrouter", &simulator, 4);
    project.ok(RUN);

    assert_eq!(project.count("trials WHERE success"), 4);
    assert_eq!(simulator.count(), 7);
    let free_waits = "calls WHERE error IS NOT NULL AND cost_usd = '0'";
    assert_eq!(project.count(free_waits), 3);
}

#[test]
fn a_refusal_of_one_call_does_not_stop_the_model_and_is_worded_on_one_line() {
    let quoting = json!({
        "message": "Input too long, starting \"Log the oven temperature\"",
        "param": null,
    });
    let page = "<!DOCTYPE html>\n<html><head><title>Access\n denied</title></head>\n<body>";
    let no_host = "No endpoints found that can handle the requested parameters.";
    let cases = [
        (error(400, quoting), "Log the oven temperature"),
        (
            Response::error(429, "Request too large for m"),
            "No wait can help",
        ),
        (
            Response::raw(403, page),
            "HTTP 403: a web page titled \"Access denied\". A firewall",
        ),
        (Response::error(404, no_host), "`temperature = \"omit\"`"),
    ];
    let (responses, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let simulator = first_answering(responses, |request| request.reply(RIGHT));
    let project = Project::new(&simulator, 6);
    project.ok(RUN).never_says("key").never_prints("<html>");

    assert_eq!(simulator.count(), 6);
    assert_eq!(project.count("trials WHERE success"), 2);
    for (trial, words) in project.trials_by_task("frozen").iter().zip(expected) {
        let finding = fields(&trial["findings"][0], "cause message");
        assert!(finding.starts_with("request_rejected"), "{finding}");
        assert!(finding.contains(words), "{finding}");
    }
}

#[test]
fn a_limit_that_resets_hours_from_now_is_a_spent_quota() {
    let reset = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(6);
    let millisecond = reset.as_millisecond().to_string();
    let in_body = json!({
        "message": "Rate limit exceeded",
        "metadata": { "headers": { "X-RateLimit-Reset": millisecond } },
    });
    let in_header = Response::error(429, "m").header("x-ratelimit-reset", &millisecond);
    for response in [error(429, in_body), in_header] {
        let simulator = failing_with(response, |_| true);
        Project::new(&simulator, 1)
            .exits(3, RUN)
            .says(&format!("the limit resets at {reset:.0}"))
            .says("quota or credit is spent");
        assert_eq!(simulator.count(), 1);
    }
}
