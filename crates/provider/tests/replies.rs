//! What each protocol's odd replies and streams are read as.

use repeval_core::Api;
use repeval_provider::{decode, recognize};
use serde_json::{Value, json};

/// The stop, the text and the calls of a reply, or the kind of a fault.
fn reading(api: Api, body: &str) -> String {
    let reply = match decode(api, 200, body.as_bytes()) {
        Ok(reply) => reply,
        Err(fault) => return fault.kind.to_string(),
    };
    let mut words = vec![reply.stop.to_string()];
    if reply.malformed {
        words.push("malformed".to_owned());
    }
    if !reply.text.is_empty() {
        words.push(reply.text);
    }
    for call in reply.tool_calls {
        words.push(format!("{}({})", call.name, call.arguments));
    }
    words.join(" ")
}

#[track_caller]
fn assert_readings(api: Api, cases: &[(Value, &str)]) {
    for (body, expected) in cases {
        assert_eq!(reading(api, &body.to_string()), *expected, "{body}");
    }
}

fn chat(message: Value, finish_reason: &str) -> Value {
    json!({ "choices": [{ "message": message, "finish_reason": finish_reason }] })
}

fn calling(name: &str) -> Value {
    json!({ "tool_calls": [{ "id": "c", "function": { "name": name, "arguments": "{}" } }] })
}

fn stream(events: &[Value]) -> String {
    let frames: Vec<_> = events
        .iter()
        .map(|event| format!("event: e\r\ndata: {event}\r\n\r\n"))
        .collect();
    format!(": waiting\n\n{}", frames.concat())
}

/// The events must be read as `plain` is, with or without framing, and not without the last.
#[track_caller]
fn assert_folds_to(api: Api, events: &[Value], plain: &Value) {
    let expected = decode(api, 200, plain.to_string().as_bytes()).unwrap();
    assert!(expected.usage.is_some() && expected.echo.is_some());
    let lines: Vec<_> = events.iter().map(Value::to_string).collect();
    for body in [
        stream(events),
        lines.join("\n"),
        format!(": waiting\n{plain}"),
    ] {
        assert_eq!(decode(api, 200, body.as_bytes()).unwrap(), expected);
    }
    assert_eq!(
        reading(api, &stream(&events[..events.len() - 1])),
        "transient"
    );
}

#[test]
fn chat_is_read_wherever_a_host_puts_the_output() {
    let several = |messages: &[Value]| {
        let choices: Vec<_> = messages
            .iter()
            .map(|one| json!({ "message": one }))
            .collect();
        json!({ "choices": choices })
    };
    let padding = json!({ "content": "a", "function_call": { "name": "", "arguments": "" } });
    assert_readings(
        Api::Chat,
        &[
            (
                chat(json!({ "content": { "n": 0 } }), "stop"),
                r#"done {"n":0}"#,
            ),
            (chat(json!({ "content": [1, 2] }), "stop"), "done [1,2]"),
            (
                chat(json!({ "tool_calls": [{ "name": "f" }] }), "stop"),
                "tool_call f({})",
            ),
            (chat(padding, "stop"), "done a"),
            (
                several(&[json!({ "content": "a" }), calling("f")]),
                "tool_call a f({})",
            ),
            (
                several(&[calling("f"), calling("g"), calling("f")]),
                "tool_call f({}) g({})",
            ),
            (
                several(&[json!({ "content": "" }), json!({ "content": "a" })]),
                "done a",
            ),
        ],
    );
}

#[test]
fn a_broken_call_is_the_models_failure_in_every_protocol() {
    let natively = json!({ "choices": [{
        "finish_reason": "error",
        "native_finish_reason": "MALFORMED_FUNCTION_CALL",
        "error": { "code": 502, "message": "m" },
    }] });
    let cases = [
        (Api::Chat, natively),
        (Api::Chat, chat(calling(""), "tool_calls")),
        (Api::Chat, chat(json!({ "tool_calls": [] }), "tool_calls")),
        (
            Api::Chat,
            chat(
                json!({ "role": "assistant" }),
                "function_call_filter: MALFORMED_FUNCTION_CALL",
            ),
        ),
        (
            Api::Responses,
            json!({ "object": "response", "output": [{ "type": "function_call" }] }),
        ),
        (
            Api::Anthropic,
            json!({ "content": [{ "type": "tool_use" }], "stop_reason": "tool_use" }),
        ),
        (
            Api::Gemini,
            json!({ "candidates": [{ "content": { "parts": [{ "functionCall": {} }] } }] }),
        ),
        (
            Api::Gemini,
            json!({ "candidates": [{ "finishReason": "UNEXPECTED_TOOL_CALL" }] }),
        ),
    ];
    for (api, body) in cases {
        assert_eq!(reading(api, &body.to_string()), "other malformed", "{body}");
        assert!(recognize(&body).unwrap().reply.unwrap().malformed, "{body}");
    }
}

