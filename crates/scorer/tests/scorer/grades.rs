//! Partial credit: the values of a trial, its fields, its classes, its vote and its own scores.

use repeval_core::{
    Cause, Compare, Finding, Reply, Ruling, Score, ScoreRule, Stop, Unlabelled, Vote,
};
use serde_json::{Value, json};

use crate::support::{Setting, causes, reply_calling};

fn expecting(expect: Value) -> Setting {
    Setting::any().expecting(expect)
}

/// Field accuracy, and then the values that were right, wanted and given.
fn values(score: &Score) -> String {
    let values = score.grades.values.unwrap();
    let accuracy = values.field_accuracy;
    format!(
        "{accuracy:.2} {} {} {}",
        values.right, values.wanted, values.given
    )
}

/// Each field's values that were right, missed, wrong and invented.
fn fields(score: &Score) -> Value {
    let fields = score.grades.fields.each(&score.fields);
    fields
        .map(|(field, n)| (field, json!([n.right, n.missed, n.wrong, n.invented])))
        .collect()
}

#[track_caller]
fn assert_values(setting: &Setting, cases: &[(Value, &str)]) {
    for (output, expected) in cases {
        assert_eq!(values(&setting.score(output)), *expected, "for {output}");
    }
}

#[test]
fn nulls_count_for_accuracy_but_not_for_precision_or_recall() {
    let setting = expecting(json!({ "a": 1, "b": "x", "n": null, "z": { "$absent": true } }));
    assert_values(
        &setting,
        &[
            (
                json!({ "a": 1, "b": "x", "n": null, "other": 5 }),
                "1.00 2 2 2",
            ),
            (json!({ "a": 1, "b": "y", "n": null }), "0.75 1 2 2"),
            (json!({ "a": 1, "b": null, "n": null }), "0.75 1 2 1"),
            (
                json!({ "a": 1, "b": "x", "n": 0, "z": [1, null, 2] }),
                "0.50 2 2 5",
            ),
            (json!({ "a": { "b": 1, "c": 2 }, "n": null }), "0.50 0 2 2"),
            (json!({}), "0.25 0 2 0"),
        ],
    );
    let score = setting.score(json!({ "a": 2, "n": "made up" }));
    assert_eq!(
        fields(&score),
        json!({ "/a": [0, 0, 1, 0], "/b": [0, 1, 0, 0], "/n": [0, 0, 0, 1], "/z": [0, 0, 0, 0] })
    );
}

#[test]
fn a_label_without_values_goes_by_its_verdict() {
    assert_values(
        &expecting(json!({ "l": [] })),
        &[
            (json!({ "l": [] }), "1.00 0 0 0"),
            (json!({ "l": ["x"] }), "0.00 0 0 1"),
            (json!({}), "0.00 0 0 0"),
        ],
    );
    assert_eq!(Setting::any().score("{}").grades.values, None);
}

#[test]
fn what_fails_structure_earns_nothing_and_still_counts() {
    let mut setting = expecting(json!({ "a": [1, 2], "n": null }));
    let fenced = "```json\n{\"a\": [1, 2, 3], \"n\": null}\n```";
    let cut_off = Reply {
        stop: Stop::Truncated,
        ..Reply::default()
    };
    for score in [
        setting.score(fenced),
        setting.score("no"),
        setting.judge(cut_off),
    ] {
        assert_eq!(values(&score), "0.00 0 2 0");
        assert_eq!(
            fields(&score),
            json!({ "/a/*": [0, 2, 0, 0], "/n": [0, 0, 0, 0] })
        );
    }
    assert_eq!(setting.score(fenced).fields["/a/*"].right, 2);
    assert!(setting.score("no").fields.is_empty());

    setting.verifier.tolerate.push(Cause::CodeFence);
    assert_eq!(values(&setting.score(fenced)), "1.00 2 2 3");
}

