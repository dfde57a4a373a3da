use repeval_core::{Cause, Reply, Stop};
use serde_json::json;

use crate::{Setting, parse, verdicts};

#[test]
fn wrappers_are_named_and_the_json_inside_is_unaltered() {
    let object = Setting::new(json!({ "type": "object" }));
    for json in [
        r#"{"a":1}"#,
        r#"{"note":"a, ] b, } c"}"#,
        r#"{"code": "```json\n{}\n``` </think> <think>"}"#,
    ] {
        for (wrapper, causes) in [
            (" \n@\r\n", ""),
            ("```json\n@\n```", "code_fence"),
            ("```@```", "code_fence"),
            ("~~~ JSON\r\n@\r\n~~~", "code_fence"),
            ("```json\n@", "code_fence"),
            ("Sure! @ Anything else?", "surrounding_prose"),
            (
                "As [1] says, use {name}: it's \"easy :-[ so @",
                "surrounding_prose",
            ),
            (
                "Like {\"a much longer example of the form\": \"............................\"}:\n```\n@\n```",
                "code_fence surrounding_prose",
            ),
            ("\u{feff}@", "surrounding_prose"),
            (
                "<think>{\"a\":0, \"a far longer draft\": \"...........................\"}</think>@",
                "reasoning_tags",
            ),
            (
                "<THINKING>\n{ unbalanced\n</THINKING>\n```json\n@\n```",
                "code_fence reasoning_tags",
            ),
            (
                "a draft {\"a\": 0, \"b\": \"...........................................\"}</think>\n@",
                "reasoning_tags",
            ),
        ] {
            assert_eq!(
                object
                    .finds(wrapper.replace('@', json), causes)
                    .output
                    .as_deref(),
                Some(json)
            );
        }
    }
}

#[test]
fn nothing_is_repaired_and_a_part_of_broken_json_is_not_the_answer() {
    let object = Setting::new(json!({ "type": "object" })).expecting(json!({ "c": 2 }));
    for text in [
        r#"{"a": {"c": 2},}"#,
        r#"{'a': {"c": 2}}"#,
        r#"{"a": {"c": 2}, "b": "#,
        r#"{"c": NaN}"#,
        "I cannot [1].",
        "```\n{c: 2}\n```",
    ] {
        assert_eq!(
            verdicts(&object.finds(text, "not_json")),
            "fail unscored n/a"
        );
    }
    object.finds(" \n", "empty");
    object.finds("<think>{\"c\": 2}", "empty reasoning_tags");
}

#[test]
fn the_stop_is_read_before_the_text() {
    let setting = Setting::new(json!(true)).expecting(json!(1));
    for (stop, cause, expected) in [
        (Stop::Truncated, Cause::Truncated, "fail unscored n/a"),
        (
            Stop::Refusal,
            Cause::ProviderRefusal,
            "unscored unscored n/a",
        ),
        (
            Stop::Filtered,
            Cause::ContentFilter,
            "unscored unscored n/a",
        ),
    ] {
        for text in ["", "1", "```json\n{\"a"] {
            let score = setting.judge(Reply {
                text: text.to_owned(),
                stop,
                ..Reply::default()
            });
            assert_eq!(
                (
                    score.findings.len(),
                    score.findings[0].cause,
                    verdicts(&score).as_str()
                ),
                (1, cause, expected)
            );
        }
    }
}

