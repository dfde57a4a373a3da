//! `schema fit`, `schema tighten` and `adapt_schema`.

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use crate::support::*;

fn object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// All but what is enforced.
fn fit(schema: &Value, platform: &str) -> Vec<String> {
    let project = Project::empty();
    let output = Output::of(
        project
            .write("s.json", schema.to_string())
            .spawn(&format!("schema fit s.json --json --platform {platform}")),
    );
    let items = output.json()["items"].as_array().unwrap().clone();
    output.exits(items.iter().any(|item| item["support"] == "refused").into());
    items
        .iter()
        .filter(|item| item["support"] != "enforced")
        .map(|item| fields(item, "support feature path"))
        .collect()
}

#[test]
fn each_platform_has_its_own_fit() {
    let schema = object(
        json!({ "minimum": { "type": "integer", "minimum": 1 }, "code": { "type": "string", "pattern": "^a", "minLength": 1 } }),
    );
    let [minimum, pattern, length] = [
        "minimum /properties/minimum/minimum",
        "pattern /properties/code/pattern",
        "minLength /properties/code/minLength",
    ];
    assert_eq!(fit(&schema, "openai"), [format!("unknown {length}")]);
    assert_eq!(
        fit(&schema, "anthropic"),
        [format!("refused {minimum}"), format!("refused {length}")]
    );
    assert_eq!(
        fit(&schema, "gemini"),
        [
            format!("unsupported {pattern}"),
            format!("unsupported {length}")
        ]
    );
    assert_eq!(
        (fit(&schema, "azure").len(), fit(&schema, "groq").len()),
        (3, 3)
    );
}

#[test]
fn limits_and_recursion_are_found() {
    let many = |count: usize, field: Value| {
        (0..count)
            .map(|index| (format!("f{index}"), field.clone()))
            .collect::<Value>()
    };
    let optional = |count| json!({ "type": "object", "additionalProperties": false, "properties": many(count, json!({ "type": "string" })) });
    assert_eq!(fit(&optional(24), "anthropic"), [""; 0]);
    assert_eq!(
        fit(&optional(25), "anthropic"),
        ["refused 25 optional properties, where 24 is the limit "]
    );
    assert_eq!(
        fit(
            &object(many(17, json!({ "type": ["string", "null"] }))),
            "anthropic"
        ),
        ["refused 17 union properties, where 16 is the limit "]
    );
    assert_eq!(
        fit(
            &(0..11).fold(json!({ "type": "null" }), |inner, _| object(
                json!({ "a": inner })
            )),
            "openai"
        ),
        ["refused 11 levels, where 10 is the limit "]
    );
    let tree = object(json!({ "children": { "type": "array", "items": { "$ref": "#" } } }));
    assert_eq!(
        (fit(&tree, "openai").len(), fit(&tree, "anthropic")),
        (0, vec!["refused recursion ".to_owned()])
    );
    assert_eq!(
        fit(&json!({ "type": "array" }), "openai"),
        ["refused root:array "]
    );
}