#[test]
fn lists_are_paired_by_position_by_best_match_or_by_key() {
    let label = json!([{ "sku": "a", "n": 1, "p": 5 }, { "sku": "b", "n": 2, "p": 6 }]);
    let output = json!([{ "sku": "b", "n": 1, "p": 5 }, { "sku": "c", "n": 2, "p": 6 }]);
    let by_key = expecting(label.clone()).field("", |check| check.key = Some("sku".into()));
    let as_set = expecting(label.clone()).compare("", Compare::Set);
    let reversed = json!([output[1], output[0]]);
    assert_values(
        &expecting(label),
        &[
            (output.clone(), "0.67 4 6 6"),
            (reversed.clone(), "0.17 1 6 6"),
        ],
    );
    assert_values(&as_set, &[(reversed, "0.67 4 6 6")]);

    let score = by_key.finds(
        output,
        "extra_item/1 missing_item wrong_value/0/n wrong_value/0/p",
    );
    assert_eq!(
        fields(&score),
        json!({ "/*/sku": [1, 1, 0, 1], "/*/n": [0, 1, 1, 1], "/*/p": [0, 1, 1, 1] })
    );

    let repeated = expecting(json!(["a", "a", "b"])).compare("", Compare::Set);
    assert_values(&repeated, &[(json!(["b", "a", "b", null]), "0.67 2 3 3")]);
}

#[test]
fn a_long_list_is_paired_by_its_key_though_all_else_points_elsewhere() {
    let item = |sku: usize, rest: usize| json!({ "a": rest, "b": rest, "sku": sku });
    let label: Value = (0..300).map(|sku| item(sku, sku)).collect();
    let output: Value = (0..300).rev().map(|sku| item(sku, sku + 1)).collect();
    let setting = expecting(label).field("", |check| check.key = Some("sku".into()));
    assert_values(&setting, &[(output, "0.33 300 900 900")]);
}

#[test]
fn an_operator_is_one_value() {
    let setting = expecting(json!({
        "l": { "$contains": [1, 2] },
        "o": { "$any": [{ "a": 1, "b": 2 }, null] },
    }));
    assert_values(
        &setting,
        &[
            (
                json!({ "l": [2, 1, 3], "o": { "a": 1, "b": 2 } }),
                "1.00 2 2 2",
            ),
            (json!({ "l": [1, 2], "o": null }), "1.00 2 2 2"),
            (json!({ "l": [1], "o": { "a": 1 } }), "0.00 0 2 2"),
            (json!({ "l": [] }), "0.00 0 2 0"),
        ],
    );
    assert_eq!(values(&setting.score("no")), "0.00 0 2 0");
}

#[test]
fn operators_on_text_work_at_any_depth() {
    let whole = expecting(json!({ "$regex": r"^\d+ (kg|lb)$" }));
    whole.finds(json!("12 kg"), "");
    whole.finds(json!("12 KG"), "wrong_value");
    whole
        .compare("", Compare::IgnoreCase)
        .finds(json!("12 KG"), "");
    expecting(json!({ "$regex": "^4" })).finds("42", "");

    let nested = expecting(json!({
        "a": { "$includes": ["Paris", "1889"] },
        "b": { "$not": { "$any": [null, { "$regex": "(?i)sorry" }] } },
    }));
    nested.finds(json!({ "a": "In 1889, in Paris.", "b": 0 }), "");
    for b in [json!({}), json!({ "b": null }), json!({ "b": "Sorry!" })] {
        nested.finds(b, "wrong_value/a wrong_value/b");
    }
    let lower = json!({ "a": "paris, 1889", "b": "" });
    nested.finds(&lower, "wrong_value/a");
    nested.compare("/a", Compare::Normalized).finds(&lower, "");

    let patterns: Value = (0..30)
        .map(|n| json!({ "$regex": format!("^{n}x") }))
        .collect();
    let texts: Value = (0..30).rev().map(|n| format!("{n}xyz")).collect();
    expecting(patterns)
        .compare("", Compare::Set)
        .finds(texts, "");
}

