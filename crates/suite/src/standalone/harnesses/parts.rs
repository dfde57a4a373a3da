//! The parts of a record that several programs write alike.

use std::collections::BTreeMap;

use repeval_core::{Label, Message, Role, Usd};
use serde_json::{Value, json};

use crate::records::scalar_text;
use crate::standalone::imports::values::unpacked;

/// A longer text is data, by which nobody would break a table down.
const MAX_TAG_CHARS: usize = 100;

/// A prompt is a text, or a list of messages as JSON.
pub(super) fn prompt_messages(prompt: &str) -> Vec<Message> {
    let listed = unpacked(prompt.into());
    let messages = listed.as_array().filter(|messages| !messages.is_empty());
    messages
        .and_then(|messages| messages.iter().map(message).collect())
        .unwrap_or_else(|| vec![Message::text(Role::User, prompt)])
}

pub(super) fn message(written: &Value) -> Option<Message> {
    let role = match written["role"].as_str()? {
        "system" | "developer" => Role::System,
        "user" => Role::User,
        "assistant" => Role::Assistant,
        "tool" => Role::Tool,
        _ => return None,
    };
    Some(Message::text(role, content_text(&written["content"])))
}

/// Content is a text, or a list of parts. Reasoning and images are passed over.
pub(super) fn content_text(content: &Value) -> String {
    let Some(parts) = content.as_array() else {
        return content.as_str().unwrap_or_default().to_owned();
    };
    let parts = parts.iter().filter(|part| part["type"] == "text");
    let texts: Vec<&str> = parts.filter_map(|part| part["text"].as_str()).collect();
    texts.join("\n")
}

/// A target is a text, which may be JSON, or a list of texts of which any is right.
pub(super) fn label(target: &Value) -> Option<Value> {
    let label = match target.as_array().map(Vec::as_slice) {
        Some([]) => return None,
        Some([only]) => unpacked(only.clone()),
        Some(options) => json!({ "$any": Vec::from_iter(options.iter().cloned().map(unpacked)) }),
        None => unpacked(target.clone()),
    };
    let says_something = !label.is_null() && label != "";
    (says_something && Label::parse(&label).is_ok()).then_some(label)
}

/// The short, single values among a task's metadata.
pub(super) fn tags(metadata: &Value) -> BTreeMap<String, String> {
    let members = metadata.as_object().into_iter().flatten();
    members
        .filter_map(|(name, value)| Some((name.clone(), scalar_text(value)?)))
        .filter(|(_, text)| (1..=MAX_TAG_CHARS).contains(&text.chars().count()))
        .collect()
}

/// These programs reckon in floats, whose last digits are noise.
pub(super) fn dollars(value: &Value) -> Option<Usd> {
    let rounded = format!("{:.12}", value.as_f64()?);
    rounded
        .trim_end_matches('0')
        .trim_end_matches('.')
        .parse()
        .ok()
}

pub(super) fn milliseconds(amount: f64) -> Option<u64> {
    const A_YEAR: f64 = 365.0 * 24.0 * 3600.0 * 1000.0;
    (0.0..A_YEAR)
        .contains(&amount)
        .then(|| amount.round() as u64)
}
