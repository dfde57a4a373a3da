//! `schema fit`, and the schemas that `adapt_schema` sends.

mod tighten;

use repeval_simulator::Simulator;
use serde_json::{Value, json};

use crate::support::*;

const NOTHING: [&str; 0] = [];

/// A closed object that requires all of its properties.
fn object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

/// What the platform does not enforce of a schema. Only a refusal may fail the command.
fn misfits(schema: &Value, platform: &str) -> Vec<String> {
    let project = Project::empty();
    project.write_json("s.json", schema);
    let command = format!("schema fit s.json --json --platform {platform}");
    let output = Output::of(project.spawn(&command));
    let fit = output.json();
    let features = items(&fit["items"]);

    let is_refused = features
        .iter()
        .any(|feature| feature["support"] == "refused");
    output.exits(if is_refused { 1 } else { 0 });
    features
        .iter()
        .filter(|feature| feature["support"] != "enforced")
        .map(|feature| fields(feature, "support feature path"))
        .collect()
}

/// The properties `f0`, `f1`, … that all have one schema.
fn many(count: usize, schema: Value) -> Value {
    (0..count)
        .map(|index| (format!("f{index}"), schema.clone()))
        .collect()
}

#[test]
fn each_platform_has_its_own_fit() {
    let schema = object(json!({
        "minimum": { "type": "integer", "minimum": 1 },
        "code": { "type": "string", "pattern": "^a", "minLength": 1 },
    }));
    assert_eq!(
        misfits(&schema, "openai"),
        ["unknown minLength /properties/code/minLength"]
    );
    assert_eq!(
        misfits(&schema, "anthropic"),
        [
            "refused minimum /properties/minimum/minimum",
            "refused minLength /properties/code/minLength",
        ]
    );
    assert_eq!(
        misfits(&schema, "gemini"),
        [
            "unsupported pattern /properties/code/pattern",
            "unsupported minLength /properties/code/minLength",
        ]
    );
    assert_eq!(misfits(&schema, "azure").len(), 3);
    assert_eq!(misfits(&schema, "groq").len(), 3);
}

#[test]
fn too_many_optional_or_union_properties_are_found() {
    let optional = |count| {
        let properties = many(count, json!({ "type": "string" }));
        json!({ "type": "object", "additionalProperties": false, "properties": properties })
    };
    assert_eq!(misfits(&optional(24), "anthropic"), NOTHING);
    assert_eq!(
        misfits(&optional(25), "anthropic"),
        ["refused 25 optional properties, where 24 is the limit "]
    );

    let unions = object(many(17, json!({ "type": ["string", "null"] })));
    assert_eq!(
        misfits(&unions, "anthropic"),
        ["refused 17 union properties, where 16 is the limit "]
    );
}

#[test]
fn depth_recursion_and_a_list_at_the_root_are_found() {
    let mut deep = json!({ "type": "null" });
    for _ in 0..11 {
        deep = object(json!({ "a": deep }));
    }
    assert_eq!(
        misfits(&deep, "openai"),
        ["refused 11 levels, where 10 is the limit "]
    );

    let tree = object(json!({ "children": { "type": "array", "items": { "$ref": "#" } } }));
    assert_eq!(misfits(&tree, "openai"), NOTHING);
    assert_eq!(misfits(&tree, "anthropic"), ["refused recursion "]);

    let list = json!({ "type": "array" });
    assert_eq!(misfits(&list, "openai"), ["refused root:array "]);
}

/// Neither Anthropic nor OpenAI takes it as it is.
fn demanding_contract() -> Value {
    json!({
        "type": "object",
        "properties": {
            "team": { "oneOf": [{ "type": "string", "maxLength": 9 }, { "type": "null" }] },
            "size": { "description": "Seats.", "type": "integer", "minimum": 1 },
        },
    })
}

fn project_at_anthropic(simulator: &Simulator, condition_settings: &str) -> Project {
    let model = model_of("anthropic", "m", simulator, "");
    let condition = only_condition("json_schema") + condition_settings;
    let project = Project::new(simulator, 1);
    project
        .write_json("suite/schema.json", &demanding_contract())
        .manifest("", &(model + &condition));
    project
}

#[test]
fn validate_warns_of_a_schema_that_the_platform_will_refuse() {
    project_at_anthropic(&always_right(), "")
        .ok("validate suite")
        .says("anthropic will refuse")
        .prints("by the rules of 20")
        .prints("/properties/size/minimum");
}

#[test]
fn an_adapted_schema_is_sent_and_recorded_while_the_contract_still_judges() {
    let simulator = Simulator::start(|request| request.reply(r#"{"team": "billing", "size": 0}"#));
    let project = project_at_anthropic(&simulator, "adapt_schema = true");
    project.ok("validate suite").says_nothing();
    project.ok(RUN);

    let request = simulator.requests()[0].json();
    let sent = &request["output_config"]["format"]["schema"];
    assert_eq!(
        sent["properties"]["size"],
        json!({ "description": "Seats. (minimum: 1)", "type": "integer" })
    );
    assert_eq!(
        sent["properties"]["team"]["anyOf"][0]["description"],
        "(maxLength: 9)"
    );
    assert_eq!(misfits(sent, "anthropic"), NOTHING);
    assert_eq!(causes(&project.trial("t0")), ["bound"]);

    let stored = |column: &str| -> String {
        project.query(&format!(
            "SELECT schemas.text FROM trials JOIN schemas ON hash = {column}"
        ))
    };
    assert_eq!(stored("schema_hash"), demanding_contract().to_string());
    assert_eq!(stored("adapted_schema_hash"), sent.to_string());
}

#[test]
fn the_adapted_schema_that_fit_writes_fits() {
    let project = Project::empty();
    project.write_json("s.json", &demanding_contract());
    project.ok("schema fit s.json --platform openai -o sent.json");
    project.ok("schema fit sent.json --platform openai");
}

#[test]
fn check_also_tells_how_the_schema_fits_a_platform() {
    Project::empty()
        .write_json("s.json", &demanding_contract())
        .write("out.jsonl", RIGHT)
        .ok("check out.jsonl --schema s.json --platform openai")
        .prints("optional property");
}

#[test]
fn a_map_is_not_closed_by_adapting_and_an_idle_keyword_is_named() {
    let map = json!({
        "type": "object",
        "additionalProperties": { "type": "string", "maxlength": 3, "nullable": true },
    });
    let project = Project::empty();
    project.write_json("s.json", &object(json!({ "map": map })));
    project
        .exits(1, "schema fit s.json --platform openai -o sent.json")
        .prints("rewrite the schema")
        .says("did you mean `maxLength`?")
        .says("add \"null\" to `type`");
    assert!(project.read("sent.json").contains("maxlength"));
}
