//! The kinds of value that a schema allows, and the keywords that bear on each.

use repeval_core::json;
use serde_json::{Number, Value, json};

use crate::branches::branches;

/// The branches of `schema`, which is a part of `root`. One that lists its values becomes one for
/// each, since each may belong to another branch of the contract.
pub(super) fn kinds(root: &Value, schema: &Value) -> Vec<Value> {
    if *schema == false {
        return Vec::new();
    }
    let mut kinds = Vec::new();
    for branch in branches(root, schema) {
        let Some(values) = listed(&branch) else {
            kinds.push(branch);
            continue;
        };
        let declared_type = branch["type"].as_str();
        for value in values {
            let own_type = type_of(value);
            if declared_type.is_none_or(|declared| includes(declared, own_type)) {
                kinds.push(json!({ "type": own_type, "const": value }));
            }
        }
    }
    kinds
}

/// The only values that `branch` allows: its `const`, or else its `enum`.
pub(super) fn listed(branch: &Value) -> Option<&[Value]> {
    match branch.get("const") {
        Some(constant) => Some(std::slice::from_ref(constant)),
        None => branch["enum"].as_array().map(Vec::as_slice),
    }
}

/// Whether every value of the type `narrow` is also of the type `wide`.
pub(super) fn includes(wide: &str, narrow: &str) -> bool {
    wide == narrow || (wide == "number" && narrow == "integer")
}

/// Whether a branch of the contract is meant for values of the type that a sent branch has.
pub(super) fn allows_kind(contract: &Value, sent: &Value) -> bool {
    let sent_type = sent["type"].as_str();
    if let Some(contract_type) = contract["type"].as_str() {
        return sent_type.is_some_and(|sent_type| includes(contract_type, sent_type));
    }
    if let Some(sent_type) = sent_type
        && let Some(values) = listed(contract)
    {
        return values
            .iter()
            .any(|value| includes(sent_type, type_of(value)));
    }
    true
}

/// Whether `keyword` can forbid a value of the type that `branch` has.
pub(super) fn constrains(keyword: &str, branch: &Value) -> bool {
    let Some(kind) = branch["type"].as_str() else {
        return true;
    };
    match keyword {
        "not" | "if" | "then" | "else" => true,
        "pattern" | "format" | "minLength" | "maxLength" => kind == "string",
        "minimum" | "maximum" | "multipleOf" => kind == "number" || kind == "integer",
        "items" | "prefixItems" | "contains" | "minContains" | "maxContains" | "uniqueItems"
        | "minItems" | "maxItems" => kind == "array",
        _ => kind == "object",
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if is_whole(number) => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn is_whole(number: &Number) -> bool {
    json::decimal(number.as_str()).is_some_and(|number| number.is_integer())
}