#[test]
fn similar_text_is_right_from_the_threshold_up() {
    let similar = |label| expecting(label).field("", |check| check.similarity = Some(0.9));
    let setting = similar(json!({ "v": "abcdefghij", "n": 1000000000 }));
    setting.finds(json!({ "v": "ABCDEFGHIé.", "n": 1000000000 }), "");
    setting.finds(
        json!({ "v": "abcdefgh", "n": 1000000001 }),
        "wrong_value/n wrong_value/v",
    );

    let names = |end: &'static str| (0..30).map(move |n| format!("{} {end}", "x".repeat(n + 9)));
    let set = similar(names("ltd").collect()).compare("", Compare::Set);
    set.finds(
        names("ldt")
            .skip(10)
            .chain(names("ltd").take(10))
            .collect::<Value>(),
        "",
    );
}

#[test]
fn unlabelled_keys_can_be_wrong_unless_they_are_empty_ignored_or_defaults() {
    let schema = json!({ "properties": { "d": { "default": 1 } } });
    let mut setting = Setting::new(schema)
        .expecting(json!({ "a": { "x": 1 } }))
        .compare("/notes", Compare::Ignore);
    setting.verifier.unlabelled = Unlabelled::Wrong;
    setting.verifier.apply_defaults = true;
    let blank = json!({ "a": { "x": 1, "y": "" }, "b": [], "c": { "e": null }, "notes": "…" });
    setting.finds(blank, "");
    let score = setting.finds(
        json!({ "a": { "x": 1, "y": false }, "b": ["p", "q"] }),
        "wrong_value/a/y wrong_value/b",
    );
    assert_eq!(values(&score), "1.00 1 1 4");

    let mut many: Value = (0..500).map(|n| (format!("k{n}"), 1)).collect();
    many["a"] = json!({ "x": 1 });
    let score = setting.score(many);
    assert_eq!(values(&score), "1.00 1 1 501");
    assert_eq!(fields(&score)[""], json!([0, 0, 0, 400]));
}

#[test]
fn the_arguments_of_calls_are_graded() {
    let parameters = json!({ "properties": { "unit": { "enum": ["C", "F"] } } });
    let call = |city| json!({ "name": "weather.get", "arguments": { "city": city, "unit": "C" } });
    let setting = Setting::offering(parameters.clone()).expecting(json!([call("Oslo")]));
    let made = [
        json!({ "city": "Oslo", "unit": "F" }),
        json!({ "city": "Rome" }),
    ];
    let score = setting.judge(reply_calling(made));
    assert_eq!(values(&score), "0.67 2 3 5");
    assert_eq!(
        json!(score.grades.classes),
        json!([["/*/arguments/unit", "C", "F", 1]])
    );
    let silent = setting.score("I cannot.");
    assert_eq!(
        json!(silent.grades.classes),
        json!([["/*/arguments/unit", "C", null, 1]])
    );

    let no_call = Setting::offering(parameters).expecting(json!([]));
    assert_eq!(values(&no_call.score("No tool fits.")), "1.00 0 0 0");
    assert_eq!(
        values(&no_call.judge(reply_calling([json!({})]))),
        "0.00 0 0 1"
    );
}

#[test]
fn enums_and_booleans_have_classes() {
    let schema = json!({
        "properties": {
            "tags": { "type": "array", "items": { "$ref": "#/$defs/tag" } },
            "ok": { "type": ["boolean", "null"] },
            "name": { "type": "string" },
        },
        "$defs": { "tag": { "enum": ["a", "b", "c"] } },
    });
    let setting = Setting::new(schema)
        .expecting(json!({ "tags": ["a", "a", "b"], "ok": null, "name": "x" }))
        .compare("/tags", Compare::Set);
    let classes = |output: Value| json!(setting.score(output).grades.classes);
    assert_eq!(
        classes(json!({ "tags": ["c", "a", "a"], "ok": true, "name": "y" })),
        json!([
            ["/ok", "null", "true", 1],
            ["/tags/*", null, "c", 1],
            ["/tags/*", "a", "a", 2],
            ["/tags/*", "b", null, 1],
        ])
    );
    assert_eq!(
        classes(json!({ "tags": ["a", "z"] })),
        json!([
            ["/ok", "null", null, 1],
            ["/tags/*", "a", null, 2],
            ["/tags/*", "b", null, 1]
        ])
    );
}

