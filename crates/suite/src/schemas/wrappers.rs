//! Takes a schema out of the request, response format or tool that it was copied with.

use serde_json::Value;

/// The keys under which a wrapper holds what is inside it.
const WRAPPER_KEYS: &[&str] = &[
    "response_format",
    "output_config",
    "text",
    "format",
    "json_schema",
    "schema",
    "tools",
    "function",
    "parameters",
    "input_schema",
    "inputSchema",
];

/// The keys that only a schema has.
const SCHEMA_KEYS: &[&str] = &[
    "properties",
    "items",
    "$ref",
    "$schema",
    "anyOf",
    "oneOf",
    "allOf",
];

/// What is left of `value` without any of its wrappers.
pub(super) fn unwrapped(mut value: Value) -> Value {
    while let Some(inner) = inside(&value) {
        value = inner.clone();
    }
    value
}

/// `None` if `value` is no wrapper.
fn inside(value: &Value) -> Option<&Value> {
    // As in a list of one tool.
    if let Value::Array(items) = value
        && items.len() == 1
    {
        return items.first();
    }
    if is_schema(value) {
        return None;
    }
    WRAPPER_KEYS
        .iter()
        .filter_map(|key| value.get(key))
        .find(|inner| inner.is_object() || inner.is_array())
}

fn is_schema(value: &Value) -> bool {
    // Wrappers have a `type` too.
    let has_schema_type = value
        .get("type")
        .is_some_and(|kind| kind != "json_schema" && kind != "function");
    has_schema_type || SCHEMA_KEYS.iter().any(|key| value.get(key).is_some())
}
