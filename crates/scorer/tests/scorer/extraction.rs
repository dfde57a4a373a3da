//! Finding the JSON in a reply, and naming what stood in its way.

use repeval_core::{Cause, Reply, Stop};
use repeval_scorer::MAX_REPLY_BYTES;
use serde_json::json;

use crate::support::{Setting, verdicts};

#[test]
fn wrappers_are_named_and_the_json_inside_is_unaltered() {
    let setting = Setting::new(json!({ "type": "object" }));
    let outputs = [
        r#"{"a":1}"#,
        r#"{"note":"a, ] b, } c"}"#,
        r#"{"code": "```json\n{}\n``` </think> <think>"}"#,
    ];
    // `@` stands for the output.
    let wrappers = [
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
            "Like {\"a much longer example of the form\": \"............................\"}:\n\
             ```\n@\n```",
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
    ];
    for output in outputs {
        for (wrapper, causes) in wrappers {
            let score = setting.finds(wrapper.replace('@', output), causes);
            assert_eq!(score.output.as_deref(), Some(output));
        }
    }
}

#[test]
fn nothing_is_repaired_and_a_part_of_broken_json_is_not_the_answer() {
    let setting = Setting::new(json!({ "type": "object" })).expecting(json!({ "c": 2 }));
    for text in [
        r#"{"a": {"c": 2},}"#,
        r#"{'a': {"c": 2}}"#,
        r#"{"a": {"c": 2}, "b": "#,
        r#"{"c": NaN}"#,
        "I cannot [1].",
        "```\n{c: 2}\n```",
    ] {
        let score = setting.finds(text, "not_json");
        assert_eq!(verdicts(&score), "fail unscored n/a");
    }
    setting.finds(" \n", "empty");
    setting.finds("<think>{\"c\": 2}", "empty reasoning_tags");
}

#[test]
fn the_stop_is_read_before_the_text() {
    let setting = Setting::any().expecting(json!(1));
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
            assert_eq!(score.findings.len(), 1);
            assert_eq!(score.findings[0].cause, cause);
            assert_eq!(verdicts(&score), expected);
        }
    }
}

#[test]
fn duplicate_keys_are_caught_at_any_depth_and_in_any_spelling() {
    let setting = Setting::any();
    setting.finds(
        r#"{"a": 1, "\u0061": 1.5, "a": 2, "l": [{"x/y": ":", "x/y": 0}]}"#,
        "duplicate_key/a duplicate_key/l/0/x~1y",
    );
    setting.finds(r#"{"a:": "b\":", "c": {"a:": "\\"}}"#, "");
}

#[test]
fn limits_give_a_named_finding() {
    let setting = Setting::new(json!({ "multipleOf": 3 }));
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    setting.finds(nested(100), "");
    setting.finds(nested(101), "too_deep");
    setting.finds(nested(100_000), "too_deep");
    let in_prose = format!("Here: {}", nested(100_000));
    setting.finds(in_prose, "surrounding_prose too_deep");

    setting.finds("1e999999999", "too_large");
    setting.finds(json!("x".repeat(MAX_REPLY_BYTES)), "too_large");
}

#[test]
fn what_the_parser_cannot_hold_is_not_json_and_nothing_else() {
    let half_a_surrogate_pair = r#"{"a": "\ud83d"}"#;
    Setting::any().finds(half_a_surrogate_pair, "not_json");
    let reserved_key = r#"{"$serde_json::private::Number": "1"}"#;
    Setting::new(json!({ "type": "number" })).finds(reserved_key, "not_json");
}
