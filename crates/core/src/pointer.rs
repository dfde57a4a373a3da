//! JSON pointers (RFC 6901), and patterns in which `*` stands for any key or index.

use std::borrow::Cow;
use std::fmt::{Display, Write};

use serde_json::Value;

const USUAL_KEY_BYTES: usize = 24;

pub fn child(parent: &str, key: impl Display) -> String {
    // This runs for every value of every output, so the usual key costs one allocation.
    let mut path = String::with_capacity(parent.len() + USUAL_KEY_BYTES);
    let _ = write!(path, "{parent}/{key}");
    let key_start = parent.len() + 1;
    if path[key_start..].contains(['~', '/']) {
        let key = path.split_off(key_start);
        path += &key.replace('~', "~0").replace('/', "~1");
    }
    path
}

/// The unescaped keys of a pointer.
pub fn keys(pointer: &str) -> impl Iterator<Item = String> {
    pointer
        .split('/')
        .skip(1)
        .map(|key| key.replace("~1", "/").replace("~0", "~"))
}

pub fn is_valid(pointer: &str) -> bool {
    pointer.is_empty() || pointer.starts_with('/')
}

/// Whether `pointer` is `ancestor` or lies below it.
pub fn is_within(pointer: &str, ancestor: &str) -> bool {
    pointer.strip_prefix(ancestor).is_some_and(is_valid)
}

pub fn matches(pattern: &str, pointer: &str) -> bool {
    let mut keys = pointer.split('/');
    for wanted in pattern.split('/') {
        let Some(key) = keys.next() else {
            return false;
        };
        if !admits(wanted, key) {
            return false;
        }
    }
    keys.next().is_none()
}

fn admits(wanted: &str, key: &str) -> bool {
    wanted == "*" || wanted == key
}

/// The pointer in a schema's `$ref`, if that names a place in the same document. Being a URL, it
/// may be percent-encoded.
pub fn of_reference(schema: &Value) -> Option<Cow<'_, str>> {
    let reference = schema["$ref"].as_str()?;
    let fragment = reference.strip_prefix('#')?;
    Some(from_url(fragment))
}

pub fn from_url(part: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(part).decode_utf8_lossy()
}

/// What the `$ref` of `schema` names in `root`.
pub fn referenced<'a>(root: &'a Value, schema: &Value) -> Option<&'a Value> {
    root.pointer(&of_reference(schema)?)
}

/// Every value that `pattern` reaches, with its pointer.
pub fn select<'a>(root: &'a Value, pattern: &str) -> Vec<(String, &'a Value)> {
    let mut reached = vec![(String::new(), root)];
    for wanted in keys(pattern) {
        reached = reached
            .into_iter()
            .flat_map(|(path, value)| children(&path, value, |key| admits(&wanted, key)))
            .collect();
    }
    reached
}

/// Every value at or below `value` that is neither a list nor an object.
pub fn leaves<'a>(path: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    if !value.is_array() && !value.is_object() {
        return vec![(path.to_owned(), value)];
    }
    children(path, value, |_| true)
        .into_iter()
        .flat_map(|(path, value)| leaves(&path, value))
        .collect()
}

fn children<'a>(
    path: &str,
    value: &'a Value,
    keep: impl Fn(&str) -> bool,
) -> Vec<(String, &'a Value)> {
    match value {
        Value::Object(fields) => fields
            .iter()
            .filter(|(key, _)| keep(key))
            .map(|(key, value)| (child(path, key), value))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .filter(|(index, _)| keep(&index.to_string()))
            .map(|(index, value)| (child(path, index), value))
            .collect(),
        _ => Vec::new(),
    }
}
