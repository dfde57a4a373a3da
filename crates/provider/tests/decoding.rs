//! Whatever a provider sends, decoding gives a reply or a fault.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use repeval_core::{Api, Stop, Word};
use repeval_provider::{decode, recognize};
use serde_json::Value;

const WORDS: &str = "choices message content tool_calls function name arguments finish_reason stop length error code usage \
    prompt_tokens completion_tokens total_tokens input_tokens output_tokens cost output type text status completed \
    candidates parts functionCall usageMetadata promptTokenCount details retryDelay custom_id response body result tool_use";

fn body() -> impl Strategy<Value = Value> {
    let word = || prop::sample::select(WORDS.split_whitespace().collect::<Vec<_>>());
    let number = prop::sample::select(
        &[
            "0",
            "-1",
            "429",
            "1.5",
            "18446744073709551615",
            "1e400",
            "1e-400",
        ][..],
    );
    let leaf = prop_oneof![
        Just(Value::Null),
        word().prop_map(Value::from),
        number.prop_map(|number| number.parse().unwrap())
    ];
    leaf.prop_recursive(5, 200, 12, move |inner| {
        let object =
            prop::collection::vec((word(), inner.clone()), 0..16).prop_map(Value::from_iter);
        prop_oneof![1 => prop::collection::vec(inner, 0..2).prop_map(Value::from), 3 => object]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_body_decodes_to_a_consistent_reply_or_a_worded_fault(body in body(), status in prop::sample::select(&[200, 400, 429, 500][..])) {
        let decoded = Api::all().map(|api| decode(api, status, body.to_string().as_bytes()));
        for outcome in decoded.chain(recognize(&body).map(|recorded| recorded.reply)) {
            match outcome {
                Ok(reply) => prop_assert!(reply.stop != Stop::ToolCall || (!reply.tool_calls.is_empty() && reply.echo.is_some())),
                Err(fault) => prop_assert!(!fault.message.is_empty()),
            }
        }
    }
}
