//! Schema files as people save them: in wrappers, without a constraint, or spread over files.

use std::fs;
use std::path::{Path, PathBuf};

use repeval_scorer::Contract;
use repeval_suite::{Loaded, Problems, load_contract};
use serde_json::{Value, json};

fn write(name: &str, content: &Value) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, content.to_string()).unwrap();
    path
}

fn load(name: &str, content: &Value) -> Result<Loaded<Contract>, Problems> {
    load_contract(&write(name, content))
}

fn refusal(name: &str, content: &Value) -> String {
    match load(name, content) {
        Ok(_) => panic!("{name} was loaded"),
        Err(problems) => problems.to_string(),
    }
}

fn closed() -> Value {
    json!({
        "type": "object",
        "properties": { "n": { "type": "integer" } },
        "additionalProperties": false,
    })
}

#[test]
fn each_wrapper_gives_the_schema_inside_it() {
    let inner = closed();
    let bedrock = json!({ "toolSpec": { "name": "f", "inputSchema": { "json": inner } } });
    let format = json!({ "type": "json_schema", "schema": inner });
    for wrapper in [
        json!({ "toolConfig": { "tools": [bedrock] } }),
        bedrock,
        json!({ "responseSchema": inner }),
        json!({ "generationConfig": { "temperature": 0, "responseJsonSchema": inner } }),
        json!({ "generation_config": { "response_schema": inner } }),
        json!({ "tools": [{ "functionDeclarations": [{ "name": "f", "parameters": inner }] }] }),
        json!({ "output_schema": inner }),
        json!({ "name": "f", "outputSchema": inner }),
        json!({ "name": "f", "inputSchema": inner }),
        json!({ "type": "custom", "name": "f", "input_schema": inner }),
        json!({ "output_config": { "format": format } }),
        json!({ "output_format": format }),
        json!({ "text": { "format": format } }),
        json!({ "body": { "response_format": { "json_schema": { "schema": inner } } } }),
        json!({ "$schema": "https://example.com/tool", "schema": inner }),
    ] {
        let loaded = load("wrapped.json", &wrapper).unwrap();
        assert_eq!(loaded.value.schema().value, inner, "{wrapper}");
        assert_eq!(loaded.warnings, [], "{wrapper}");
    }
}

#[test]
fn a_schema_keeps_an_annotation_that_is_named_like_a_wrapper() {
    let schema = json!({ "enum": [1], "config": closed() });
    let loaded = load("annotated.json", &schema).unwrap();
    assert_eq!(loaded.value.schema().value, schema);
    assert_eq!(loaded.warnings, []);
}

#[test]
fn of_two_schemas_the_one_that_is_passed_over_is_named() {
    let tool = json!({ "outputSchema": { "type": "string" }, "inputSchema": closed() });
    let loaded = load("two.json", &tool).unwrap();
    assert_eq!(loaded.value.schema().value, closed());
    assert!(
        loaded.warnings[0]
            .to_string()
            .contains("`outputSchema` is passed over")
    );
}

#[test]
fn a_file_without_a_constraint_is_refused_unless_it_is_plainly_meant() {
    write("sample.json", &json!({ "n": 1 }));
    for (content, keys) in [
        (
            json!({ "shape": closed(), "name": "x" }),
            "(`shape`, `name`)",
        ),
        (json!({ "$defs": { "A": closed() } }), "(`$defs`)"),
        (
            json!({ "model": "m", "format": "json" }),
            "(`model`, `format`)",
        ),
        (json!({ "$ref": "sample.json" }), "(`n`)"),
    ] {
        let message = refusal("open.json", &content);
        assert!(message.contains(keys), "{message}");
    }
    for content in [json!({}), json!(true)] {
        let loaded = load("open.json", &content).unwrap();
        assert!(loaded.warnings[0].to_string().contains("accepts any JSON"));
    }
}

/// A schema with a field for each of so many places in `file`, which all end in the same key.
fn referring_to(file: &str, places: usize) -> Value {
    let keys = || (0..places).map(|index| format!("p{index}"));
    let part = json!({ "item": { "type": "integer" } });
    write(file, &keys().map(|key| (key, part.clone())).collect());
    let properties: Value = keys()
        .map(|key| {
            (
                key.clone(),
                json!({ "$ref": format!("{file}#/{key}/item") }),
            )
        })
        .collect();
    json!({ "properties": properties, "$defs": { "item_2": true } })
}

#[test]
fn copied_definitions_are_numbered_in_the_order_of_their_references() {
    let loaded = load("few.json", &referring_to("few-parts.json", 3)).unwrap();
    let bundled = concat!(
        r##"{"properties":{"p0":{"$ref":"#/$defs/item"},"p1":{"$ref":"#/$defs/item_3"},"##,
        r##""p2":{"$ref":"#/$defs/item_4"}},"$defs":{"item_2":true,"item":{"type":"integer"},"##,
        r#""item_3":{"type":"integer"},"item_4":{"type":"integer"}}}"#,
    );
    assert_eq!(loaded.value.schema().text, bundled);
}

#[test]
fn too_many_references_are_refused_before_any_is_followed() {
    let schema = referring_to("many-parts.json", 10_001);
    // Following the first would give another message.
    write("many-parts.json", &json!({}));
    assert!(refusal("many.json", &schema).contains("over 10000 places"));
}
