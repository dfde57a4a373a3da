//! Tells equal JSON values by a hash, where comparing each with each would take too long.

use std::collections::BTreeMap;

use bigdecimal::BigDecimal;
use repeval_core::json;
use serde_json::Value;

/// The same for two values exactly if [`json::equal`] holds of them.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Fingerprint {
    Number(BigDecimal),
    /// Any other scalar, as JSON.
    Scalar(String),
    List(Vec<Fingerprint>),
    Object(BTreeMap<String, Fingerprint>),
}

impl Fingerprint {
    pub(crate) fn of(value: &Value) -> Self {
        match value {
            Value::Array(items) => Self::List(items.iter().map(Self::of).collect()),
            Value::Object(fields) => {
                let entries = fields
                    .iter()
                    .map(|(key, field)| (key.clone(), Self::of(field)));
                Self::Object(entries.collect())
            }
            Value::Number(number) if let Some(exact) = json::decimal(number.as_str()) => {
                Self::Number(exact.normalized())
            }
            scalar => Self::Scalar(scalar.to_string()),
        }
    }
}