#[test]
fn what_a_server_did_is_not_the_models_failure() {
    let unknown = json!([{ "type": "novel" }]);
    let mut overloaded = chat(json!({ "content": "{" }), "error");
    overloaded["error"] = json!({ "code": 429, "message": "m" });
    assert_readings(
        Api::Chat,
        &[
            (chat(json!({ "content": unknown }), "stop"), "unusable"),
            (
                chat(json!({ "tool_calls": { "name": "f" } }), "stop"),
                "unusable",
            ),
            (
                json!({ "content": [{ "type": "text", "text": "a" }] }),
                "unusable",
            ),
            (
                chat(json!({ "content": "{" }), "insufficient_system_resource"),
                "transient",
            ),
            (chat(json!({ "content": "{" }), "error"), "transient"),
            (overloaded, "transient"),
            (json!({ "choices": [] }), "transient"),
        ],
    );
    assert_readings(
        Api::Responses,
        &[
            (json!({ "output": unknown }), "unusable"),
            (
                json!({ "output": [{ "type": "message", "content": unknown }] }),
                "unusable",
            ),
            (json!({ "output": [], "status": "incomplete" }), "truncated"),
        ],
    );
    assert_readings(
        Api::Anthropic,
        &[
            (json!({ "content": unknown }), "unusable"),
            (
                json!({ "content": [], "stop_reason": "pause_turn" }),
                "unusable",
            ),
            (json!({ "content": [], "stop_reason": "end_turn" }), "done"),
        ],
    );
    let candidate = |part: Value| json!({ "content": { "parts": [part] } });
    let text = candidate(json!({ "text": "a" }));
    let call = candidate(json!({ "functionCall": { "name": "f" } }));
    assert_readings(
        Api::Gemini,
        &[
            (
                json!({ "candidates": [candidate(json!({ "inlineData": {} }))] }),
                "unusable",
            ),
            (
                json!({ "candidates": [text, call, call] }),
                "tool_call a f({})",
            ),
        ],
    );
}

#[test]
fn a_number_that_json_lacks_is_mended_only_outside_strings() {
    let body = r#"{"a": [NaN, -Infinity, Infinity], "content": [
        {"type": "text", "text": "é NaN"},
        {"type": "tool_use", "name": "f", "input": {"n": NaN}}
    ]}"#;
    assert_eq!(
        reading(Api::Anthropic, body),
        r#"tool_call é NaN f({"n":"NaN"})"#
    );
}

#[test]
fn a_stream_of_chat_is_its_plain_reply() {
    let delta = |delta: Value| json!({ "model": "m", "choices": [{ "index": 0, "delta": delta }] });
    let call = |call: Value| delta(json!({ "tool_calls": [call] }));
    let first = json!({ "id": "a", "function": { "name": "f", "arguments": "{}" } });
    let second = json!({ "id": "b", "function": { "name": "g", "arguments": "[]" } });
    let usage = json!({ "prompt_tokens": 9, "completion_tokens": 5 });
    let events = [
        json!({ "model": "", "choices": [] }),
        delta(json!({ "role": "assistant", "content": "On" })),
        delta(json!({ "content": " it." })),
        call(json!({ "index": 0, "id": "a", "function": { "name": "f", "arguments": "{" } })),
        call(json!({ "index": 0, "function": { "arguments": "}" } })),
        call(json!({ "index": 0, "id": "b", "function": second["function"] })),
        json!({ "choices": [{ "finish_reason": "tool_calls" }], "x_groq": { "usage": usage } }),
    ];
    let message =
        json!({ "role": "assistant", "content": "On it.", "tool_calls": [first, second] });
    let mut plain = chat(message, "tool_calls");
    plain["usage"] = usage;
    plain["model"] = "m".into();
    assert_folds_to(Api::Chat, &events, &plain);

    let failed = json!({ "error": { "code": "tool_use_failed", "failed_generation": "" } });
    let broken = stream(&[events[1].clone(), failed]);
    assert_eq!(reading(Api::Chat, &broken), "other malformed On");
}

