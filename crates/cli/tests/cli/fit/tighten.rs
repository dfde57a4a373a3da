//! `schema tighten`: where the schema that is sent allows more than the contract.

use serde_json::{Value, json};

use super::{NOTHING, object};
use crate::support::*;

/// The path and kind of each gap. Any gap must fail the command, and a contract has none to itself.
#[track_caller]
fn gaps(sent: &Value, contract: &Value) -> Vec<String> {
    let project = Project::empty();
    project
        .write_json("contract.json", contract)
        .write_json("sent.json", sent);
    project
        .ok("schema tighten contract.json --contract contract.json")
        .prints("No place was found");

    let output =
        Output::of(project.spawn("schema tighten sent.json --contract contract.json --json"));
    let gaps = fields_of_each(items(&output.json()["gaps"]), "path kind");
    output.exits(if gaps.is_empty() { 0 } else { 1 });
    gaps
}

#[test]
fn each_way_that_a_sent_schema_is_looser_is_found() {
    let mut contract = object(json!({
        "id": { "type": "string", "pattern": "^a" },
        "unit": { "enum": ["EUR", "USD"] },
        "kind": { "enum": ["a"] },
        "total": { "type": "number", "exclusiveMaximum": 10 },
        "note": { "anyOf": [{ "type": "string" }, { "type": "null" }] },
        "lines": { "type": "array", "items": { "$ref": "#/$defs/line" } },
        "next": { "anyOf": [{ "$ref": "#" }, { "type": "null" }] },
    }));
    let line = object(json!({ "count": { "type": "integer", "minimum": 1 } }));
    contract["$defs"] = json!({ "line": line });

    let mut sent = object(json!({
        "id": { "type": ["string", "null"] },
        "unit": { "type": "string" },
        "kind": { "enum": ["a", "b"] },
        "total": { "type": "integer", "maximum": 10 },
        "note": { "type": ["string", "null"], "maxLength": 5 },
        "lines": {
            "type": "array",
            "items": { "type": "object", "properties": { "count": { "type": "number" } } },
        },
        "next": { "type": "null" },
    }));
    sent["properties"]["more"] = json!({ "type": "string" });

    let expected = [
        "/id lost_constraint",
        "/id wider_type",
        "/unit open_enum",
        "/kind open_enum",
        "/total lost_bound",
        "/lines/*/count dropped_required",
        "/lines/*/count wider_type",
        "/lines/* extra_keys",
        "/more extra_keys",
    ];
    assert_eq!(gaps(&sent, &contract), expected);
}

/// The gaps when a `oneOf` of these branches is sent as an `anyOf`.
#[track_caller]
fn gaps_of_any_of(branches: &Value) -> Vec<String> {
    let with_union = |keyword: &str| {
        let mut schema = object(json!({ "pay": { "$ref": "#/$defs/union" } }));
        schema["$defs"] = json!({ "union": { keyword: branches } });
        schema
    };
    gaps(&with_union("anyOf"), &with_union("oneOf"))
}

fn pet(kind: &str) -> Value {
    object(json!({ "kind": { "const": kind }, "name": { "type": "string" } }))
}

#[test]
fn a_lost_one_of_is_a_gap_where_a_value_may_fit_two_branches() {
    let having = |key: &str| json!({ "type": "object", "required": [key] });
    for branches in [
        json!([{ "type": "number" }, { "type": "integer" }]),
        json!([{ "enum": ["a", "b"] }, { "enum": ["b", "c"] }]),
        json!([having("iban"), having("card")]),
        json!([pet("cat"), pet("cat")]),
    ] {
        assert_eq!(
            gaps_of_any_of(&branches),
            ["/pay lost_constraint"],
            "{branches}"
        );
    }
}

#[test]
fn a_lost_one_of_is_no_gap_where_the_branches_exclude_each_other() {
    for branches in [
        json!([{ "type": "string" }, { "type": "null" }]),
        json!([{ "enum": ["a", "b"] }, { "const": "c" }]),
        json!([pet("cat"), pet("dog")]),
        json!([object(json!({ "iban": {} })), object(json!({ "card": {} }))]),
    ] {
        assert_eq!(gaps_of_any_of(&branches), NOTHING, "{branches}");
    }
}