#[test]
fn duplicate_keys_are_caught_at_any_depth_and_in_any_spelling() {
    let any = Setting::new(json!(true));
    any.finds(
        r#"{"a": 1, "\u0061": 1.5, "a": 2, "l": [{"x/y": ":", "x/y": 0}]}"#,
        "duplicate_key/a duplicate_key/l/0/x~1y",
    );
    any.finds(r#"{"a:": "b\":", "c": {"a:": "\\"}}"#, "");
}

#[test]
fn every_violation_is_reported_at_the_field_itself() {
    let properties = json!({
        "need": {}, "type": { "type": "string", "enum": ["a"] }, "case": { "enum": ["low"] }, "enum": { "enum": ["low"] },
        "pattern": { "pattern": "^a" }, "date": { "format": "date" }, "max": { "maximum": 1 }, "short": { "minLength": 2 },
        "unique": { "uniqueItems": true }, "closed": { "additionalProperties": false },
    });
    let output = json!({
        "type": 1, "case": "Low", "enum": "lo", "pattern": "b", "date": "2025-02-30", "max": 2, "short": "a", "unique": [1, 1.0],
        "closed": { "p": 1, "q": 2 }, "x": 0, "y": 0,
    });
    Setting::new(json!({ "properties": properties, "required": ["need"], "additionalProperties": false })).finds(
        output,
        "bound/max bound/short enum_case/case enum_value/enum extra_field/closed/p extra_field/closed/q extra_field/x extra_field/y \
         format/date missing_field/need pattern/pattern schema_other/unique wrong_type/type",
    );
}

#[test]
fn a_union_reports_its_closest_branch() {
    let branch = |tag, fields: &[&str]| json!({ "type": "object", "properties": { "kind": { "const": tag } }, "required": fields });
    for keyword in ["anyOf", "oneOf"] {
        let union = Setting::new(
            json!({ keyword: [{ "type": "null" }, branch("cat", &["kind"]), branch("dog", &["kind", "a", "b"])] }),
        );
        union.finds(json!({ "kind": "dog" }), "missing_field/a missing_field/b");
        union.finds(json!({ "kind": "Dog", "a": 1, "b": 1 }), "enum_case/kind");
        union.finds("3", "wrong_type");
    }
}

#[test]
fn numbers_are_judged_by_their_exact_value() {
    let integer = Setting::new(parse(
        r#"{"type": "integer", "maximum": 100000000000000000000000}"#,
    ));
    integer.finds("1.0", "");
    integer.finds("true", "wrong_type");
    integer.finds("100000000000000000000000", "");
    integer.finds("100000000000000000000001", "bound");
    Setting::new(json!({ "enum": [1] })).finds("true", "enum_value");
    Setting::new(json!({ "multipleOf": 0.01 })).finds("19.99", "");
}

#[test]
fn any_draft_and_any_value_will_do() {
    let draft4 = json!({ "$schema": "http://json-schema.org/draft-04/schema#", "maximum": 1, "exclusiveMaximum": true });
    Setting::new(draft4).finds("1", "bound");
    Setting::new(json!({ "$schema": "http://json-schema.org/draft-07/schema#", "items": [{ "type": "null" }] }))
        .finds("[1]", "wrong_type/0");
    Setting::new(json!({ "prefixItems": [{ "type": "null" }] })).finds("[1]", "wrong_type/0");
    Setting::new(json!(false)).finds("{}", "schema_other");
    assert_eq!(
        Setting::new(json!(true))
            .finds("null", "")
            .output
            .as_deref(),
        Some("null")
    );
}

#[test]
fn limits_give_a_named_finding() {
    let any = Setting::new(json!({ "multipleOf": 3 }));
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    any.finds(nested(100), "");
    any.finds(nested(101), "too_deep");
    any.finds(nested(100_000), "too_deep");
    any.finds(
        format!("Here: {}", nested(100_000)),
        "surrounding_prose too_deep",
    );
    any.finds("1e999999999", "too_large");
    any.finds(
        format!("\"{}\"", "x".repeat(repeval_scorer::MAX_REPLY_BYTES)),
        "too_large",
    );
    let score = Setting::new(json!({ "items": { "type": "null" } })).score(json!(vec![0; 500]));
    assert_eq!(
        (
            score.findings.len(),
            score.findings[99]
                .message
                .ends_with("(and 400 more of this cause)")
        ),
        (100, true)
    );
}

#[test]
fn a_tolerated_cause_is_recorded_and_fails_nothing() {
    let mut setting = Setting::new(json!({ "enum": ["low"] })).expecting(json!("low"));
    assert_eq!(
        verdicts(&setting.finds("```\n\"LOW\"\n```", "code_fence enum_case")),
        "fail pass n/a"
    );
    setting.verifier.tolerate = vec![Cause::CodeFence, Cause::EnumCase];
    assert!(
        setting
            .finds("```\n\"LOW\"\n```", "code_fence enum_case")
            .verdicts
            .success()
    );
}

#[test]
fn a_fault_deep_in_a_recursive_union_is_judged_without_trying_every_branch() {
    let node = |op: &str| json!({ "type": "object", "properties": { "op": { "const": op }, "of": { "$ref": "#" } } });
    let setting =
        Setting::new(json!({ "anyOf": [node("a"), node("b"), node("c"), { "type": "integer" }] }));
    let nested =
        |depth| (0..depth).fold(json!("leaf"), |inner, _| json!({ "op": "c", "of": inner }));
    setting.finds(nested(2), "wrong_type/of/of");
    setting.finds(nested(60), "schema_other");
}

#[test]
fn a_format_is_asserted_under_a_draft_that_lacks_it() {
    let setting = Setting::new(
        json!({ "$schema": "http://json-schema.org/draft-07/schema#", "format": "uuid" }),
    );
    setting.finds(r#""123e4567-e89b-42d3-a456-426614174000""#, "");
    setting.finds(r#""123""#, "format");
}

#[test]
fn what_the_parser_cannot_hold_is_not_json_and_nothing_else() {
    Setting::new(json!(true)).finds(r#"{"a": "\ud83d"}"#, "not_json");
    Setting::new(json!({ "type": "number" }))
        .finds(r#"{"$serde_json::private::Number": "1"}"#, "not_json");
}
