//! Words for true and false, and an `enum`'s values in another case.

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

/// The value of the schema's `enum` that `text` is, or else the only one it is in another case.
pub(crate) fn listed<'a>(text: &str, shape: &Shape<'a>) -> Option<&'a str> {
    let values: BTreeSet<_> = shape
        .listed_values()
        .into_iter()
        .filter_map(Value::as_str)
        .collect();
    if let Some(exact) = values.get(text) {
        return Some(exact);
    }
    let mut alike = values
        .into_iter()
        .filter(|value| value.to_lowercase() == text.to_lowercase());
    let first = alike.next()?;
    let is_the_only_one = alike.next().is_none();
    is_the_only_one.then_some(first)
}
