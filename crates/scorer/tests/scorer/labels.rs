//! Comparing an output with a task's `expect`.

use repeval_core::Compare;
use serde_json::{Value, json};

use crate::support::{Setting, parse};

fn expecting(expect: Value) -> Setting {
    Setting::any().expecting(expect)
}

#[test]
fn a_label_is_a_part_of_the_output() {
    let setting = expecting(json!({ "a": { "b": null }, "n": 1 }));
    setting.finds(json!({ "a": { "b": null, "c": 1 }, "n": 1.0, "z": 0 }), "");
    setting.finds(
        json!({ "a": {}, "n": true }),
        "wrong_value/a/b wrong_value/n",
    );
    setting.finds(
        json!({ "a": null, "n": "1" }),
        "wrong_value/a wrong_value/n",
    );

    let huge = expecting(parse("123456789012345678901234567890"));
    huge.finds("123456789012345678901234567891", "wrong_value");
}

#[test]
fn operators_nest() {
    let setting = expecting(json!({
        "a": { "$any": ["x", { "$absent": true }] },
        "l": { "$contains": [{ "$any": [1, 2] }, 1] },
        "s": { "$literal": { "$any": 1 } },
    }));
    setting.finds(json!({ "l": [1, 9, 2], "s": { "$any": 1 } }), "");
    setting.finds(
        json!({ "a": null, "l": [1, 9], "s": 1 }),
        "missing_item/l wrong_value/a wrong_value/s",
    );
}

#[test]
fn a_list_is_ordered_unless_it_is_a_set_in_which_duplicates_count() {
    let list = expecting(json!(["a", "b"]));
    list.finds(
        json!(["b", "a", "c"]),
        "extra_item/2 wrong_value/0 wrong_value/1",
    );

    let set = list.compare("", Compare::Set);
    set.finds(json!(["b", "a"]), "");
    set.finds(json!(["a", "a"]), "extra_item/1 missing_item");
    set.finds(json!([]), "missing_item missing_item");
}

#[test]
fn objects_in_a_set_are_paired_for_the_best_match_and_counted_by_field() {
    let label = json!({ "items": [
        { "name": "nut", "price": 1 },
        { "name": "nut", "price": 2 },
        { "name": "bolt", "price": 3 },
    ] });
    let tolerance = "0.005".parse().unwrap();
    let setting = expecting(label)
        .compare("/items", Compare::Set)
        .field("/items/*/price", |check| check.tolerance = Some(tolerance));
    let output = r#"{"items": [
        {"name": "bolt", "price": 3.006},
        {"name": "nut", "price": 2.005},
        {"name": "nut", "price": 0.995}
    ]}"#;

    let score = setting.finds(output, "wrong_value/items/0/price");
    assert_eq!(
        json!(score.fields),
        json!({ "/items": [0, 1], "/items/*/name": [3, 3], "/items/*/price": [2, 3] })
    );
    assert_eq!(
        setting.score("{}").fields["/items/*/price"],
        repeval_core::FieldCount {
            right: 0,
            judged: 3
        }
    );
}

#[test]
fn text_is_compared_as_the_verifier_says() {
    let labelled = || expecting(json!({ "a": ["Café Straße, Ltd."] }));
    let other_case = json!({ "a": ["CAFÉ STRASSE, LTD."] });
    let other_form = json!({ "a": [" cafe\u{301}  straße ltd"] });
    labelled().finds(&other_case, "wrong_value/a/0");

    let ignoring_case = labelled().compare("/a", Compare::IgnoreCase);
    ignoring_case.finds(&other_case, "");
    ignoring_case.finds(&other_form, "wrong_value/a/0");

    let normalizing = labelled().compare("/*/*", Compare::Normalized);
    normalizing.finds(&other_form, "");

    let ignoring = labelled().compare("/a", Compare::Ignore);
    ignoring.finds("{}", "");
}

#[test]
fn normalizing_keeps_symbols_and_the_sign_of_a_number() {
    let normalizing = |label| expecting(json!(label)).compare("", Compare::Normalized);
    normalizing("C++").finds(r#""C""#, "wrong_value");
    normalizing("5").finds(r#""-5""#, "wrong_value");
}

#[test]
fn texts_that_look_the_same_are_said_to_differ_in_form() {
    let setting = expecting(json!("Cafe\u{301}"));
    let composed = setting.finds(json!("Caf\u{e9}"), "wrong_value");
    assert!(
        composed.findings[0]
            .message
            .contains("another Unicode form")
    );
    let unaccented = setting.finds(json!("Cafe"), "wrong_value");
    assert!(!unaccented.findings[0].message.contains("Unicode"));
}

fn replacing(label: Value, pieces: Value) -> Setting {
    let replacements = serde_json::from_value(pieces).unwrap();
    expecting(label).field("", |check| check.replace = Some(replacements))
}

#[test]
fn pieces_are_replaced_in_one_pass_and_the_longest_first() {
    let pieces = json!({ "&": "and", "a": "b", "b": "c", "ab": "!", " ": "" });
    let same = |label: &str, text: &str| {
        let score = replacing(json!([label]), pieces.clone()).score(json!([text]));
        score.verdicts.success()
    };
    assert!(same("é & y", "é&y"));
    assert!(same("ab", "!"));
    assert!(same("b", "c"));
    assert!(!same("a", "c"));
    assert!(!same("B", "c"));
}

#[test]
fn replacements_follow_the_comparisons_case_and_serve_sets() {
    let label = json!({ "names": ["Acme Inc.", "ΟΔΟΣ Α"], "code": "A-1" });
    let setting = replacing(label, json!({ " INC.": "", "-": "", " ": "" }))
        .compare("/names", Compare::Set)
        .compare("/names/*", Compare::IgnoreCase)
        .field("/code", |check| check.replace = Some([].into()));
    setting.finds(json!({ "names": ["οδοσα", "acme"], "code": "A-1" }), "");
    let other_code = json!({ "names": ["ACME inc.", "οδος-α"], "code": "A1" });
    setting.finds(other_code, "wrong_value/code");
}

#[test]
fn strict_integers_bear_only_where_the_schema_says_integer() {
    let properties = json!({
        "counts": { "items": { "type": "integer" } },
        "price": { "type": ["integer", "number"] },
    });
    let lenient = || {
        Setting::new(json!({ "properties": properties }))
            .expecting(json!({ "counts": [5, 100], "price": 2 }))
    };
    let strict = lenient().field("", |check| check.strict_integers = Some(true));
    let with_points = r#"{"counts": [5.0, 1E2], "price": 2.0}"#;
    lenient().finds(with_points, "");
    strict.finds(with_points, "wrong_value/counts/0 wrong_value/counts/1");
    strict.finds(r#"{"counts": [5, 100], "price": 2.0}"#, "");
}
