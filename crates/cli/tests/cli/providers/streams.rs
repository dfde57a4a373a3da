//! Replies that are asked for as streams, over HTTP.

use std::time::Duration;

use repeval_simulator::{Request, Response, Simulator};
use serde_json::{Value, json};

use crate::support::*;

const PLAIN_AND_STREAMED: &str = "
    [conditions.plain]
    output = 'prompt_only'

    [conditions.streamed]
    output = 'prompt_only'
    stream = true
";
const PAUSE_MS: u64 = 400;

/// A stream in the protocol that was called, in three parts: what comes before any token, the first
/// token, and the rest.
fn parts(request: &Request, text: &str) -> [String; 3] {
    let (head, tail) = text.split_at(text.len() / 2);
    let events = if request.path.ends_with("/messages") {
        anthropic_events(head, tail)
    } else if request.path.ends_with("/responses") {
        responses_events(head, tail)
    } else if request.path.ends_with(":streamGenerateContent?alt=sse") {
        gemini_events(head, tail)
    } else {
        chat_events(head, tail)
    };
    [&events[..1], &events[1..2], &events[2..]].map(framed)
}

fn framed(events: &[Value]) -> String {
    let frame = |event: &Value| match event.as_str() {
        Some(word) => format!("data: {word}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    events.iter().map(frame).collect()
}

fn chat_events(head: &str, tail: &str) -> Vec<Value> {
    let delta = |text: &str| json!({ "choices": [{ "delta": { "content": text } }] });
    vec![
        delta(""),
        delta(head),
        delta(tail),
        json!({ "choices": [{ "delta": {}, "finish_reason": "stop" }] }),
        json!({ "choices": [], "usage": { "prompt_tokens": 100, "completion_tokens": 20 } }),
        json!("[DONE]"),
    ]
}

fn responses_events(head: &str, tail: &str) -> Vec<Value> {
    let delta = |text: &str| json!({ "type": "response.output_text.delta", "delta": text });
    let content = json!([{ "type": "output_text", "text": format!("{head}{tail}") }]);
    let response = json!({
        "status": "completed",
        "output": [{ "type": "message", "content": content }],
        "usage": { "input_tokens": 100, "output_tokens": 20 },
    });
    vec![
        json!({ "type": "response.created", "response": { "reasoning": { "summary": "auto" } } }),
        delta(head),
        delta(tail),
        json!({ "type": "response.completed", "response": response }),
    ]
}

fn anthropic_events(head: &str, tail: &str) -> Vec<Value> {
    vec![
        json!({ "type": "message_start", "message": { "usage": { "input_tokens": 100 } } }),
        json!({ "type": "content_block_start", "content_block": { "type": "text", "text": head } }),
        json!({ "type": "content_block_delta", "delta": { "type": "text_delta", "text": tail } }),
        json!({
            "type": "message_delta",
            "delta": { "stop_reason": "end_turn" },
            "usage": { "output_tokens": 20 },
        }),
        json!({ "type": "message_stop" }),
    ]
}

fn gemini_events(head: &str, tail: &str) -> Vec<Value> {
    let part =
        |text: &str| json!({ "candidates": [{ "content": { "parts": [{ "text": text }] } }] });
    let mut last = part(tail);
    last["candidates"][0]["finishReason"] = json!("STOP");
    last["usageMetadata"] = json!({ "promptTokenCount": 100, "candidatesTokenCount": 20 });
    vec![part(""), part(head), last]
}

fn asks_for_a_stream(request: &Request) -> bool {
    request.json()["stream"] == true || request.path.contains(":streamGenerateContent")
}

fn streamed(request: &Request, text: &str) -> Response {
    Response::raw(200, parts(request, text).concat())
}

fn right_either_way(request: &Request) -> Response {
    if asks_for_a_stream(request) {
        return streamed(request, RIGHT);
    }
    request.reply(RIGHT)
}

/// One task, for a model that streams.
fn streaming(provider: &str, simulator: &Simulator, more: &str) -> Project {
    let project = Project::new(simulator, 1);
    let settings = format!("stream = true\n{more}");
    project.manifest("", &model_of(provider, "m", simulator, &settings));
    project
}

fn milliseconds(trial: &Value, column: &str) -> u64 {
    trial[column].as_u64().unwrap()
}

#[test]
fn a_streamed_condition_is_judged_like_a_plain_one_under_ids_of_its_own() {
    for provider in ONE_PROVIDER_PER_API {
        let simulator = Simulator::start(right_either_way);
        let project = Project::new(&simulator, 1);
        let model = model_of(provider, "m", &simulator, "");
        project.manifest("", &format!("{model}{PLAIN_AND_STREAMED}"));
        project.ok(RUN);

        let alike = "trials WHERE success AND input_tokens = 100 AND output_tokens = 20";
        assert_eq!(project.count(alike), 2, "{provider}");
        let timed = "trials WHERE (condition = 'streamed') = (first_token_ms IS NOT NULL)";
        assert_eq!(project.count(timed), 2, "{provider}");
        let events = "calls WHERE condition = 'streamed' AND response LIKE 'data: %'";
        assert_eq!(project.count(events), 1, "{provider}");

        // The setting keeps the id when it moves to the model.
        let moved = streaming(provider, &simulator, "");
        moved.ok(RUN);
        let id: String = project.query("SELECT id FROM trials WHERE condition = 'streamed'");
        assert_eq!(moved.trial("t0")["id"], id);
    }
}

#[test]
fn the_first_token_is_timed_and_not_the_first_event_or_the_last() {
    let pause = Duration::from_millis(PAUSE_MS);
    for provider in ONE_PROVIDER_PER_API {
        let trial_with_pause_before = |part: usize| {
            let simulator = Simulator::start(move |request| {
                let held_back = parts(request, RIGHT)[part..].concat();
                streamed(request, RIGHT).holding_back(held_back.len(), pause)
            });
            let project = streaming(provider, &simulator, "");
            project.ok(RUN);
            project.trial("t0")
        };
        let late = trial_with_pause_before(1);
        assert!(milliseconds(&late, "first_token_ms") >= PAUSE_MS, "{late}");
        let early = trial_with_pause_before(2);
        let latency = milliseconds(&early, "latency_ms");
        assert!(milliseconds(&early, "first_token_ms") < latency, "{early}");
    }
}

#[test]
fn a_character_that_comes_in_two_packets_is_whole() {
    let simulator = Simulator::start(|request| {
        let body = parts(request, "cafe é").concat();
        let from_its_second_byte = body.len() - body.find('é').unwrap() - 1;
        Response::raw(200, body).holding_back(from_its_second_byte, Duration::from_millis(50))
    });
    let project = streaming("openai", &simulator, "");
    project.ok(RUN);
    assert_eq!(project.trial("t0")["text"], "cafe é");
}

#[test]
fn half_a_stream_is_kept_and_asked_for_again_but_never_judged() {
    const OVERLOAD: &str = r#"data: {"type":"error","error":{"type":"overloaded_error"}}"#;
    let mishaps: [fn(String) -> Response; 3] = [
        |half| Response::raw(200, half),
        |half| Response::raw(200, half + OVERLOAD),
        |half| Response::raw(200, half).never_ending(),
    ];
    for provider in ONE_PROVIDER_PER_API {
        for mishap in mishaps {
            let simulator = Simulator::start(move |request| match request.number {
                0 => mishap(parts(request, RIGHT)[..2].concat()).header("retry-after-ms", "1"),
                _ => streamed(request, RIGHT),
            });
            let project = streaming(provider, &simulator, "");
            project.ok(&format!("{RUN} --timeout 1.5"));
            assert_eq!(fields(&project.trial("t0"), "success calls"), "true 2");
            let kept =
                "calls WHERE state = 'failed' AND response LIKE 'data: %' AND cost_usd IS NULL";
            assert_eq!(project.count(kept), 1, "{provider}");
            let of_the_reply = "trials JOIN calls USING (first_token_ms) WHERE state = 'replied'";
            assert_eq!(project.count(of_the_reply), 1, "{provider}");
        }
    }
}

#[test]
fn a_whole_stream_is_a_reply_though_its_connection_stays_open() {
    for provider in ONE_PROVIDER_PER_API {
        let simulator = Simulator::start(|request| streamed(request, RIGHT).never_ending());
        let project = streaming(provider, &simulator, "");
        project.ok(&format!("{RUN} --timeout 2"));
        let trial = project.trial("t0");
        assert_eq!(fields(&trial, "success calls output_tokens"), "true 1 20");
        assert!(milliseconds(&trial, "latency_ms") < 2000, "{trial}");
    }
}

#[test]
fn a_key_that_is_spread_over_events_is_not_stored() {
    for provider in ONE_PROVIDER_PER_API {
        let simulator = Simulator::start(|request| streamed(request, "canary-1234-secret"));
        let project = streaming(provider, &simulator, "api_key_env = 'KEY'");
        project.write(".env", "KEY=canary-1234-secret").ok(RUN);
        assert_eq!(project.trial("t0")["text"], "[redacted KEY]");
        let file = project.read_bytes("run.db");
        assert!(!String::from_utf8_lossy(&file).contains("canary"));
        project.ok("verify run.db").prints("events held a key");
    }
}

#[test]
fn what_cannot_be_streamed_is_refused_before_any_call() {
    let simulator = always_right();
    let project = streaming("openai", &simulator, "");
    project
        .exits(2, &format!("{RUN} --batch"))
        .says("a batch cannot be streamed");
    project
        .manifest("", PLAIN_AND_STREAMED)
        .exits(2, "validate suite --model local/weights")
        .says("the provider `local` cannot be asked for a stream");
    project
        .exits(2, "probe --model local/weights --stream")
        .says("does not stream");
    assert!(simulator.requests().is_empty());
}

#[test]
fn a_probe_speaks_only_for_cells_that_stream_as_it_did() {
    let simulator = Simulator::start(right_either_way);
    let project = Project::new(&simulator, 1);
    let model = model("m", &simulator, "");
    let condition = only_condition("auto");
    project.manifest("", &format!("{model}{condition}stream = true"));

    project.ok("probe suite --samples 1");
    let plain_calls = simulator.requests().len();
    project
        .ok("validate suite")
        .says("no streamed probe of `m`");

    project
        .ok("probe suite --samples 1 --stream")
        .prints("m (streamed): probed for the first time");
    for request in simulator.requests() {
        assert_eq!(asks_for_a_stream(&request), request.number >= plain_calls);
    }
    project.ok("validate suite").never_says("no streamed probe");
}

#[test]
fn the_check_of_a_host_shows_calls_that_are_lost_only_in_its_streams() {
    let simulator = Simulator::start(|request| {
        let is_lost = asks_for_a_stream(request) && request.json()["model"] == "host";
        if is_lost {
            return streamed(request, "No tool fits.");
        }
        request.call_tools(&[("set_timer", json!({ "seconds": 60 }))])
    });
    let project = Project::empty();
    copy_folder(&repository("suites/function-calls"), &project.path("suite"));
    project.write(".env", format!("VLLM_BASE_URL={}", simulator.base_url()));
    project.ok("run suite/host.toml --out run.db --model vllm/reference --model vllm/host");

    assert_eq!(project.count("trials"), 180);
    let lost = "trials WHERE model = 'vllm/host' AND condition = 'streamed' AND stop = 'done'";
    assert_eq!(project.count(lost), 45);
    assert_eq!(project.count("trials WHERE stop = 'tool_call'"), 135);
    project
        .ok("compare run.db:model=vllm/reference run.db:model=vllm/host")
        .prints("streamed");
}
