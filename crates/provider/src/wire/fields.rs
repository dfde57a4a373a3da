//! Lenient readers for the fields of a response: any may be missing, null or of another type.

use std::time::Duration;

use repeval_core::{ToolCall, json};
use serde_json::Value;

/// A count beyond any real call.
const TOO_MANY_TOKENS: f64 = 1e11;
const SECONDS_IN_A_YEAR: f64 = 365.0 * 86_400.0;

/// A string that is not empty.
pub(crate) fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}

/// Whether an `error` field holds one. Some servers leave it empty or false where all is well.
pub(super) fn is_error(value: &Value) -> bool {
    match value {
        Value::Object(fields) => !fields.is_empty(),
        Value::String(message) => !message.is_empty(),
        _ => false,
    }
}

/// The items of a list. Any other value has none.
pub(crate) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// The items of a list whose `type` is `kind`.
pub(super) fn items_of_type<'a>(list: &'a Value, kind: &str) -> impl Iterator<Item = &'a Value> {
    items(list).filter(move |item| item["type"] == kind)
}

/// The `text` fields of `parts`, end to end. One that a host has parsed is written out again.
pub(super) fn joined_text<'a>(parts: impl Iterator<Item = &'a Value>) -> String {
    let mut joined = String::new();
    for part in parts {
        match &part["text"] {
            Value::Null => {}
            Value::String(text) => joined += text,
            parsed => joined += &parsed.to_string(),
        }
    }
    joined
}

/// An unreal count is read as no count, which also keeps sums from overflowing.
pub(crate) fn tokens(value: &Value) -> Option<u64> {
    value
        .as_f64()
        .filter(|count| (0.0..TOO_MANY_TOKENS).contains(count))
        .map(|count| count as u64)
}

/// The arguments become text, whether the API gives text or an object.
pub(crate) fn tool_call(id: &Value, name: &Value, arguments: &Value) -> ToolCall {
    let arguments = match arguments {
        Value::Null => "{}".to_owned(),
        given => json::plain(given),
    };
    ToolCall {
        id: text(id).unwrap_or_default(),
        name: text(name).unwrap_or_default(),
        arguments,
    }
}

/// A delay in seconds, which may be fractional. Negative and non-finite values are no delay at all.
pub(crate) fn seconds(text: &str) -> Option<Duration> {
    let seconds: f64 = text.trim().parse().ok()?;
    if !seconds.is_finite() {
        return None;
    }
    Duration::try_from_secs_f64(seconds.min(SECONDS_IN_A_YEAR)).ok()
}
