//! A cost is known only when the reply shows it, and no paid reply is asked for twice.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use repeval_simulator::{Response, Simulator};
use serde_json::{Value, json};

use super::blame::first_answering;
use crate::support::*;

fn gzip(body: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(body.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn right_body() -> String {
    let (_, body) = right_chat_reply().into_json();
    body.to_string()
}

fn with_usage(usage: Value) -> Response {
    right_chat_reply().with("usage", usage)
}

/// For each task, how it ended and how many calls it took.
fn outcomes(first_responses: Vec<Response>) -> Vec<String> {
    let tasks = first_responses.len();
    let simulator = first_answering(first_responses, |request| request.reply(RIGHT));
    let project = Project::new(&simulator, tasks);
    project.ok(RUN);
    fields_of_each(&project.trials_by_task("frozen"), "status success calls")
}

#[test]
fn a_whole_reply_in_an_unasked_form_is_read() {
    let chunk = json!({ "choices": [{ "delta": { "content": RIGHT }, "finish_reason": "stop" }] });
    let stream = format!("data: {chunk}\n\ndata: [DONE]\n\n");
    let responses = vec![
        Response::raw(200, gzip(right_body())).header("content-encoding", "gzip"),
        Response::raw(200, gzip(right_body())),
        Response::raw(200, gzip(&stream)),
        Response::raw(200, stream),
        Response::raw(200, right_body().replacen('{', r#"{"speed":NaN,"#, 1)),
        Response::chat(json!({ "content": { "team": "billing" } }), "stop"),
        right_chat_reply().header("content-encoding", "br"),
    ];
    assert_eq!(outcomes(responses), ["replied true 1"; 7]);
}

#[test]
fn an_unreadable_generation_is_asked_for_again_only_if_it_was_cut() {
    let packed = gzip(right_body());
    // Members that follow each other are one body, here of 33 MiB.
    let oversized = gzip(vec![b' '; 1 << 20]).repeat(33);
    let kept = vec![
        Response::raw(200, right_body().replacen('{', "{,", 1)),
        Response::json(200, &json!({ "choices": [{ "text": RIGHT }] })),
        Response::raw(200, b"\xff\xfe".to_vec()).header("content-encoding", "br"),
        Response::raw(200, oversized),
        right_chat_reply(),
    ];
    assert_eq!(outcomes(kept)[..4], ["error false 1"; 4]);

    let cut = vec![
        Response::raw(200, &packed[..packed.len() / 2]),
        Response::raw(200, r#"data: {"choices":[{"delta":{"content":"{"}}]}"#),
        Response::raw(200, "<html>Sign in to this network</html>"),
    ];
    assert_eq!(outcomes(cut), ["replied true 2"; 3]);
}

#[test]
fn a_key_inside_gzip_is_redacted() {
    let body = right_body().replacen('{', r#"{"key":"canary-123","#, 1);
    let simulator = Simulator::start(move |_| Response::raw(200, gzip(&body)));
    let project = Project::new(&simulator, 1);
    project.write(".env", "OPENAI_COMPATIBLE_API_KEY=canary-123");
    project.ok(RUN);
    project
        .ok("export run.db --table calls")
        .prints("[redacted OPENAI_COMPATIBLE_API_KEY]")
        .never_prints("canary");
}

#[test]
fn a_cost_is_what_the_reply_credibly_shows() {
    let counted = |more: Value| {
        let mut usage = json!({ "prompt_tokens": 1000, "completion_tokens": 50 });
        let usage_fields = usage.as_object_mut().unwrap();
        usage_fields.extend(more.as_object().unwrap().clone());
        with_usage(usage)
    };
    let upstream = json!({ "upstream_inference_cost": 0.004 });
    let written = json!({ "cache_creation_tokens": 800 });
    let uncounted =
        json!({ "prompt_tokens": 0, "completion_tokens": 0, "cost": 0, "is_byok": false });
    let cases = [
        (
            counted(json!({ "cost": 0, "is_byok": true, "cost_details": upstream })),
            "0.004",
        ),
        (
            counted(json!({ "cost": 0.0002, "is_byok": true, "cost_details": upstream })),
            "0.0042",
        ),
        (
            counted(json!({ "cost": 0.004, "is_byok": false, "cost_details": upstream })),
            "0.004",
        ),
        (counted(json!({ "cost": 0, "is_byok": true })), "0.0011"),
        (counted(json!({ "cost": 0, "is_byok": false })), "0"),
        (counted(json!({ "cost": 0 })), "0.0011"),
        (
            counted(json!({ "cache_creation_input_tokens": 800 })),
            "0.0013",
        ),
        (
            counted(json!({ "prompt_tokens_details": written })),
            "0.0013",
        ),
        (counted(json!({ "completion_tokens": 0 })), "null"),
        (with_usage(uncounted), "null"),
    ];
    let (responses, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    let simulator = first_answering(responses, |request| request.reply(WRONG));
    let project = Project::new(&simulator, expected.len());
    let price = "price = { input = 1, output = 2, cache_write = 1.25 }";
    project.manifest("", &model("m", &simulator, price));
    project.ok(RUN);
    let trials = project.trials_by_task("frozen");
    assert_eq!(fields_of_each(&trials, "cost_usd"), expected);
}
