//! Whatever a provider sends, decoding gives a reply or a fault.

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestCaseResult};
use repeval_core::{Api, Reply, Stop, Word};
use repeval_provider::{Fault, decode, recognize};
use serde_json::Value;

/// Keys and values that the decoders look for, so that a random body gets past their first checks.
const WORDS: &str = "choices message content tool_calls function name arguments finish_reason stop \
    length error code usage prompt_tokens completion_tokens total_tokens input_tokens \
    output_tokens cost output type text status completed candidates parts functionCall \
    usageMetadata promptTokenCount details retryDelay custom_id response body result tool_use \
    delta index id content_block_start content_block_delta message_delta partial_json metadata raw \
    stopReason toolUse inputTokens outputTokens";

const NUMBERS: &[&str] = &[
    "0",
    "-1",
    "429",
    "1.5",
    "18446744073709551615",
    "1e400",
    "1e-400",
];

const STATUSES: &[u16] = &[200, 400, 429, 500];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_body_decodes_to_a_consistent_reply_or_a_worded_fault(
        body in body(),
        status in prop::sample::select(STATUSES),
    ) {
        for api in Api::all() {
            check(decode(api, status, body.to_string().as_bytes()))?;
        }
        if let Some(recorded) = recognize(&body) {
            check(recorded.reply)?;
        }
    }

    #[test]
    fn any_stream_decodes_likewise(events in prop::collection::vec(body(), 1..4)) {
        let frames: Vec<_> = events.iter().map(|event| format!("data: {event}\n\n")).collect();
        let stream = frames.concat() + "data: [DONE]";
        for api in Api::all() {
            check(decode(api, 200, stream.as_bytes()))?;
        }
    }
}

fn check(outcome: Result<Reply, Fault>) -> TestCaseResult {
    match outcome {
        Ok(reply) if reply.stop == Stop::ToolCall => {
            prop_assert!(!reply.tool_calls.is_empty());
            prop_assert!(reply.echo.is_some());
        }
        Ok(_) => {}
        Err(fault) => prop_assert!(!fault.message.is_empty()),
    }
    Ok(())
}

fn body() -> impl Strategy<Value = Value> {
    let depth = 5;
    let most_values = 200;
    let values_per_level = 12;
    leaf().prop_recursive(depth, most_values, values_per_level, |inner| {
        let list = prop::collection::vec(inner.clone(), 0..2).prop_map(Value::from);
        let object = prop::collection::vec((word(), inner), 0..16).prop_map(Value::from_iter);
        prop_oneof![1 => list, 3 => object]
    })
}

fn leaf() -> impl Strategy<Value = Value> {
    let number = prop::sample::select(NUMBERS).prop_map(|number| number.parse().unwrap());
    prop_oneof![Just(Value::Null), word().prop_map(Value::from), number]
}

fn word() -> impl Strategy<Value = &'static str> {
    let words: Vec<_> = WORDS.split_whitespace().collect();
    prop::sample::select(words)
}

#[test]
fn half_a_stream_is_no_reply_though_its_error_is_blank() {
    for blank in ["{}", "false", "null"] {
        let delta = r#""choices":[{"delta":{"content":"half"}}]"#;
        let body = format!("data: {{{delta},\"error\":{blank}}}\n\n");
        let fault =
            repeval_provider::decode(repeval_core::Api::Chat, 200, body.as_bytes()).unwrap_err();
        assert!(fault.kind.is_transient(), "{blank}");
    }
}
