//! Takes the keys out of one record, and logs each that is missing or of the wrong kind.

use repeval_core::json::{self};
use repeval_core::text::choose_from;
use serde_json::{Map, Value};

use crate::problem::{Log, Place};

/// One object, whose keys are taken out as they are read.
pub(crate) struct Record<'a> {
    pub(crate) place: Place,
    fields: Map<String, Value>,
    log: &'a Log,
}

impl<'a> Record<'a> {
    pub(crate) fn new(
        value: Value,
        place: Place,
        thing: &str,
        keys: &[&str],
        log: &'a Log,
    ) -> Option<Self> {
        let Value::Object(fields) = value else {
            log.error(
                &place,
                format!("{thing} must be a JSON object, not {}", json::kind(&value)),
            );
            return None;
        };
        for unknown in fields
            .keys()
            .filter(|key| !keys.is_empty() && !keys.contains(&key.as_str()))
        {
            log.error(
                &place,
                format!(
                    "`{unknown}` is not a key of {thing}: {}",
                    choose_from(unknown, keys.iter().copied())
                ),
            );
        }
        Some(Self { place, fields, log })
    }

    pub(crate) fn error(&self, message: impl Into<String>) {
        self.log.error(&self.place, message);
    }

    pub(crate) fn check<T>(&self, result: Result<T, String>) -> Option<T> {
        self.log.check(&self.place, result)
    }

    /// An object inside this one.
    pub(crate) fn nested(&self, value: Value, thing: &str, keys: &[&str]) -> Option<Self> {
        Self::new(value, self.place.clone(), thing, keys, self.log)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.fields.contains_key(key)
    }

    /// Null counts as absent.
    pub(crate) fn take(&mut self, key: &str) -> Option<Value> {
        self.fields
            .swap_remove(key)
            .filter(|value| !value.is_null())
    }

    /// Logs a mistake if `key` is absent or null.
    pub(crate) fn require(&mut self, key: &str) -> &mut Self {
        if self.fields.get(key).is_none_or(Value::is_null) {
            self.error(format!("`{key}` is missing"));
        }
        self
    }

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
        self.check(convert(value).ok_or_else(|| format!("`{key}` must be {wanted}, not {kind}")))
    }

    /// A number serves as a name too, spelled as written.
    pub(crate) fn name(&mut self, key: &str) -> Option<String> {
        self.take_as(key, "text", |value| {
            scalar_text(&value).filter(|text| !text.is_empty() && !value.is_boolean())
        })
    }

    pub(crate) fn list(&mut self, key: &str) -> Option<Vec<Value>> {
        self.take_as(key, "a list", |value| {
            if let Value::Array(items) = value {
                Some(items)
            } else {
                None
            }
        })
    }

    pub(crate) fn object(&mut self, key: &str) -> Map<String, Value> {
        let fields = |value| {
            if let Value::Object(fields) = value {
                Some(fields)
            } else {
                None
            }
        };
        self.take_as(key, "an object", fields).unwrap_or_default()
    }
}

pub(crate) fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