#[test]
fn an_adapted_schema_is_sent_and_recorded_while_the_contract_still_judges() {
    let simulator = Simulator::start(|request| request.reply(r#"{"team": "billing", "size": 0}"#));
    let project = Project::new(&simulator, 1);
    let size = json!({ "description": "Seats.", "type": "integer", "minimum": 1 });
    let contract = json!({ "type": "object", "properties": { "team": { "oneOf": [{ "type": "string", "maxLength": 9 }, { "type": "null" }] }, "size": size } });
    project.write("suite/schema.json", contract.to_string());
    let manifest = |more: &str| {
        model_of("anthropic", "m", &simulator, "")
            + "[conditions.c]\noutput = 'json_schema'\n"
            + more
    };
    project
        .manifest("", &manifest(""))
        .ok("validate suite")
        .says("anthropic will refuse")
        .prints("by the rules of 20")
        .prints("/properties/size/minimum");
    assert_eq!(
        project
            .manifest("", &manifest("adapt_schema = true"))
            .ok("validate suite")
            .stderr,
        ""
    );
    project.ok(RUN);

    let sent = &simulator.requests()[0].json()["output_config"]["format"]["schema"];
    assert_eq!(
        sent["properties"]["size"],
        json!({ "description": "Seats. (minimum: 1)", "type": "integer" })
    );
    assert_eq!(
        (
            fit(sent, "anthropic").len(),
            &sent["properties"]["team"]["anyOf"][0]["description"]
        ),
        (0, &json!("(maxLength: 9)"))
    );
    assert_eq!(causes(&project.trial("t0")), ["bound"]);
    for (column, schema) in [("schema_hash", &contract), ("adapted_schema_hash", sent)] {
        assert_eq!(
            project.query::<String>(&format!(
                "SELECT schemas.text FROM trials JOIN schemas ON hash = {column}"
            )),
            schema.to_string()
        );
    }
    project.ok("schema fit suite/schema.json --platform openai -o sent.json");
    project.ok("schema fit sent.json --platform openai");
    project
        .write("out.jsonl", RIGHT)
        .ok("check out.jsonl --schema suite/schema.json --platform openai")
        .prints("optional property");
}

#[test]
fn tighten_finds_each_way_that_a_sent_schema_is_looser() {
    let line = object(json!({ "count": { "type": "integer", "minimum": 1 } }));
    let mut contract = object(json!({
        "id": { "type": "string", "pattern": "^a" }, "unit": { "enum": ["EUR", "USD"] }, "kind": { "enum": ["a"] },
        "total": { "type": "number", "exclusiveMaximum": 10 }, "note": { "anyOf": [{ "type": "string" }, { "type": "null" }] },
        "lines": { "type": "array", "items": { "$ref": "#/$defs/line" } }, "next": { "anyOf": [{ "$ref": "#" }, { "type": "null" }] },
    }));
    contract["$defs"] = json!({ "line": line });
    let mut sent = object(json!({
        "id": { "type": ["string", "null"] }, "unit": { "type": "string" }, "kind": { "enum": ["a", "b"] },
        "total": { "type": "integer", "maximum": 10 }, "note": { "type": ["string", "null"], "maxLength": 5 },
        "lines": { "type": "array", "items": { "type": "object", "properties": { "count": { "type": "number" } } } }, "next": { "type": "null" },
    }));
    sent["properties"]["more"] = json!({ "type": "string" });
    let project = Project::empty();
    project
        .write("contract.json", contract.to_string())
        .write("sent.json", sent.to_string());
    let gaps = project
        .exits(
            1,
            "schema tighten sent.json --contract contract.json --json",
        )
        .json();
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
    assert_eq!(
        gaps["gaps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|gap| fields(gap, "path kind"))
            .collect::<Vec<_>>(),
        expected
    );
    project
        .ok("schema tighten contract.json --contract contract.json")
        .prints("No place was found");
}

#[test]
fn a_lost_one_of_is_a_gap_only_where_a_value_may_fit_two_branches() {
    let pet =
        |kind: &str| object(json!({ "kind": { "const": kind }, "name": { "type": "string" } }));
    let has = |key: &str| json!({ "type": "object", "required": [key] });
    let project = Project::empty();
    for (members, is_lost) in [
        (json!([{ "type": "number" }, { "type": "integer" }]), true),
        (
            json!([{ "enum": ["a", "b"] }, { "enum": ["b", "c"] }]),
            true,
        ),
        (json!([has("iban"), has("card")]), true),
        (json!([pet("cat"), pet("cat")]), true),
        (json!([{ "type": "string" }, { "type": "null" }]), false),
        (json!([{ "enum": ["a", "b"] }, { "const": "c" }]), false),
        (json!([pet("cat"), pet("dog")]), false),
        (
            json!([object(json!({ "iban": {} })), object(json!({ "card": {} }))]),
            false,
        ),
    ] {
        let schema = |keyword: &str| {
            let mut schema = object(json!({ "pay": { "$ref": "#/$defs/union" } }));
            schema["$defs"] = json!({ "union": { keyword: members } });
            schema.to_string()
        };
        project
            .write("contract.json", schema("oneOf"))
            .write("sent.json", schema("anyOf"));
        let found = project
            .exits(
                is_lost.into(),
                "schema tighten sent.json --contract contract.json --json",
            )
            .json();
        let gaps: Vec<_> = found["gaps"]
            .as_array()
            .unwrap()
            .iter()
            .map(|gap| fields(gap, "path kind"))
            .collect();
        assert_eq!(
            gaps,
            ["/pay lost_constraint"][..is_lost.into()],
            "{members}"
        );
        project.ok("schema tighten contract.json --contract contract.json");
    }
}

#[test]
fn a_map_is_not_closed_by_adapting_and_an_idle_keyword_is_named() {
    let map = json!({ "type": "object", "additionalProperties": { "type": "string", "maxlength": 3, "nullable": true } });
    let project = Project::empty();
    project.write("s.json", object(json!({ "map": map })).to_string());
    let output = project
        .exits(1, "schema fit s.json --platform openai -o sent.json")
        .prints("rewrite the schema");
    output
        .says("did you mean `maxLength`?")
        .says("add \"null\" to `type`");
    assert!(project.read("sent.json").contains("maxlength"));
}
