//! Lines that are whole responses of an API, from which `check` takes the output.

use serde_json::{Value, json};

use super::{causes_by_line, chat, project};
use crate::support::*;

fn anthropic(content: Value, stop_reason: &str) -> Value {
    json!({
        "type": "message",
        "role": "assistant",
        "content": content,
        "stop_reason": stop_reason,
    })
}

fn gemini(parts: Value, finish_reason: &str) -> Value {
    json!({ "candidates": [{ "content": { "parts": parts }, "finishReason": finish_reason }] })
}

fn text_part(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

#[track_caller]
fn assert_each_has(causes: &str, lines: &[Value]) {
    let found = causes_by_line(&project(lines), "");
    assert_eq!(found, vec![causes; lines.len()]);
}

#[track_caller]
fn assert_each_passes(lines: &[Value]) {
    assert_each_has("", lines);
}

#[test]
fn the_text_is_taken_from_each_api_without_the_thinking() {
    let thought = json!({ "type": "thinking", "thinking": WRONG });
    let parts = json!([thought, text_part(RIGHT)]);
    assert_each_passes(&[
        json!({ "team": "billing" }),
        chat(json!({ "content": RIGHT }), "stop"),
        chat(json!({ "content": parts, "refusal": "" }), ""),
        json!({
            "object": "response",
            "status": "completed",
            "output": [
                { "type": "reasoning", "summary": [] },
                { "type": "message", "content": [{ "type": "output_text", "text": RIGHT }] },
            ],
        }),
        anthropic(parts.clone(), "end_turn"),
        gemini(
            json!([{ "text": "hmm", "thought": true }, { "text": RIGHT }]),
            "STOP",
        ),
    ]);
}

#[test]
fn the_arguments_of_a_tool_call_are_the_output() {
    let output = json!({ "team": "billing" });
    let chat_call = json!({ "function": { "name": "f", "arguments": RIGHT } });
    let anthropic_call = json!({ "type": "tool_use", "name": "f", "input": output });
    let gemini_call = json!({ "functionCall": { "name": "f", "args": output } });
    assert_each_passes(&[
        chat(json!({ "tool_calls": [chat_call] }), "tool_calls"),
        anthropic(json!([text_part("Sure."), anthropic_call]), "tool_use"),
        gemini(json!([gemini_call]), "STOP"),
    ]);

    let no_call = json!({ "content": "Sure.", "tool_calls": [] });
    assert_each_has("not_json", &[chat(no_call, "tool_calls")]);
}

#[test]
fn the_results_of_a_batch_are_unwrapped() {
    let body = chat(json!({ "content": RIGHT }), "stop");
    let message = anthropic(json!([text_part(RIGHT)]), "end_turn");
    assert_each_passes(&[
        json!({
            "custom_id": "a",
            "response": { "status_code": 200, "body": body },
            "error": null,
        }),
        json!({ "custom_id": "b", "result": { "type": "succeeded", "message": message } }),
    ]);

    let rejected = json!({
        "custom_id": "c",
        "response": { "status_code": 400, "body": { "error": { "message": "too long" } } },
    });
    assert_each_has("request_rejected", &[rejected]);
}

#[test]
fn an_error_or_an_expired_call_is_an_api_error() {
    let lines = [
        json!({
            "custom_id": "d",
            "response": null,
            "error": { "code": "batch_expired", "message": "m" },
        }),
        json!({ "custom_id": "e", "result": { "type": "expired" } }),
        json!({ "error": { "code": 429, "message": "busy" } }),
    ];
    assert_each_has("api_error", &lines);
}

#[test]
fn a_cut_off_is_known_on_each_api() {
    let lines = [
        chat(json!({ "content": "" }), "length"),
        chat(json!({ "content": RIGHT }), "length"),
        anthropic(json!([text_part("{\"te")]), "max_tokens"),
        gemini(json!([]), "MAX_TOKENS"),
        json!({
            "object": "response",
            "status": "incomplete",
            "incomplete_details": { "reason": "max_output_tokens" },
            "output": [],
        }),
    ];
    assert_each_has("truncated", &lines);
}

#[test]
fn a_refusal_is_told_from_a_filter() {
    let refusals = [
        chat(json!({ "content": null, "refusal": "No." }), "stop"),
        anthropic(json!([]), "refusal"),
    ];
    assert_each_has("provider_refusal", &refusals);

    let blocked = json!({ "promptFeedback": { "blockReason": "SAFETY" } });
    assert_each_has("content_filter", &[blocked]);
}

#[test]
fn an_output_that_an_error_reports_is_judged() {
    let error = json!({
        "code": "json_validate_failed",
        "message": "m",
        "failed_generation": "{\"team\": 1}",
    });
    assert_each_has("enum_value", &[json!({ "error": error })]);
}

#[test]
fn an_output_that_only_has_the_keys_of_a_response_is_judged_as_it_is() {
    let output = json!({ "content": ["a"], "choices": ["b"] });
    assert_each_has("extra_field missing_field", &[output]);
}
