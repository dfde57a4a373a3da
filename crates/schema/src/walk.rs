//! Visits the schemas inside a schema, and nothing that only looks like one.

use repeval_core::pointer;
use serde_json::Value;

const BY_NAME: [&str; 5] = [
    "properties",
    "patternProperties",
    "dependentSchemas",
    "$defs",
    "definitions",
];
const ONE_OR_MANY: [&str; 15] = [
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];

/// Every subschema that is an object, with its pointer, parents first. References are not followed.
pub fn subschemas(schema: &Value) -> Vec<(String, &Value)> {
    let mut found = Vec::new();
    collect(String::new(), schema, &mut found);
    found
}

fn collect<'a>(path: String, schema: &'a Value, found: &mut Vec<(String, &'a Value)>) {
    let Some(keywords) = schema.as_object() else {
        return;
    };
    found.push((path.clone(), schema));
    for (keyword, value) in keywords {
        let path = pointer::child(&path, keyword);
        match value {
            Value::Object(named) if BY_NAME.contains(&keyword.as_str()) => {
                named
                    .iter()
                    .for_each(|(name, schema)| collect(pointer::child(&path, name), schema, found));
            }
            _ if !ONE_OR_MANY.contains(&keyword.as_str()) => {}
            Value::Array(members) => {
                members.iter().enumerate().for_each(|(index, schema)| {
                    collect(pointer::child(&path, index), schema, found)
                });
            }
            _ => collect(path, value, found),
        }
    }
}
