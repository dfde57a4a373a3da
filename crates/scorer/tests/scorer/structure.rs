//! Holding an output against its schema.

use repeval_core::Cause;
use serde_json::{Value, json};

use crate::support::{Setting, parse, verdicts};

const DRAFT_4: &str = "http://json-schema.org/draft-04/schema#";
const DRAFT_7: &str = "http://json-schema.org/draft-07/schema#";

#[test]
fn every_violation_is_reported_at_the_field_itself() {
    let setting = Setting::new(json!({
        "properties": {
            "need": {},
            "type": { "type": "string", "enum": ["a"] },
            "case": { "enum": ["low"] },
            "enum": { "enum": ["low"] },
            "pattern": { "pattern": "^a" },
            "date": { "format": "date" },
            "max": { "maximum": 1 },
            "short": { "minLength": 2 },
            "unique": { "uniqueItems": true },
            "closed": { "additionalProperties": false },
        },
        "required": ["need"],
        "additionalProperties": false,
    }));
    let output = json!({
        "type": 1,
        "case": "Low",
        "enum": "lo",
        "pattern": "b",
        "date": "2025-02-30",
        "max": 2,
        "short": "a",
        "unique": [1, 1.0],
        "closed": { "p": 1, "q": 2 },
        "x": 0,
        "y": 0,
    });
    setting.finds(
        output,
        "bound/max bound/short enum_case/case enum_value/enum extra_field/closed/p \
         extra_field/closed/q extra_field/x extra_field/y format/date missing_field/need \
         pattern/pattern schema_other/unique wrong_type/type",
    );
}

fn tagged_branch(kind: &str, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": { "kind": { "const": kind } }, "required": required })
}

#[test]
fn a_union_reports_its_closest_branch() {
    let branches = [
        json!({ "type": "null" }),
        tagged_branch("cat", &["kind"]),
        tagged_branch("dog", &["kind", "a", "b"]),
    ];
    for keyword in ["anyOf", "oneOf"] {
        let union = Setting::new(json!({ keyword: branches }));
        union.finds(json!({ "kind": "dog" }), "missing_field/a missing_field/b");
        union.finds(json!({ "kind": "Dog", "a": 1, "b": 1 }), "enum_case/kind");
        union.finds("3", "wrong_type");
    }
}

fn recursive_branch(op: &str) -> Value {
    json!({ "type": "object", "properties": { "op": { "const": op }, "of": { "$ref": "#" } } })
}

/// An output whose only fault lies `depth` levels down.
fn nested_fault(depth: usize) -> Value {
    let mut output = json!("leaf");
    for _ in 0..depth {
        output = json!({ "op": "c", "of": output });
    }
    output
}

#[test]
fn a_fault_deep_in_a_recursive_union_is_judged_without_trying_every_branch() {
    let branches = [
        recursive_branch("a"),
        recursive_branch("b"),
        recursive_branch("c"),
        json!({ "type": "integer" }),
    ];
    let setting = Setting::new(json!({ "anyOf": branches }));
    setting.finds(nested_fault(2), "wrong_type/of/of");
    setting.finds(nested_fault(60), "schema_other");

    let tuple = json!({ "type": "array", "items": [{ "$ref": "#" }] });
    let of_tuples = Setting::new(json!({ "$schema": DRAFT_7, "anyOf": [tuple, tuple] }));
    of_tuples.finds("[".repeat(40) + "1" + &"]".repeat(40), "schema_other");
}

#[test]
fn numbers_are_judged_by_their_exact_value() {
    let schema = parse(r#"{"type": "integer", "maximum": 100000000000000000000000}"#);
    let integer = Setting::new(schema);
    integer.finds("1.0", "");
    integer.finds("true", "wrong_type");
    integer.finds("100000000000000000000000", "");
    integer.finds("100000000000000000000001", "bound");
    Setting::new(json!({ "enum": [1] })).finds("true", "enum_value");
    Setting::new(json!({ "multipleOf": 0.01 })).finds("19.99", "");
}

#[test]
fn any_draft_and_any_value_will_do() {
    let draft_4 = json!({ "$schema": DRAFT_4, "maximum": 1, "exclusiveMaximum": true });
    Setting::new(draft_4).finds("1", "bound");
    let draft_7 = json!({ "$schema": DRAFT_7, "items": [{ "type": "null" }] });
    Setting::new(draft_7).finds("[1]", "wrong_type/0");
    let newest = json!({ "prefixItems": [{ "type": "null" }] });
    Setting::new(newest).finds("[1]", "wrong_type/0");

    Setting::new(json!(false)).finds("{}", "schema_other");
    let score = Setting::any().finds("null", "");
    assert_eq!(score.output.as_deref(), Some("null"));
}

#[test]
fn a_format_is_asserted_under_a_draft_that_lacks_it() {
    let setting = Setting::new(json!({ "$schema": DRAFT_7, "format": "uuid" }));
    setting.finds(r#""123e4567-e89b-42d3-a456-426614174000""#, "");
    setting.finds(r#""123""#, "format");
}

#[test]
fn only_the_first_findings_of_a_cause_are_kept_and_the_rest_counted() {
    let setting = Setting::new(json!({ "items": { "type": "null" } }));
    let findings = setting.score(json!(vec![0; 500])).findings;
    assert_eq!(findings.len(), 100);
    let last = &findings[99].message;
    assert!(last.ends_with("(and 400 more of this cause)"), "{last}");
}

#[test]
fn a_tolerated_cause_is_recorded_and_fails_nothing() {
    let mut setting = Setting::new(json!({ "enum": ["low"] })).expecting(json!("low"));
    let reply = "```\n\"LOW\"\n```";
    let strict = setting.finds(reply, "code_fence enum_case");
    assert_eq!(verdicts(&strict), "fail pass n/a");

    setting.verifier.tolerate = vec![Cause::CodeFence, Cause::EnumCase];
    let tolerant = setting.finds(reply, "code_fence enum_case");
    assert!(tolerant.verdicts.success());
}