#[test]
fn a_character_is_whole_though_its_surrogates_come_in_two_events() {
    let events = [
        r#"data: {"choices":[{"delta":{"content":"a\ud83d"}}]}"#,
        r#"data: {"choices":[{"delta":{"content":"\uDE00b"},"finish_reason":"stop"}]}"#,
    ];
    for line_end in ["\n\n", "\r\n\r\n", "\r\r"] {
        assert_eq!(reading(Api::Chat, &events.join(line_end)), "done a😀b");
    }
}

#[test]
fn a_stream_of_responses_is_its_plain_reply() {
    let item = json!({ "type": "function_call", "name": "f", "arguments": "{}" });
    let usage = json!({ "input_tokens": 9, "output_tokens": 5 });
    let ended = json!({ "status": "completed", "output": [], "usage": usage });
    let events = [
        json!({ "type": "response.created", "response": { "status": "in_progress" } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": ended }),
    ];
    let plain = json!({ "status": "completed", "output": [item], "usage": usage });
    assert_folds_to(Api::Responses, &events, &plain);

    let limited = json!({ "type": "error", "code": "rate_limit_exceeded", "message": "m" });
    assert_eq!(reading(Api::Responses, &stream(&[limited])), "rate_limited");
}

fn block_start(index: u8, block: Value) -> Value {
    json!({ "type": "content_block_start", "index": index, "content_block": block })
}

fn block_delta(index: u8, delta: Value) -> Value {
    json!({ "type": "content_block_delta", "index": index, "delta": delta })
}

#[test]
fn a_stream_of_anthropic_is_its_plain_reply() {
    let opening = json!({ "content": [], "usage": { "input_tokens": 9, "output_tokens": 1 } });
    let events = [
        json!({ "type": "message_start", "message": opening }),
        block_start(0, json!({ "type": "thinking", "thinking": "" })),
        block_delta(0, json!({ "type": "signature_delta", "signature": "s" })),
        block_start(1, json!({ "type": "tool_use", "name": "f", "input": {} })),
        block_delta(
            1,
            json!({ "type": "input_json_delta", "partial_json": "{\"n\":" }),
        ),
        block_delta(
            1,
            json!({ "type": "input_json_delta", "partial_json": "1}" }),
        ),
        json!({
            "type": "message_delta",
            "delta": { "stop_reason": "tool_use" },
            "usage": { "output_tokens": 5 },
        }),
    ];
    let plain = json!({
        "type": "message",
        "content": [
            { "type": "thinking", "thinking": "", "signature": "s" },
            { "type": "tool_use", "name": "f", "input": { "n": 1 } },
        ],
        "stop_reason": "tool_use",
        "usage": { "input_tokens": 9, "output_tokens": 5 },
    });
    assert_folds_to(Api::Anthropic, &events, &plain);
}

#[test]
fn a_stream_of_gemini_is_its_plain_reply() {
    let response = |parts: Value, reason: Value, tokens: u8| {
        json!({
            "candidates": [{ "content": { "parts": parts }, "finishReason": reason }],
            "usageMetadata": { "promptTokenCount": 9, "candidatesTokenCount": tokens },
        })
    };
    let text = json!({ "text": "", "thoughtSignature": "s" });
    let call = json!({ "functionCall": { "name": "f", "args": {} } });
    let events = [
        response(json!([text]), Value::Null, 1),
        response(json!([call]), "STOP".into(), 5),
    ];
    let plain = response(json!([text, call]), "STOP".into(), 5);
    assert_folds_to(Api::Gemini, &events, &plain);

    let broken = stream(&events[..1]) + "{\n  \"error\": {\n    \"code\": 400\n  }\n}";
    assert_eq!(reading(Api::Gemini, &broken), "rejected");
}
