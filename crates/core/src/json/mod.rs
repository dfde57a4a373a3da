//! Strict JSON parsing within stated limits, exact comparison, and values as text.

mod compare;
mod duplicates;
mod parse;
mod scan;

use serde::Serialize;
use serde_json::{Map, Value};

pub use compare::{decimal, equal, within};
pub use parse::{MAX_DEPTH, ParseError, Parsed, parse};
pub use scan::{mend_surrogates, unquoted};

/// The most characters of a value that a message quotes.
const BRIEF_CHARACTERS: usize = 80;

/// Compact JSON of one of repeval's own types.
pub fn to_text(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("repeval's types have only string keys")
}

/// A string as its own text, and any other value as JSON.
pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A value, shortened to fit in a message.
pub fn brief(value: &Value) -> String {
    crate::text::excerpt(&value.to_string(), BRIEF_CHARACTERS).into_owned()
}

/// The kind of a value, with its article: `a list`.
pub fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "a boolean",
        Value::Number(_) => "a number",
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
    }
}

/// Objects are merged field by field. Any other value of `extra` replaces what is there.
pub fn merge(object: &mut Map<String, Value>, extra: &Map<String, Value>) {
    for (key, value) in extra {
        match (object.entry(key).or_insert(Value::Null), value) {
            (Value::Object(present), Value::Object(fields)) => merge(present, fields),
            (present, _) => *present = value.clone(),
        }
    }
}
