//! Python's names for types, as BFCL and many a function's documentation have them.

use repeval_schema::subschemas;
use serde_json::Value;

/// Stands for no type at all.
const ANY: &str = "any";

/// No valid schema has any of these, so none changes its meaning.
const NAMES: [(&str, &str); 8] = [
    ("dict", "object"),
    ("list", "array"),
    ("tuple", "array"),
    ("str", "string"),
    ("int", "integer"),
    ("float", "number"),
    ("double", "number"),
    ("bool", "boolean"),
];

/// `schema` with JSON Schema's names in their place.
pub(super) fn renamed(mut schema: Value) -> Value {
    let paths: Vec<_> = subschemas(&schema)
        .into_iter()
        .filter(|part| names_in(&part.schema["type"]).iter().any(is_pythons))
        .map(|part| part.path)
        .collect();
    for path in paths {
        let Some(Value::Object(keywords)) = schema.pointer_mut(&path) else {
            continue;
        };
        match standard_type(&keywords["type"]) {
            Some(standard) => keywords.insert("type".to_owned(), standard),
            None => keywords.shift_remove("type"),
        };
    }
    schema
}

/// `None` if it allows any value.
fn standard_type(written: &Value) -> Option<Value> {
    let mut names = Vec::new();
    for name in names_in(written) {
        if name == ANY {
            return None;
        }
        let standard = standard_name(name).map_or_else(|| name.clone(), Value::from);
        if !names.contains(&standard) {
            names.push(standard);
        }
    }
    if written.is_array() {
        return Some(names.into());
    }
    names.pop()
}

/// A `type` is one name, or a list of them.
fn names_in(written: &Value) -> &[Value] {
    match written {
        Value::Array(names) => names,
        name => std::slice::from_ref(name),
    }
}

fn is_pythons(name: &Value) -> bool {
    name == ANY || standard_name(name).is_some()
}

fn standard_name(name: &Value) -> Option<&'static str> {
    let (_, standard) = NAMES.iter().find(|(pythons, _)| name == pythons)?;
    Some(standard)
}
