//! Reads a label's text as a cell would be read, where the schema cannot take it as it stands.

use std::fmt::Display;

use repeval_core::{Labels, pointer};
use repeval_scorer::Shape;
use serde_json::Value;

use super::spelling::{Allowed, Habits, SpellingError, flag, is_date, listed, lists_values};

/// Text in a label that has two readings.
#[derive(Debug, thiserror::Error)]
#[error("the label for {}: {reason}", if .path.is_empty() { "the output" } else { .path })]
pub(crate) struct RespellError {
    /// A pointer into the label.
    path: String,
    reason: SpellingError,
}

/// `shapes` are those of the schemas that judge the task. A label changes only if all of them read
/// it alike.
pub(crate) fn respell(labels: &mut Labels, shapes: &[Shape<'_>]) -> Result<(), RespellError> {
    match &mut labels.expect {
        Some(label) => respell_label(label, shapes),
        None => Ok(()),
    }
}

fn respell_label(label: &mut Value, shapes: &[Shape<'_>]) -> Result<(), RespellError> {
    match label {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                respell_child(item, index, shapes, |shape| shape.item(index))?;
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                respell_field(key, field, shapes)?;
            }
        }
        Value::String(text) => {
            if let Some(reading) = agreed_reading(text, shapes) {
                *label = reading.map_err(|reason| RespellError {
                    path: String::new(),
                    reason,
                })?;
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
    Ok(())
}

/// `shapes` are those of the object. What an operator holds stands at the object's own place.
fn respell_field(key: &str, field: &mut Value, shapes: &[Shape<'_>]) -> Result<(), RespellError> {
    if !key.starts_with('$') {
        return respell_child(field, key, shapes, |shape| shape.property(key));
    }
    match (key, field) {
        ("$any", Value::Array(options)) => options
            .iter_mut()
            .try_for_each(|option| respell_label(option, shapes)),
        ("$contains" | "$not", inner) => respell_label(inner, shapes),
        _ => Ok(()),
    }
}

/// `step` leads from each of the `parents` to the child's shape.
fn respell_child<'a>(
    child: &mut Value,
    key: impl Display,
    parents: &[Shape<'a>],
    step: impl Fn(&Shape<'a>) -> Shape<'a>,
) -> Result<(), RespellError> {
    // Every label of every task comes here, and finding a shape is most of the cost.
    if matches!(child, Value::Null | Value::Bool(_) | Value::Number(_)) {
        return Ok(());
    }
    let shapes: Vec<_> = parents.iter().map(step).collect();
    respell_label(child, &shapes).map_err(|error| RespellError {
        path: pointer::child("", key) + &error.path,
        ..error
    })
}

fn agreed_reading(text: &str, shapes: &[Shape<'_>]) -> Option<Result<Value, SpellingError>> {
    let (first, others) = shapes.split_first()?;
    let first = reading(text, first)?;
    let all_agree = others
        .iter()
        .all(|shape| reading(text, shape).as_ref() == Some(&first));
    all_agree.then_some(first)
}

/// `None` where the text may be meant as it is, or has no other reading.
fn reading(text: &str, shape: &Shape<'_>) -> Option<Result<Value, SpellingError>> {
    if shape.listed_values().into_iter().any(|value| value == text) {
        return None;
    }
    let allowed = Allowed::by(Some(shape));
    if shape.declares("string") || allowed.text() {
        as_strict_text(text, shape)
    } else {
        as_flag_or_number(text, allowed)
    }
}

fn as_flag_or_number(text: &str, allowed: Allowed<'_>) -> Option<Result<Value, SpellingError>> {
    if let Some(flag) = flag(text.trim(), allowed) {
        return Some(Ok(flag.into()));
    }
    if !allowed.number() {
        return None;
    }
    let number = Habits::default().number(text)?;
    Some(number.map(Value::Number))
}

/// Where the only text that the schema takes is dates and the values that it lists.
fn as_strict_text(text: &str, shape: &Shape<'_>) -> Option<Result<Value, SpellingError>> {
    let is_strict = shape
        .of_text()
        .all(|branch| wants_a_date(branch) || lists_values(branch));
    if !is_strict || is_iso_date(text) {
        return None;
    }
    if let Some(value) = listed(text, shape) {
        return Some(Ok(value.into()));
    }
    if !shape.of_text().any(wants_a_date) || !is_date(text) {
        return None;
    }
    let date = Habits::default().date(text);
    Some(date.map(|date| date.to_string().into()))
}

fn wants_a_date(schema: &Value) -> bool {
    schema["format"] == "date"
}

fn is_iso_date(text: &str) -> bool {
    text.len() == "2026-12-31".len() && text.parse::<jiff::civil::Date>().is_ok()
}
