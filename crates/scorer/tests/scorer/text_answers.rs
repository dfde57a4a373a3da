//! Answers in text: how they are found, and read by their schema.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::Setting;

fn in_text(schema: Value, patterns: &[&str]) -> Setting {
    let mut setting = Setting::new(schema);
    setting.text_at = Some("");
    setting.verifier.extract = patterns.iter().map(|&source| source.into()).collect();
    setting
}

/// Each case is a reply, and the output that it gets without a finding.
#[track_caller]
fn reads(setting: &Setting, cases: &[(&str, &str)]) {
    for (reply, output) in cases {
        let score = setting.finds(reply, "");
        assert_eq!(score.output.as_deref(), Some(*output), "for {reply}");
    }
}

#[test]
fn the_answer_is_the_last_match_of_the_first_pattern_that_has_one() {
    let setting = in_text(json!({ "type": "string" }), &["A:(.*)", r"\((\w)\)|none"]);
    let cases = [
        ("A: x\nA: y ", r#""y""#),
        ("A: x\n(z)", r#""x""#),
        ("A: x\nA:", r#""x""#),
        ("(y) or (z)", r#""z""#),
        ("A: **x**.", r#""**x**.""#),
        ("A: 007", r#""007""#),
    ];
    reads(&setting, &cases);
    for reply in ["x", "A: ", "none", "<think>A: x</think>I give up"] {
        setting.finds(reply, "no_answer");
    }
    setting.finds("<think>A: x</think>", "empty");
}

#[test]
fn numbers_are_read_as_people_write_them_and_never_guessed() {
    let mut setting = in_text(json!({ "type": "number" }), &[]);
    let cases = [
        ("**1,234.50**", "1234.50"),
        ("**$18.**", "18"),
        ("$**18**.", "18"),
        (r"\$18", "18"),
        ("-€5", "-5"),
        ("$-5", "-5"),
        ("−5 £", "-5"),
        (".5", "0.5"),
        ("007", "7"),
        ("1,23,456", "123456"),
        ("12345678901234567890123", "12345678901234567890123"),
    ];
    reads(&setting, &cases);
    for reply in [
        "1,5",
        "1,2345",
        "0,123",
        "2*3",
        "1/2",
        "5%",
        "18 apples",
        "-$-5",
        "$",
        "1 2",
        "no",
    ] {
        setting.finds(reply, "wrong_type");
    }
    setting.finds("9".repeat(2000), "wrong_type");

    setting.verifier.decimal_comma = true;
    reads(
        &setting,
        &[
            ("1.234,5 €", "1234.5"),
            ("1,234", "1.234"),
            ("1.234.", "1234"),
        ],
    );
    setting.finds("1,234.5", "wrong_type");
}

#[test]
fn booleans_and_listed_values_are_read_in_any_case() {
    let flag = in_text(json!({ "type": "boolean" }), &[]);
    reads(&flag, &[("**Yes.**", "true"), ("FALSE", "false")]);
    flag.finds("yes and no", "wrong_type");

    let listed = in_text(json!({ "enum": ["no", "U.S.", "ab", "AB", 3] }), &[]);
    let cases = [
        ("*No*.", r#""no""#),
        ("**u.s.**", r#""U.S.""#),
        ("AB", r#""AB""#),
        ("3.", "3"),
    ];
    reads(&listed, &cases);
    listed.finds("maybe", "enum_value");

    let either = in_text(json!({ "type": ["string", "boolean"] }), &[]);
    reads(&either, &[("no", r#""no""#)]);
}

#[test]
fn of_a_label_and_a_schema_only_the_answers_place_counts() {
    let schema = json!({
        "type": "object",
        "required": ["why", "a"],
        "properties": { "a": { "$ref": "#/$defs/a" }, "why": { "default": "x" } },
        "$defs": { "a": { "required": ["c"], "properties": { "b": { "type": "integer" } } } },
    });
    for label in [
        json!({ "a": { "b": 2, "c": 1 }, "why": "so" }),
        json!({ "$any": [{ "a": { "b": 1 } }, { "a": { "b": 2 }, "why": "so" }] }),
        json!({ "$literal": { "a": { "b": 2, "$c": 1 } } }),
    ] {
        let mut setting = in_text(schema.clone(), &[]).expecting(label);
        setting.text_at = Some("/a/b");
        setting.verifier.apply_defaults = true;
        reads(&setting, &[("2", r#"{"a":{"b":2}}"#)]);
        assert!(!setting.score("3").verdicts.success());
        let grades = |reply| setting.score(reply).grades.values.unwrap();
        assert_eq!(
            [grades("2").right, grades("2").wanted, grades("").wanted],
            [1, 1, 1]
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_number_is_read_back_however_it_is_dressed(
        groups in vec(0..1000_u32, 0..4),
        first in 1..1000_u32,
        cents in 0..100_u32,
        has_decimal_comma: bool,
        mark in "(\\*\\*|_|`|)",
        currency in "[$€¥]?",
        stop in "\\.?",
    ) {
        let [thousands, decimal] = if has_decimal_comma { [".", ","] } else { [",", "."] };
        let mut parts = vec![first.to_string()];
        parts.extend(groups.iter().map(|group| format!("{group:03}")));
        let written = format!("{currency}{}{decimal}{cents:02}", parts.join(thousands));
        let mut setting = in_text(json!({ "type": "number" }), &["Answer:(.+)"]);
        setting.verifier.decimal_comma = has_decimal_comma;
        let score = setting.score(format!("Answer: 0\nAnswer: {mark}{written}{mark}{stop}"));
        prop_assert_eq!(score.output, Some(format!("{}.{cents:02}", parts.concat())));
    }

    #[test]
    fn any_reply_gets_an_output_or_a_cause(reply in "(A:|<think>|</think>|[-$*.,1é{\\n ]){0,12}") {
        let score = in_text(json!({ "type": "number" }), &["A:(.*)"]).score(reply);
        prop_assert!(score.output.is_some() || score.findings.len() == 1);
    }
}
