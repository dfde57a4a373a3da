//! The kinds of value that one branch of a schema allows.

use repeval_core::json;
use serde_json::Value;

pub(crate) fn listed(schema: &Value) -> Option<Vec<Value>> {
    schema
        .get("const")
        .map(|value| vec![value.clone()])
        .or_else(|| schema["enum"].as_array().cloned())
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number)
            if json::decimal(number.as_str()).is_some_and(|number| number.is_integer()) =>
        {
            "integer"
        }
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// A branch that lists its values becomes one for each, since each may belong to another branch of the contract.
pub(crate) fn by_kind(branch: &Value) -> Vec<Value> {
    let Some(values) = listed(branch) else {
        return vec![branch.clone()];
    };
    let fitting = values.into_iter().filter(|value| {
        branch["type"]
            .as_str()
            .is_none_or(|kind| includes(kind, type_of(value)))
    });
    fitting
        .map(|value| serde_json::json!({ "type": type_of(&value), "const": value }))
        .collect()
}

pub(crate) fn includes(wide: &str, narrow: &str) -> bool {
    wide == narrow || (wide, narrow) == ("number", "integer")
}

pub(crate) fn allows_kind(contract: &Value, sent: &Value) -> bool {
    match (
        contract["type"].as_str(),
        sent["type"].as_str(),
        listed(contract),
    ) {
        (Some(wanted), kind, _) => kind.is_some_and(|kind| includes(wanted, kind)),
        (None, Some(kind), Some(values)) => {
            values.iter().any(|value| includes(kind, type_of(value)))
        }
        _ => true,
    }
}

/// What a branch allows under the key `name`.
pub(crate) fn field<'a>(branch: &'a Value, name: &str) -> &'a Value {
    branch["properties"]
        .get(name)
        .unwrap_or(&branch["additionalProperties"])
}

pub(crate) fn required(branch: &Value) -> impl Iterator<Item = &str> {
    branch["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}
