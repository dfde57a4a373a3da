use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use repeval_core::{Compare, FieldCheck, Verdict};
use serde_json::{Value, json};

use crate::Setting;

const PIECES: [&str; 22] = [
    "{",
    "}",
    "[",
    "]",
    "\"",
    "\\",
    ":",
    ",",
    "```",
    "```json\n",
    "`",
    "~~~",
    "\n",
    " ",
    "<think>",
    "</think>",
    "<",
    "é",
    "1",
    "null",
    "\"a\"",
    "{\"a\":1}",
];

fn tricky_text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![9 => prop::sample::select(&PIECES[..]).prop_map(str::to_owned), 1 => any::<char>().prop_map(String::from)];
    prop::collection::vec(piece, 0..16).prop_map(|pieces| pieces.concat())
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        tricky_text().prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        let object =
            prop::collection::vec((tricky_text(), inner.clone()), 0..4).prop_map(Value::from_iter);
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            object
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_gets_a_verdict_and_only_json_passes(text in tricky_text()) {
        let score = Setting::new(json!(true)).expecting(json!({ "a": [1] })).score(&text);
        prop_assert!(matches!(score.verdicts.structure, Verdict::Pass | Verdict::Fail));
        prop_assert!(score.verdicts.structure == Verdict::Fail || serde_json::from_str::<Value>(&text).is_ok());
        prop_assert!(score.output.is_none_or(|output| text.contains(&output)));
    }

    #[test]
    fn a_valid_output_in_any_wrapper_is_recovered_unchanged(value in value(), pretty: bool, fence: bool, prose: bool, think: bool) {
        let json = if pretty { format!("{value:#}") } else { value.to_string() };
        // A lone string has no brackets to be found by, so markup inside it cannot be told from the prose around it.
        prop_assume!(!(prose && !fence && value.as_str().is_some_and(|text| text.contains(['{', '[', '`', '~', '<']))));
        let text = if fence { format!("```json\n{json}\n```") } else { json.clone() };
        let text = if prose { format!("Here it is:\n{text}\nHope that helps!") } else { text };
        let text = if think { format!("<think>Perhaps {{\"draft\": [1, 2, 3]}}?</think>\n{text}") } else { text };
        let score = Setting::new(json!(true)).score(text);
        prop_assert_eq!(score.output, Some(json));
        prop_assert_eq!(score.findings.len(), usize::from(fence) + usize::from(prose) + usize::from(think));
    }

    #[test]
    fn a_set_matches_every_order_of_itself_and_no_longer_list(items in prop::collection::vec(value(), 0..5), turn in 0..5_usize) {
        let mut setting = Setting::new(json!(true)).expecting(json!({ "$literal": items }));
        setting.verifier.fields.push(FieldCheck { pattern: String::new(), compare: Some(Compare::Set), tolerance: None, grounded: Vec::new(), cites_documents: false });
        let mut output = items.clone();
        output.rotate_left(turn % items.len().max(1));
        prop_assert!(setting.score(json!(output)).verdicts.success());
        output.push(Value::Null);
        prop_assert_eq!(setting.score(json!(output)).verdicts.semantics, Verdict::Fail);
    }
}
