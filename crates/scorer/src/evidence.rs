//! Checks that values come from somewhere: the input, a tool's result, a fetched document.

use std::cell::LazyCell;

use repeval_core::{
    Cause, FieldCheck, Finding, Ground, Message, Role, Task, ToolRecord, json, pointer,
};
use serde_json::Value;

use crate::words;

pub(crate) fn ungrounded(
    check: &FieldCheck,
    output: &Value,
    task: &Task,
    tool_calls: &[ToolRecord],
) -> Vec<Finding> {
    if check.grounded.is_empty() {
        return Vec::new();
    }
    let texts = LazyCell::new(|| source_texts(&check.grounded, task, tool_calls));
    let normalized = LazyCell::new(|| {
        texts
            .iter()
            .map(|text| words::normalize(text))
            .collect::<Vec<_>>()
    });
    let numbers = LazyCell::new(|| {
        texts
            .iter()
            .flat_map(|text| words::numbers(text))
            .collect::<Vec<_>>()
    });
    let is_grounded = |value: &Value| match value {
        Value::String(text) => {
            let needle = words::normalize(text);
            // Normalizing leaves nothing of mere punctuation, and splits 1.5 into two words.
            let stands_there = match needle.is_empty() {
                true => texts.iter().any(|source| source.contains(text.trim())),
                false => normalized
                    .iter()
                    .any(|haystack| words::contains_words(haystack, &needle)),
            };
            stands_there
                && json::decimal(text.trim())
                    .is_none_or(|number| numbers.iter().any(|found| found.abs() == number.abs()))
        }
        Value::Number(number) => {
            json::decimal(number.as_str()).is_some_and(|number| numbers.contains(&number))
        }
        _ => true,
    };
    let places: Vec<_> = check.grounded.iter().map(describe).collect();
    checked_values(check, output)
        .filter(|(_, value)| !is_grounded(value))
        .map(|(path, value)| {
            Finding::new(
                Cause::Ungrounded,
                path,
                format!("{} is not in {}", json::brief(value), places.join(" or ")),
            )
        })
        .collect()
}

pub(crate) fn invented(
    check: &FieldCheck,
    output: &Value,
    task: &Task,
    tool_calls: &[ToolRecord],
) -> Vec<Finding> {
    if !check.cites_documents {
        return Vec::new();
    }
    let was_fetched = |id: &str| {
        tool_calls
            .iter()
            .any(|record| record.document.as_deref() == Some(id))
    };
    let fault = |citation: &Value| {
        let Some(citation) = citation.as_str() else {
            return Some("is not a document's id".to_owned());
        };
        let (id, place) = citation
            .split_once('#')
            .filter(|_| !was_fetched(citation))
            .unwrap_or((citation, ""));
        match task.documents.get(id) {
            None => Some("names no document of this task".to_owned()),
            Some(_) if !was_fetched(id) => {
                Some("names a document that was not fetched in this trial".to_owned())
            }
            Some(document) if has_place(document, place) => None,
            Some(_) => Some(format!("points at nothing in {id}")),
        }
    };
    checked_values(check, output)
        .filter(|(_, value)| !value.is_null())
        .filter_map(|(path, value)| {
            Some(Finding::new(
                Cause::InventedEvidence,
                path,
                format!("{} {}", json::brief(value), fault(value)?),
            ))
        })
        .collect()
}

fn checked_values<'a>(
    check: &FieldCheck,
    output: &'a Value,
) -> impl Iterator<Item = (String, &'a Value)> {
    pointer::select(output, &check.pattern)
        .into_iter()
        .flat_map(|(path, value)| pointer::leaves(&path, value))
}

/// A document may be JSON, or text that holds JSON.
fn has_place(document: &Value, place: &str) -> bool {
    let in_text =
        |text| json::parse(text).is_ok_and(|parsed| parsed.value.pointer(place).is_some());
    document.pointer(place).is_some() || document.as_str().is_some_and(in_text)
}

/// The values of the sources. Keys are left out: a field's name is not evidence.
fn source_texts(sources: &[Ground], task: &Task, tool_calls: &[ToolRecord]) -> Vec<String> {
    let texts_of = |value: &Value| -> Vec<String> {
        let text = |(_, leaf): (String, &Value)| match leaf {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        pointer::leaves("", value)
            .into_iter()
            .filter_map(text)
            .collect()
    };
    // An error repeats the model's own arguments, which would let it ground anything.
    let results = || {
        tool_calls
            .iter()
            .filter(|record| !record.is_error && !record.delivery)
    };
    let result_texts = |record: &ToolRecord| {
        json::parse(&record.result).map_or_else(
            |_| vec![record.result.clone()],
            |parsed| texts_of(&parsed.value),
        )
    };
    sources
        .iter()
        .flat_map(|source| match source {
            Ground::Input(place) if place.is_empty() => {
                let said = task
                    .extras
                    .history
                    .iter()
                    .filter(|turn| turn.role != Role::Assistant)
                    .map(Message::joined_text);
                texts_of(&task.input).into_iter().chain(said).collect()
            }
            Ground::Input(place) => task.input.pointer(place).map(texts_of).unwrap_or_default(),
            Ground::Tools => results().flat_map(result_texts).collect(),
        })
        .collect()
}

fn describe(source: &Ground) -> String {
    match source {
        Ground::Input(place) if place.is_empty() => "the input".to_owned(),
        Ground::Input(place) => format!("input{}", place.replace('/', ".")),
        Ground::Tools => "a tool's result".to_owned(),
    }
}
