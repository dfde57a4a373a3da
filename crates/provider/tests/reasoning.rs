//! The reasoning in each protocol's responses, which is found, and is no part of the answer.

use repeval_core::Api;
use repeval_provider::{decode, returned_reasoning};
use serde_json::{Value, json};

fn chat(mut message: Value) -> Value {
    if message.get("content").is_none() {
        message["content"] = "42".into();
    }
    json!({ "choices": [{ "message": message, "finish_reason": "stop" }] })
}

fn responses(reasoning: Value) -> Value {
    let answer = json!({ "type": "message", "content": [{ "type": "output_text", "text": "42" }] });
    json!({ "status": "completed", "output": [reasoning, answer] })
}

fn gemini(parts: Value) -> Value {
    json!({ "candidates": [{ "content": { "parts": parts }, "finishReason": "STOP" }] })
}

fn stream(events: &[Value]) -> String {
    let lines = events.iter().map(|event| format!("data: {event}\n\n"));
    lines.collect()
}

#[track_caller]
fn check(api: Api, response: impl ToString, reasoning: Option<&str>) {
    let response = response.to_string();
    assert_eq!(returned_reasoning(&response).as_deref(), reasoning);
    assert_eq!(decode(api, 200, response.as_bytes()).unwrap().text, "42");
}

#[test]
fn plain_responses() {
    let answer = json!({ "type": "text", "text": "42" });
    let thought = json!({ "type": "thinking", "thinking": [{ "type": "text", "text": "hm" }] });
    for message in [
        json!({ "reasoning_content": "hm" }),
        json!({ "reasoning": "hm", "reasoning_details": [{ "text": "hm" }] }),
        json!({ "reasoning": null, "reasoning_details": [{ "summary": "hm" }, { "data": "x" }] }),
        json!({ "content": [thought, answer] }),
    ] {
        check(Api::Chat, chat(message), Some("hm"));
    }
    check(Api::Chat, chat(json!({ "reasoning": "" })), None);

    let mut item = json!({ "type": "reasoning", "summary": [], "encrypted_content": "x" });
    check(Api::Responses, responses(item.clone()), None);
    item["summary"] = json!([{ "text": "a" }, { "text": "b" }]);
    check(Api::Responses, responses(item.clone()), Some("a\n\nb"));
    item["content"] = json!([{ "type": "reasoning_text", "text": "hm" }]);
    check(Api::Responses, responses(item), Some("hm"));

    let blocks = json!([
        { "type": "thinking", "thinking": "hm", "signature": "x" },
        { "type": "redacted_thinking", "data": "x" },
        answer,
    ]);
    let message = json!({ "content": blocks, "stop_reason": "end_turn" });
    check(Api::Anthropic, message, Some("hm"));

    let parts = json!([{ "text": "hm", "thought": true }, { "text": "42" }]);
    check(Api::Gemini, gemini(parts), Some("hm"));
}

#[test]
fn streams() {
    let delta = |delta: Value| json!({ "choices": [{ "delta": delta }] });
    let chunks = [
        delta(json!({ "reasoning_content": "h" })),
        delta(json!({ "reasoning_content": "m" })),
        delta(json!({ "content": "42" })),
    ];
    check(Api::Chat, stream(&chunks) + "data: [DONE]", Some("hm"));

    let whole = responses(json!({ "type": "reasoning", "summary": [{ "text": "hm" }] }));
    let completed = json!({ "type": "response.completed", "response": whole });
    check(Api::Responses, stream(&[completed]), Some("hm"));

    let start = |index: u32, block: Value| json!({ "type": "content_block_start", "index": index, "content_block": block });
    let events = [
        start(0, json!({ "type": "thinking", "thinking": "h" })),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "thinking": "m" } }),
        start(1, json!({ "type": "text", "text": "42" })),
        json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" } }),
    ];
    check(Api::Anthropic, stream(&events), Some("hm"));

    let events = [
        gemini(json!([{ "text": "h", "thought": true }])),
        gemini(json!([{ "text": "m", "thought": true }, { "text": "42" }])),
    ];
    check(Api::Gemini, stream(&events), Some("hm"));
}

#[test]
fn lines_of_a_batch() {
    let thinking = json!({ "content": [{ "type": "thinking", "thinking": "hm" }] });
    for line in [
        json!({ "response": { "body": chat(json!({ "reasoning": "hm" })) } }),
        json!({ "result": { "type": "succeeded", "message": thinking } }),
    ] {
        assert_eq!(returned_reasoning(&line.to_string()).unwrap(), "hm");
    }
}
