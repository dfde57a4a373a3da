//! Words for true and false, and an `enum`'s values in another spelling.

use std::collections::BTreeSet;

use repeval_scorer::Shape;
use serde_json::Value;

/// The kinds of value that may stand at one place of an output.
#[derive(Clone, Copy)]
pub(crate) struct Allowed<'a> {
    shape: Option<&'a Shape<'a>>,
}

impl<'a> Allowed<'a> {
    /// Without a shape, every kind is allowed.
    pub(crate) fn by(shape: Option<&'a Shape<'a>>) -> Self {
        Self { shape }
    }

    pub(crate) fn kind_of(self, value: &Value) -> bool {
        self.shape.is_none_or(|shape| shape.allows_kind_of(value))
    }

    pub(crate) fn text(self) -> bool {
        self.kind_of(&"".into())
    }

    pub(crate) fn number(self) -> bool {
        self.kind_of(&0.into())
    }

    pub(crate) fn boolean(self) -> bool {
        self.kind_of(&true.into())
    }
}

/// The boolean that `text` spells, where one is allowed.
pub(crate) fn flag(text: &str, allowed: Allowed<'_>) -> Option<bool> {
    if !allowed.boolean() {
        return None;
    }
    // Where text or a number may stand too, a word is taken as that.
    match text.to_lowercase().as_str() {
        "true" => Some(true),
        "false" => Some(false),
        "yes" | "y" | "wahr" | "vrai" if !allowed.text() => Some(true),
        "no" | "n" | "falsch" | "faux" if !allowed.text() => Some(false),
        "1" | "0" if !allowed.text() && !allowed.number() => Some(text == "1"),
        _ => None,
    }
}

/// The value of the schema's `enum` that `text` is, or else the only one that it is in another
/// case, or with its words parted in another way.
pub(crate) fn listed<'a>(text: &str, shape: &Shape<'a>) -> Option<&'a str> {
    let values: BTreeSet<_> = shape
        .listed_values()
        .into_iter()
        .filter_map(Value::as_str)
        .collect();
    if values.is_empty() {
        return None;
    }
    if let Some(exact) = values.get(text) {
        return Some(exact);
    }
    let only_alike = |simplified: fn(&str) -> String| {
        let wanted = simplified(text);
        let mut alike = values.iter().filter(|value| simplified(value) == wanted);
        let first = *alike.next()?;
        alike.next().is_none().then_some(first)
    };
    let takes_other_text = !shape.of_text().all(lists_values);
    if takes_other_text {
        return only_alike(str::to_lowercase);
    }
    only_alike(str::to_lowercase).or_else(|| only_alike(run_together))
}

pub(crate) fn lists_values(schema: &Value) -> bool {
    schema.get("enum").is_some() || schema.get("const").is_some()
}

/// `Account Access.` and `account_access` come out alike, but not `A-` and `A`, nor `1-2` and `12`.
fn run_together(text: &str) -> String {
    let mut joined = String::new();
    let mut separators = String::new();
    for character in text.trim().trim_end_matches('.').to_lowercase().chars() {
        if matches!(character, ' ' | '_' | '-') {
            separators.push(character);
            continue;
        }
        let parts_numbers = character.is_numeric() && !joined.ends_with(char::is_alphabetic);
        if parts_numbers || joined.is_empty() {
            joined += &separators;
        }
        separators.clear();
        joined.push(character);
    }
    joined + &separators
}
