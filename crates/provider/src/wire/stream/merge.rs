//! Takes events apart, and adds their pieces to what has come before.

use serde_json::{Value, json};

use super::Fields;

/// The fields whose text comes in fragments.
pub(super) const GROWING_FIELDS: [&str; 9] = [
    "content",
    "refusal",
    "reasoning",
    "reasoning_content",
    "arguments",
    "text",
    "summary",
    "thinking",
    "partial_json",
];

/// Takes an object out of `fields`. Any other value has no fields.
pub(super) fn take_object(fields: &mut Fields, name: &str) -> Fields {
    match fields.shift_remove(name) {
        Some(Value::Object(object)) => object,
        _ => Fields::new(),
    }
}

/// Takes a list of objects out of `fields`.
pub(super) fn take_objects(fields: &mut Fields, name: &str) -> Vec<Fields> {
    let Some(Value::Array(list)) = fields.shift_remove(name) else {
        return Vec::new();
    };
    let object = |item| match item {
        Value::Object(object) => Some(object),
        _ => None,
    };
    list.into_iter().filter_map(object).collect()
}

/// Leaves the field out if the list is empty.
pub(super) fn put_objects(fields: &mut Fields, name: &str, list: impl Iterator<Item = Fields>) {
    let list: Vec<Value> = list.map(Value::Object).collect();
    if !list.is_empty() {
        fields.insert(name.to_owned(), list.into());
    }
}

/// The last value that is set wins.
pub(super) fn overwrite(fields: &mut Fields, later: Fields) {
    fields.extend(later.into_iter().filter(|(_, value)| !is_unset(value)));
}

/// Like [`overwrite`], but fragments of text and lists are joined.
pub(super) fn append(fields: &mut Fields, delta: Fields) {
    for (name, more) in delta {
        let is_growing = GROWING_FIELDS.contains(&name.as_str());
        match fields.get_mut(&name) {
            None => drop(fields.insert(name, more)),
            Some(_) if is_unset(&more) => {}
            Some(present) => append_value(present, more, is_growing),
        }
    }
}

pub(super) fn is_unset(value: &Value) -> bool {
    value.is_null() || value == ""
}

fn append_value(present: &mut Value, more: Value, is_growing: bool) {
    // Mistral sends its reasoning as typed parts, and then its answer as plain text.
    let text_part = |text| json!({ "type": "text", "text": text });
    match (present, more) {
        (Value::Object(fields), Value::Object(delta)) => append(fields, delta),
        (Value::Array(list), Value::Array(more)) => list.extend(more),
        (Value::String(text), Value::String(more)) if is_growing => *text += &more,
        (Value::Array(parts), Value::String(more)) if is_growing => parts.push(text_part(more)),
        (present @ Value::String(_), Value::Array(mut parts)) if is_growing => {
            parts.insert(0, json!({ "type": "text", "text": present.take() }));
            *present = parts.into();
        }
        (present, more) => *present = more,
    }
}
