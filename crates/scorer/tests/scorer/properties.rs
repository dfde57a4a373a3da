//! What must hold for any reply, tried on generated ones.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use repeval_core::{Compare, Verdict};
use serde_json::{Value, json};

use crate::support::Setting;

/// What the search for JSON reacts to.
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
    let piece = prop_oneof![
        9 => prop::sample::select(&PIECES[..]).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    vec(piece, 0..16).prop_map(|pieces| pieces.concat())
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        tricky_text().prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        let list = vec(inner.clone(), 0..4).prop_map(Value::from);
        let object = vec((tricky_text(), inner), 0..4).prop_map(Value::from_iter);
        prop_oneof![list, object]
    })
}

fn is_text_with_markup(value: &Value) -> bool {
    let text = value.as_str().unwrap_or_default();
    text.contains(['{', '[', '`', '~', '<'])
}

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_text_gets_a_verdict_and_only_json_passes(text in tricky_text()) {
        let score = Setting::any().expecting(json!({ "a": [1] })).score(&text);
        let structure = score.verdicts.structure;
        let is_json = serde_json::from_str::<Value>(&text).is_ok();
        prop_assert!(matches!(structure, Verdict::Pass | Verdict::Fail));
        prop_assert!(structure == Verdict::Fail || is_json);
        prop_assert!(score.output.is_none_or(|output| text.contains(&output)));
    }

    #[test]
    fn a_valid_output_in_any_wrapper_is_recovered_unchanged(
        value in value(),
        pretty: bool,
        fence: bool,
        prose: bool,
        think: bool,
    ) {
        // A lone string has no brackets to be found by, so markup inside it cannot be told from
        // the prose around it.
        let is_ambiguous = prose && !fence && is_text_with_markup(&value);
        prop_assume!(!is_ambiguous);

        let json = if pretty { format!("{value:#}") } else { value.to_string() };
        let mut text = json.clone();
        let mut wrappers = 0;
        if fence {
            text = format!("```json\n{text}\n```");
            wrappers += 1;
        }
        if prose {
            text = format!("Here it is:\n{text}\nHope that helps!");
            wrappers += 1;
        }
        if think {
            text = format!("<think>Perhaps {{\"draft\": [1, 2, 3]}}?</think>\n{text}");
            wrappers += 1;
        }
        let score = Setting::any().score(text);
        prop_assert_eq!(score.output, Some(json));
        prop_assert_eq!(score.findings.len(), wrappers);
    }

    #[test]
    fn a_set_matches_every_order_of_itself_and_no_longer_list(
        items in vec(value(), 0..5),
        rotation in 0..5_usize,
    ) {
        let setting = Setting::any()
            .expecting(json!({ "$literal": items }))
            .compare("", Compare::Set);
        let mut output = items.clone();
        output.rotate_left(rotation % items.len().max(1));
        prop_assert!(setting.score(json!(output)).verdicts.success());

        output.push(Value::Null);
        prop_assert_eq!(setting.score(json!(output)).verdicts.semantics, Verdict::Fail);
    }
}
