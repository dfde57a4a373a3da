//! Reads a cell as a label, of the type that the schema gives.

use repeval_core::json;
use repeval_core::text::excerpt;
use repeval_scorer::Shape;
use serde_json::Value;

use super::grid::{Cell, Flaw, Held};
use crate::records::spelling::{Allowed, Habits, SpellingError, flag, listed};

/// What people, R and pandas write for no value. Each may also be a real answer.
pub(super) const NO_VALUE: [&str; 7] = ["none", "n/a", "na", "#n/a", "nan", "-", "–"];
const ITEM_SEPARATORS: [char; 4] = [',', ';', '|', '\n'];
const MAX_QUOTED_CHARS: usize = 60;

/// Why a cell gives no value. A `String` is the cell's text.
#[derive(Debug, thiserror::Error)]
pub(super) enum CellError {
    #[error("`{0}` is ambiguous: write null for no value, or nothing to leave it unjudged")]
    NullOrUnjudged(String),
    #[error(
        "`{0}` is ambiguous: write null for no value, \"{0}\" in quotes for the word, or nothing \
         to leave it unjudged"
    )]
    NullOrWord(String),
    #[error("this operator is not valid JSON")]
    BrokenOperator,
    #[error("`{0}` is neither true nor false")]
    NotABoolean(String),
    #[error("`{0}` is ambiguous: write the number that the output should have, as in 15 or 0.15")]
    Percentage(String),
    #[error("`{0}` is not a number; write one such as 1234.5, or leave the cell empty")]
    NotANumber(String),
    #[error(
        "the schema has a list here, and `{}` is not clearly one; write it as JSON, as in \
         [\"a\", \"b\"] or []",
        excerpt(.0, MAX_QUOTED_CHARS)
    )]
    NotAList(String),
    #[error(
        "the schema has an object here; write it as JSON, or give each field a column, as in \
         expect.a.b"
    )]
    NotAnObject,
    #[error("another column fills the same place")]
    PlaceTaken,
    #[error(transparent)]
    Spelling(#[from] SpellingError),
    #[error(transparent)]
    Flawed(#[from] Flaw),
}

/// The readings are tried in order, from the most certain.
pub(super) fn label(
    cell: &Cell,
    shape: Option<&Shape<'_>>,
    habits: Habits,
) -> Result<Value, CellError> {
    let allowed = Allowed::by(shape);
    match &cell.held {
        Held::JsonString if allowed.text() => return Ok(cell.text.as_str().into()),
        Held::Json(value) if is_meant_as_typed(value, allowed) => return Ok((**value).clone()),
        _ => {}
    }
    let text = cell.text.trim();
    if let Some(listed) = shape.and_then(|shape| listed(text, shape)) {
        return Ok(listed.into());
    }
    let lowered = text.to_lowercase();
    if lowered == "null" {
        return Ok(Value::Null);
    }
    if NO_VALUE.contains(&lowered.as_str()) && shape.is_some_and(declares_null) {
        let text = text.to_owned();
        return Err(if allowed.text() {
            CellError::NullOrWord(text)
        } else {
            CellError::NullOrUnjudged(text)
        });
    }
    if let Held::Number(number) = &cell.held
        && allowed.number()
    {
        return Ok(number.clone().into());
    }
    if let Ok(parsed) = json::parse(text)
        && is_meant_as_json(&parsed.value, allowed)
    {
        return Ok(parsed.value);
    }
    if text.starts_with("{\"$") {
        return Err(CellError::BrokenOperator);
    }
    as_spelled(text, shape, habits)
}

/// A number or a boolean of the wrong kind may yet be read from its text, as a cell's would be.
fn is_meant_as_typed(value: &Value, allowed: Allowed<'_>) -> bool {
    value.is_array() || value.is_object() || allowed.kind_of(value)
}

pub(super) fn declares_null(shape: &Shape<'_>) -> bool {
    shape.declares("null") || shape.listed_values().contains(&&Value::Null)
}

/// `value` is what a cell's text is as JSON.
fn is_meant_as_json(value: &Value, allowed: Allowed<'_>) -> bool {
    match value {
        Value::Object(fields) => {
            let is_operator = fields.keys().any(|key| key.starts_with('$'));
            is_operator || allowed.kind_of(value)
        }
        Value::Array(_) => allowed.kind_of(value),
        // Quotes are the way to write a word that would else stand for no value.
        Value::String(word) => {
            let word = word.to_lowercase();
            word == "null" || NO_VALUE.contains(&word.as_str())
        }
        // Where the schema does not choose between this and text, it is what JSON reads.
        Value::Number(_) | Value::Bool(_) => allowed.text() && allowed.kind_of(value),
        Value::Null => true,
    }
}

/// Text that is not JSON of the wanted kind, but the way that people write one.
fn as_spelled(text: &str, shape: Option<&Shape<'_>>, habits: Habits) -> Result<Value, CellError> {
    let allowed = Allowed::by(shape);
    if let Some(flag) = flag(text, allowed) {
        return Ok(flag.into());
    }
    let format = shape.and_then(|shape| shape.keyword("format"));
    if format.is_some_and(|format| format == "date") {
        return Ok(habits.date(text)?.to_string().into());
    }
    if allowed.text() {
        return Ok(text.into());
    }
    if allowed.number() {
        return as_number(text, habits);
    }
    if allowed.boolean() {
        return Err(CellError::NotABoolean(text.to_owned()));
    }
    match shape {
        Some(shape) if shape.declares("array") => as_list(text, &shape.item(0)),
        _ => Err(CellError::NotAnObject),
    }
}

fn as_number(text: &str, habits: Habits) -> Result<Value, CellError> {
    if let Some(number) = habits.number(text) {
        return Ok(number?.into());
    }
    let is_percentage = text
        .strip_suffix('%')
        .is_some_and(|amount| habits.number(amount).is_some());
    if is_percentage {
        return Err(CellError::Percentage(text.to_owned()));
    }
    Err(CellError::NotANumber(text.to_owned()))
}

/// Only values that the schema lists are parted: in any other, a comma may belong to the item.
fn as_list(text: &str, item: &Shape<'_>) -> Result<Value, CellError> {
    if let Some(only) = listed(text, item) {
        return Ok(vec![only].into());
    }
    let pieces: Vec<_> = text
        .split(ITEM_SEPARATORS)
        .map(str::trim)
        .filter(|piece| !piece.is_empty())
        .collect();
    let values: Option<Vec<_>> = pieces.iter().map(|piece| listed(piece, item)).collect();
    if let Some(values) = values
        && !values.is_empty()
    {
        return Ok(values.into());
    }
    let is_one_text = pieces == [text]
        && item.declares("string")
        && !text.starts_with('[')
        && !NO_VALUE.contains(&text.to_lowercase().as_str());
    if is_one_text {
        return Ok(vec![text].into());
    }
    Err(CellError::NotAList(text.to_owned()))
}
