//! `apply_defaults`.

use repeval_core::{Decision, Ground};
use serde_json::{Value, json};

use crate::support::{Setting, verdicts};

fn applying(schema: Value) -> Setting {
    let mut setting = Setting::new(schema);
    setting.verifier.apply_defaults = true;
    setting
}

fn payment() -> Value {
    json!({ "properties": { "currency": { "default": "EUR" }, "memo": { "default": null } } })
}

#[test]
fn an_absent_key_is_its_default_and_the_output_stays_as_written() {
    let label = json!({ "currency": "EUR", "memo": null });
    let without = Setting::new(payment()).expecting(label.clone());
    without.finds("{}", "wrong_value/currency wrong_value/memo");

    let setting = applying(payment())
        .expecting(label)
        .rule(None, "output.currency == 'EUR'")
        .field("", |check| check.grounded = vec![Ground::Tools]);
    assert_eq!(setting.finds("{}", "").output.unwrap(), "{}");
    setting.finds(r#"{"currency": null}"#, "rule wrong_value/currency");

    let other = applying(payment()).expecting(json!({ "currency": "USD" }));
    other.finds("{}", "wrong_value/currency");
}

#[test]
fn structure_and_absent_are_about_what_was_written() {
    let absent = applying(payment()).expecting(json!({ "currency": { "$absent": true } }));
    absent.finds("{}", "");
    absent.finds(r#"{"currency": "EUR"}"#, "wrong_value/currency");

    let mut schema = payment();
    schema["required"] = json!(["currency"]);
    applying(schema).finds("{}", "missing_field/currency");
}

#[test]
fn a_decision_reads_defaults_and_they_are_no_filler() {
    let schema = json!({ "properties": { "ok": { "default": false }, "why": { "default": "" } } });
    let mut setting = applying(schema);
    setting.task.labels.decision = Some("decline".into());
    setting.verifier.decisions = vec![Decision {
        name: "decline".into(),
        refusal: false,
        when: "!output.ok".into(),
        null: vec!["/why".into()],
        empty: Vec::new(),
        placeholders: Vec::new(),
    }];
    assert_eq!(verdicts(&setting.finds("{}", "")), "pass n/a pass");
    setting.finds(r#"{"why": ""}"#, "placeholder_value/why");
}

#[test]
fn a_default_comes_from_the_branch_that_the_value_takes() {
    let pet = |kind: &str, sound: &str| {
        json!({ "type": "object", "properties": {
            "kind": { "const": kind },
            "sound": { "default": sound },
            "legs": { "$ref": "#/$defs/legs" },
            "friend": { "anyOf": [{ "$ref": "#" }, { "type": "null" }] },
        } })
    };
    let schema = json!({
        "$id": "https://example.com/pets",
        "type": "array",
        "items": { "anyOf": [{ "$ref": "#/$defs/cat" }, { "$ref": "#/$defs/dog" }] },
        "$defs": { "cat": pet("cat", "mew"), "dog": pet("dog", "woof"), "legs": { "default": 4 } },
    });
    let label = json!([{ "sound": "woof", "legs": 4, "friend": [{ "sound": "mew" }] }]);
    let output = json!([{ "kind": "dog", "friend": [{ "kind": "cat" }] }]);
    applying(schema).expecting(label).finds(output, "");
}
