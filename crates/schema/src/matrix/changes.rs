//! The values that are worth trying in place of a valid one: near misses, bounds and wrong types.

use bigdecimal::BigDecimal;
use repeval_core::json;
use serde_json::{Map, Number, Value};

use crate::keywords::{decimal, enum_and_const, likely_type};
use crate::sample::{MAX_LENGTH, number};

/// More decimal places than any real quantity has.
const EXCESS_DECIMAL_PLACES: i64 = 12;

/// A value to put in place of a valid one.
pub(super) struct Change {
    pub(super) name: String,
    pub(super) value: Value,
    pub(super) intent: Intent,
}

/// What a change is meant to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Intent {
    /// A contract usually forbids it.
    Suspect,
    /// Another value that should be allowed.
    Harmless,
    /// An allowed value that a reader will look for by name, such as a bound. It gets its row even
    /// if an earlier row has the same output.
    Landmark,
}

impl Change {
    fn new(name: impl Into<String>, value: impl Into<Value>, intent: Intent) -> Self {
        Self {
            name: name.into(),
            value: value.into(),
            intent,
        }
    }

    fn suspect(name: impl Into<String>, value: impl Into<Value>) -> Self {
        Self::new(name, value, Intent::Suspect)
    }

    /// The last value that the bound of `keyword` allows.
    fn at(keyword: &str, value: Value) -> Self {
        Self::new(format!("at-{keyword}"), value, Intent::Landmark)
    }

    /// The first value that it forbids.
    fn beyond(keyword: &str, value: Value) -> Self {
        Self::suspect(format!("beyond-{keyword}"), value)
    }
}

/// `value` is valid under `branch`.
pub(super) fn changes(branch: &Value, value: &Value) -> Vec<Change> {
    let mut changes: Vec<_> = enum_and_const(branch).flat_map(near_misses).collect();
    let is_listed = !changes.is_empty();
    match value {
        Value::Null => return changes,
        Value::Bool(value) => changes.push(Change::new("other-boolean", !value, Intent::Harmless)),
        Value::Number(number) => changes.extend(number_changes(branch, number)),
        Value::String(_) if is_listed => {}
        Value::String(text) => changes.extend(text_changes(branch, text)),
        Value::Array(items) => {
            let of_length = |length| resized_list(items, length);
            changes.extend(length_bounds(branch, "minItems", "maxItems", of_length));
        }
        Value::Object(fields) => changes.push(unknown_field(fields)),
    }
    changes.push(wrong_type(branch, value));
    changes
}

/// A listed value itself and, if it is text, its likely misspellings.
fn near_misses(listed: &Value) -> Vec<Change> {
    let name = json::plain(listed);
    let itself = Change::new(
        format!("enum-value-{name}"),
        listed.clone(),
        Intent::Landmark,
    );
    let mut changes = vec![itself];
    let Some(text) = listed.as_str() else {
        return changes;
    };
    let other_case = in_other_case(text);
    if other_case != text {
        changes.push(Change::suspect(format!("enum-case-{name}"), other_case));
    }
    let padded = format!("{text} ");
    changes.push(Change::suspect(format!("enum-padded-{name}"), padded));
    let misspelled = format!("{text}s");
    changes.push(Change::suspect(
        format!("enum-misspelled-{name}"),
        misspelled,
    ));
    changes
}

fn in_other_case(text: &str) -> String {
    let upper = text.to_uppercase();
    if text == upper {
        text.to_lowercase()
    } else {
        upper
    }
}

fn unknown_field(fields: &Map<String, Value>) -> Change {
    let mut fields = fields.clone();
    fields.insert("unknown_field".to_owned(), "text".into());
    Change::suspect("unknown-field", fields)
}

fn wrong_type(branch: &Value, value: &Value) -> Change {
    if likely_type(branch) == "string" && value.is_string() {
        Change::suspect("wrong-type", 7)
    } else {
        Change::suspect("wrong-type", "text")
    }
}

fn text_changes(branch: &Value, text: &str) -> Vec<Change> {
    let mut changes = Vec::new();
    if let Some(format) = branch.get("format") {
        let impossible = if format == "date" {
            "2025-02-30"
        } else {
            "not / of this format"
        };
        changes.push(Change::suspect("bad-format", impossible));
    }
    if branch.get("pattern").is_some() {
        changes.push(Change::suspect("bad-pattern", "? !"));
    }
    let of_length = |length| resized_text(text, length);
    changes.extend(length_bounds(branch, "minLength", "maxLength", of_length));
    changes
}

/// Texts or lists whose lengths lie on either side of each bound.
fn length_bounds(
    branch: &Value,
    min_keyword: &str,
    max_keyword: &str,
    of_length: impl Fn(usize) -> Value,
) -> Vec<Change> {
    let mut changes = Vec::new();
    if let Some(shortest) = feasible_length(branch, min_keyword) {
        changes.push(Change::at(min_keyword, of_length(shortest)));
        if shortest > 0 {
            changes.push(Change::beyond(min_keyword, of_length(shortest - 1)));
        }
    }
    if let Some(longest) = feasible_length(branch, max_keyword) {
        changes.push(Change::at(max_keyword, of_length(longest)));
        changes.push(Change::beyond(max_keyword, of_length(longest + 1)));
    }
    changes
}

fn feasible_length(branch: &Value, keyword: &str) -> Option<usize> {
    let length = branch[keyword].as_u64()?;
    (length <= MAX_LENGTH).then_some(length as usize)
}

/// Cut short, or filled up with its last item.
fn resized_list(items: &[Value], length: usize) -> Value {
    let filler = items.last().cloned().unwrap_or_default();
    let mut resized = items.to_vec();
    resized.resize(length, filler);
    Value::Array(resized)
}

/// Cut short, or filled up with its last character.
fn resized_text(text: &str, length: usize) -> Value {
    let filler = text.chars().last().unwrap_or('x');
    let endless = text.chars().chain(std::iter::repeat(filler));
    Value::String(endless.take(length).collect())
}

fn number_changes(branch: &Value, valid: &Number) -> Vec<Change> {
    let exact = json::decimal(valid.as_str()).unwrap_or_default();
    let too_precise = exact + number::unit_in_place(EXCESS_DECIMAL_PLACES);
    let mut changes = vec![
        Change::suspect("numeric-string", valid.to_string()),
        Change::suspect("string-NaN", "NaN"),
        Change::suspect("string-Infinity", "Infinity"),
        Change::suspect("excess-precision", number::to_value(&too_precise)),
    ];
    changes.extend(number_bounds(branch));
    changes
}

/// Numbers on either side of each bound.
fn number_bounds(branch: &Value) -> Vec<Change> {
    let step = number::step(branch);
    let mut changes = Vec::new();
    let mut add = |keyword: &str, allowed: &BigDecimal, forbidden: &BigDecimal| {
        changes.push(Change::at(keyword, number::to_value(allowed)));
        changes.push(Change::beyond(keyword, number::to_value(forbidden)));
    };
    if let Some(bound) = decimal(branch, "minimum") {
        add("minimum", &bound, &(&bound - &step));
    }
    if let Some(bound) = decimal(branch, "maximum") {
        add("maximum", &bound, &(&bound + &step));
    }
    if let Some(bound) = decimal(branch, "exclusiveMinimum") {
        add("exclusiveMinimum", &(&bound + &step), &bound);
    }
    if let Some(bound) = decimal(branch, "exclusiveMaximum") {
        add("exclusiveMaximum", &(&bound - &step), &bound);
    }
    changes
}