#[test]
fn votes_are_equal_as_the_verifier_compares_and_a_tie_shares_the_credit() {
    let mut setting = expecting(json!({ "v": { "l": ["a", "b"], "n": 1 } }))
        .compare("/v/l", Compare::Set)
        .compare("/v/l/*", Compare::IgnoreCase);
    setting.verifier.vote = Some("/v".into());
    let vote = |text: &str| setting.score(text).grades.vote.unwrap();
    let right = vote(r#"{"v": {"l": ["a", "b"], "n": 1}}"#);
    let wrong = vote(r#"{"v": {"l": ["a", "b"], "n": 10}}"#);
    let none = vote("no");
    assert_eq!(
        right,
        vote(r#"{"v": {"n": 1.0, "why": "…", "l": ["B", "A"]}}"#)
    );
    assert_eq!(Vote::majority([right, wrong, right]), 1.0);
    assert_eq!(Vote::majority([right, wrong, wrong]), 0.0);
    assert_eq!(Vote::majority([right, wrong, vote("{}")]), 1.0 / 3.0);
    assert_eq!(Vote::majority([none, none, right]), 1.0);
    assert_eq!(Vote::majority([none]), 0.0);

    setting.verifier.vote = Some("/unlabelled".into());
    assert_eq!(setting.score("{}").grades.vote, None);
}

#[test]
fn keys_must_come_in_the_order_of_some_branch() {
    let pair = |first: &str, second: &str| json!({ "properties": { first: {}, second: {} } });
    let mut setting = Setting::new(json!({ "properties": {
        "why": { "default": "" },
        "list": { "items": pair("a", "b") },
        "either": { "anyOf": [pair("a", "b"), pair("c", "a")] },
    } }));
    setting.verifier.key_order = true;
    setting.verifier.apply_defaults = true;
    setting.finds(
        json!({ "x": 1, "list": [{ "b": 1 }], "either": { "c": 1, "a": 1 } }),
        "",
    );
    let score = setting.finds(
        json!({ "list": [{ "a": 1 }, { "b": 1, "a": 1 }], "why": "" }),
        "key_order key_order/list/1",
    );
    assert_eq!(
        score.findings[0].message,
        "the keys should come as why, list, but came as list, why"
    );
    assert!(!score.verdicts.success());
}

#[test]
fn an_own_score_is_a_number_and_never_changes_success() {
    let mut setting = Setting::any();
    setting.verifier.scores.push(ScoreRule {
        name: "s".into(),
        value: "has(output.d) ? 1.0 / output.d : output.v".into(),
        families: Vec::new(),
    });
    let cases = [
        (r#"{"d": 0.5}"#, Some(2.0), ""),
        (r#"{"v": -3}"#, Some(-3.0), ""),
        (r#"{"v": true}"#, Some(1.0), ""),
        (r#"{"d": 0.0}"#, None, "verifier_error"),
        (r#"{"v": "x"}"#, None, "verifier_error"),
        ("```\n{\"v\": 1}\n```", None, "code_fence"),
        ("no", None, "not_json"),
    ];
    for (text, number, found) in cases {
        let score = setting.score(text);
        assert_eq!(score.grades.scores["s"], number, "for {text}");
        assert_eq!(causes(&score), found);
        assert_eq!(score.verdicts.success(), text.starts_with('{'));
    }
}

#[test]
fn judges_and_reviewers_leave_grades_as_they_are() {
    let setting = expecting(json!([]));
    let reply = |text: &str| Reply {
        text: text.into(),
        ..Reply::default()
    };
    let passed = setting.judge_then(reply("[1]"), |judgement| {
        judgement.hear_review(&Ruling::Pass)
    });
    assert!(passed.verdicts.success());
    assert_eq!(values(&passed), "0.00 0 0 1");

    let fault = [Finding::new(Cause::Judge, "", "")];
    let failed = setting.judge_then(reply("[]"), |judgement| {
        judgement.hear_judge(Some(&fault), true)
    });
    assert!(!failed.verdicts.success());
    assert_eq!(values(&failed), "1.00 0 0 0");
}
