//! Reads a cell as a label, of the type that the schema gives.

use repeval_core::json;
use repeval_scorer::Shape;
use serde_json::Value;

use super::grid::Cell;
use super::spelling::Habits;

pub(super) fn label(cell: &Cell, shape: Option<&Shape<'_>>, habits: Habits) -> Result<Value, String> {
    let (text, lowered) = (cell.text.trim(), cell.text.trim().to_lowercase());
    let allows = |sample: Value| shape.is_none_or(|shape| shape.allows_kind_of(&sample));
    let parsed = json::parse(text).ok().map(|parsed| parsed.value);
    let is_operator =
        |value: &Value| value.as_object().is_some_and(|fields| fields.keys().any(|key| key.starts_with('$')));
    match parsed {
        _ if shape.is_some_and(|shape| shape.listed_values().iter().any(|listed| *listed == text)) => {
            return Ok(text.into());
        }
        _ if lowered == "null" => return Ok(Value::Null),
        Some(value) if is_operator(&value) || ((value.is_array() || value.is_object()) && allows(value.clone())) => {
            return Ok(value);
        }
        _ if lowered == "none" && shape.is_some_and(|shape| shape.declares("null")) => {
            return Err(format!(
                "`{text}` is ambiguous: write null for no value, or \"{text}\" in quotes for the word"
            ));
        }
        Some(Value::String(word)) if word.eq_ignore_ascii_case("none") || word.eq_ignore_ascii_case("null") => {
            return Ok(word.into());
        }
        _ if cell.number.is_some() && allows(0.into()) => return Ok(cell.number.clone().into()),
        // Where the schema does not choose, a cell that reads as JSON is that.
        Some(value @ (Value::Number(_) | Value::Bool(_))) if allows("".into()) && allows(value.clone()) => {
            return Ok(value);
        }

        _ if text.starts_with("{\"$") => return Err("this operator is not valid JSON".to_owned()),
        _ => {}
    }
    let flag = match lowered.as_str() {
        "true" => Some(true),
        "false" => Some(false),
        _ if allows("".into()) => None,
        "yes" | "y" | "wahr" | "vrai" => Some(true),
        "no" | "n" | "falsch" | "faux" => Some(false),
        "1" | "0" if !allows(0.into()) => Some(lowered == "1"),
        _ => None,
    };
    match flag.filter(|_| allows(true.into())) {
        Some(flag) => Ok(flag.into()),
        None if shape.is_some_and(|shape| shape.keyword("format").is_some_and(|format| format == "date")) => {
            habits.date(text).map(|date| date.to_string().into())
        }
        None if allows("".into()) => Ok(text.into()),
        None if allows(0.into()) => match habits.number(text) {
            Some(number) => number.map(Value::Number),
            None => Err(format!("`{text}` is not a number; write one such as 1234.5, or leave the cell empty")),
        },
        None if allows(true.into()) => Err(format!("`{text}` is neither true nor false")),
        None => Err("the schema has a list or an object here; write it as JSON, as in [\"a\", \"b\"]".to_owned()),
    }
}
