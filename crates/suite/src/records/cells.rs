//! Reads a cell as a label, of the type that the schema gives.

use std::collections::BTreeSet;

use repeval_core::json;
use repeval_core::text::excerpt;
use repeval_scorer::Shape;
use serde_json::Value;

use super::grid::Cell;
use super::spelling::Habits;

/// What people, R and pandas write for no value. Each may also be a real answer.
const NO_VALUE: [&str; 7] = ["none", "n/a", "na", "#n/a", "nan", "-", "–"];
const ITEM_SEPARATORS: [char; 4] = [',', ';', '|', '\n'];

pub(super) fn label(
    cell: &Cell,
    shape: Option<&Shape<'_>>,
    habits: Habits,
) -> Result<Value, String> {
    let (text, lowered) = (cell.text.trim(), cell.text.trim().to_lowercase());
    let allows = |sample: Value| shape.is_none_or(|shape| shape.allows_kind_of(&sample));
    let parsed = json::parse(text).ok().map(|parsed| parsed.value);
    let is_operator = |value: &Value| {
        value
            .as_object()
            .is_some_and(|fields| fields.keys().any(|key| key.starts_with('$')))
    };
    let stands_for_null = |word: &str| word == "null" || NO_VALUE.contains(&word);
    if let Some(listed) = shape.and_then(|shape| listed(text, shape)) {
        return Ok(listed.into());
    }
    match parsed {
        _ if lowered == "null" => Ok(Value::Null),
        Some(value)
            if is_operator(&value)
                || ((value.is_array() || value.is_object()) && allows(value.clone())) =>
        {
            Ok(value)
        }
        _ if stands_for_null(&lowered)
            && shape.is_some_and(|shape| {
                shape.declares("null") || shape.listed_values().contains(&&Value::Null)
            }) =>
        {
            let word = if allows("".into()) {
                format!(", \"{text}\" in quotes for the word")
            } else {
                String::new()
            };
            Err(format!(
                "`{text}` is ambiguous: write null for no value{word}, or nothing to leave it unjudged"
            ))
        }
        Some(Value::String(word)) if stands_for_null(&word.to_lowercase()) => Ok(word.into()),
        _ if cell.number.is_some() && allows(0.into()) => Ok(cell.number.clone().into()),
        // Where the schema does not choose, a cell that reads as JSON is that.
        Some(value @ (Value::Number(_) | Value::Bool(_)))
            if allows("".into()) && allows(value.clone()) =>
        {
            Ok(value)
        }
        _ if text.starts_with("{\"$") => Err("this operator is not valid JSON".to_owned()),
        _ => as_spelled(text, shape, habits),
    }
}

/// The value of the schema's `enum` that `text` is, or else the only one that it is in another case.
pub(super) fn listed<'a>(text: &str, shape: &Shape<'a>) -> Option<&'a str> {
    let values: BTreeSet<_> = shape
        .listed_values()
        .into_iter()
        .filter_map(Value::as_str)
        .collect();
    let mut alike = values
        .iter()
        .filter(|value| value.to_lowercase() == text.to_lowercase());
    values
        .get(text)
        .or(alike.next().filter(|_| alike.next().is_none()))
        .copied()
}

/// The boolean that `text` spells, where the schema allows one.
pub(super) fn flag(text: &str, shape: Option<&Shape<'_>>) -> Option<bool> {
    let allows = |sample: Value| shape.is_none_or(|shape| shape.allows_kind_of(&sample));
    let flag = match text.to_lowercase().as_str() {
        "true" => Some(true),
        "false" => Some(false),
        _ if allows("".into()) => None,
        "yes" | "y" | "wahr" | "vrai" => Some(true),
        "no" | "n" | "falsch" | "faux" => Some(false),
        "1" | "0" if !allows(0.into()) => Some(text == "1"),
        _ => None,
    };
    flag.filter(|_| allows(true.into()))
}

/// Text that is not JSON of the wanted kind, but the way that people write one.
fn as_spelled(text: &str, shape: Option<&Shape<'_>>, habits: Habits) -> Result<Value, String> {
    let allows = |sample: Value| shape.is_none_or(|shape| shape.allows_kind_of(&sample));
    match (flag(text, shape), shape) {
        (Some(flag), _) => Ok(flag.into()),
        (_, Some(shape)) if shape.keyword("format").is_some_and(|format| format == "date") => {
            habits.date(text).map(|date| date.to_string().into())
        }
        _ if allows("".into()) => Ok(text.into()),
        _ if allows(0.into()) => number(text, habits),
        _ if allows(true.into()) => Err(format!("`{text}` is neither true nor false")),
        (_, Some(shape)) if shape.declares("array") => list(text, &shape.item(0)),
        _ => {
            Err("the schema has an object here; write it as JSON, or give each field a column, as in expect.a.b"
                .to_owned())
        }
    }
}

fn number(text: &str, habits: Habits) -> Result<Value, String> {
    match (
        habits.number(text),
        text.strip_suffix('%')
            .and_then(|amount| habits.number(amount)),
    ) {
        (Some(number), _) => number.map(Value::Number),
        (_, Some(_)) => Err(format!(
            "`{text}` is ambiguous: write the number that the output should have, as in 15 or 0.15"
        )),
        _ => Err(format!(
            "`{text}` is not a number; write one such as 1234.5, or leave the cell empty"
        )),
    }
}

/// Only values that the schema lists are parted: in any other, a comma may belong to the item.
fn list(text: &str, item: &Shape<'_>) -> Result<Value, String> {
    let items: Vec<_> = text
        .split(ITEM_SEPARATORS)
        .map(str::trim)
        .filter(|piece| !piece.is_empty())
        .collect();
    let is_one_text = items == [text]
        && item.declares("string")
        && !text.starts_with('[')
        && !NO_VALUE.contains(&&*text.to_lowercase());
    let each = || {
        items
            .iter()
            .map(|piece| listed(piece, item))
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty())
    };
    let read = listed(text, item)
        .map(|only| vec![only])
        .or_else(each)
        .or(is_one_text.then(|| vec![text]));
    read.map(Value::from).ok_or_else(|| {
        format!(
            "the schema has a list here, and `{}` is not clearly one; write it as JSON, as in [\"a\", \"b\"] or []",
            excerpt(text, 60)
        )
    })
}
