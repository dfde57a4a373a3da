//! Takes the keys out of one record, and logs each that is missing or of the wrong kind.

use std::fmt::Display;

use repeval_core::json;
use repeval_core::text::choose_from;
use serde_json::{Map, Value};

use crate::problems::{Log, Place};

/// The keys that a record may have.
#[derive(Clone, Copy)]
pub(crate) enum Keys {
    Any,
    Only(&'static [&'static str]),
}

/// One object, whose keys are taken out as they are read.
pub(crate) struct Record<'a> {
    pub(crate) place: Place,
    fields: Map<String, Value>,
    log: &'a Log,
}

impl<'a> Record<'a> {
    /// `thing` names it in messages.
    pub(super) fn new(
        value: Value,
        place: Place,
        thing: &str,
        keys: Keys,
        log: &'a Log,
    ) -> Option<Self> {
        let Value::Object(fields) = value else {
            let kind = json::kind(&value);
            log.error(&place, format!("{thing} must be a JSON object, not {kind}"));
            return None;
        };
        let record = Self { place, fields, log };
        if let Keys::Only(known) = keys {
            record.refuse_other_keys(known, thing);
        }
        Some(record)
    }

    fn refuse_other_keys(&self, known: &[&str], thing: &str) {
        for key in self.fields.keys() {
            if !known.contains(&key.as_str()) {
                let hint = choose_from(key, known.iter().copied());
                self.error(format!("`{key}` is not a key of {thing}: {hint}"));
            }
        }
    }

    pub(crate) fn error(&self, message: impl Display) {
        self.log.error(&self.place, message);
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.log.warn(&self.place, message);
    }

    /// The value, or `None` with its error logged.
    pub(crate) fn check<T>(&self, result: Result<T, impl Display>) -> Option<T> {
        self.log.check(&self.place, result)
    }

    /// An object inside this one.
    pub(crate) fn nested(&self, value: Value, thing: &str, keys: Keys) -> Option<Self> {
        Self::new(value, self.place.clone(), thing, keys, self.log)
    }

    /// Whether `key` is there, even as null, and has not been taken.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.fields.contains_key(key)
    }

    /// Logs a mistake if `key` is absent or null.
    pub(crate) fn require(&mut self, key: &str) -> &mut Self {
        if self.fields.get(key).is_none_or(Value::is_null) {
            self.error(format!("`{key}` is missing"));
        }
        self
    }

    /// Null counts as absent.
    pub(crate) fn take(&mut self, key: &str) -> Option<Value> {
        self.fields
            .swap_remove(key)
            .filter(|value| !value.is_null())
    }

    /// Logs what was `wanted` if `convert` refuses the value.
    pub(crate) fn take_as<T>(
        &mut self,
        key: &str,
        wanted: &str,
        convert: impl FnOnce(Value) -> Option<T>,
    ) -> Option<T> {
        let value = self.take(key)?;
        let kind = if value == "" {
            "empty"
        } else {
            json::kind(&value)
        };
        let converted = convert(value);
        if converted.is_none() {
            self.error(format!("`{key}` must be {wanted}, not {kind}"));
        }
        converted
    }

    /// Text that is not empty. A number serves as a name too, spelled as written.
    pub(crate) fn name(&mut self, key: &str) -> Option<String> {
        self.take_as(key, "text", |value| match value {
            Value::String(text) if !text.is_empty() => Some(text),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        })
    }

    pub(crate) fn list(&mut self, key: &str) -> Option<Vec<Value>> {
        self.take_as(key, "a list", |value| match value {
            Value::Array(items) => Some(items),
            _ => None,
        })
    }

    /// Empty if it is absent.
    pub(crate) fn object(&mut self, key: &str) -> Map<String, Value> {
        let fields = self.take_as(key, "an object", |value| match value {
            Value::Object(fields) => Some(fields),
            _ => None,
        });
        fields.unwrap_or_default()
    }
}

/// Text as it is, and a number or a boolean as JSON writes it.
pub(crate) fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
