//! Visits the schemas inside a schema, and nothing that only looks like one.

use repeval_core::pointer;
use serde_json::Value;

use crate::keywords::named;

/// Keywords whose value maps names to schemas.
const BY_NAME: [&str; 5] = [
    "properties",
    "patternProperties",
    "dependentSchemas",
    "$defs",
    "definitions",
];

/// Keywords whose value is a schema, or a list of them.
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

/// A schema within a schema, or that schema itself.
pub struct Subschema<'a> {
    /// Its pointer from the root.
    pub path: String,
    pub schema: &'a Value,
}

/// Every subschema that is an object, parents first. No reference is followed.
pub fn subschemas(schema: &Value) -> Vec<Subschema<'_>> {
    let mut found = Vec::new();
    collect(String::new(), schema, &mut found);
    found
}

fn collect<'a>(path: String, schema: &'a Value, found: &mut Vec<Subschema<'a>>) {
    let Some(keywords) = schema.as_object() else {
        return;
    };
    found.push(Subschema {
        path: path.clone(),
        schema,
    });
    for (keyword, value) in keywords {
        let keyword_path = pointer::child(&path, keyword);
        if BY_NAME.contains(&keyword.as_str()) {
            for (name, member) in named(schema, keyword) {
                collect(pointer::child(&keyword_path, name), member, found);
            }
        } else if ONE_OR_MANY.contains(&keyword.as_str()) {
            collect_one_or_many(keyword_path, value, found);
        }
    }
}

fn collect_one_or_many<'a>(path: String, value: &'a Value, found: &mut Vec<Subschema<'a>>) {
    let Some(members) = value.as_array() else {
        collect(path, value, found);
        return;
    };
    for (index, member) in members.iter().enumerate() {
        collect(pointer::child(&path, index), member, found);
    }
}
