//! Under `unlabelled = "wrong"`: finds the keys that an output has and its label omits.

use std::collections::HashSet;

use repeval_core::{Cause, Finding, Label, json};
use serde_json::{Map, Value};

use super::Compared;
use super::place::Place;

impl<'a> Place<'a> {
    pub(super) fn find_unlabelled(
        &self,
        labels: &[(&str, Label<'_>)],
        fields: &'a Map<String, Value>,
        compared: &mut Compared<'a>,
    ) {
        let labelled: HashSet<_> = labels.iter().map(|(key, _)| *key).collect();
        for (key, value) in fields {
            if !labelled.contains(key.as_str()) && !is_blank(value) {
                self.property(key).refuse(value, compared);
            }
        }
    }

    fn refuse(&self, value: &'a Value, compared: &mut Compared<'a>) {
        // The model did not write a default.
        if self.terms.defaulted.covers(&self.path) {
            return;
        }
        let marks_before = compared.marks.len();
        self.mark_invented(value, compared);
        if compared.marks.len() > marks_before {
            let message = format!("the label has nothing here, got {}", json::brief(value));
            let finding = Finding::new(Cause::WrongValue, &self.path, message);
            compared.findings.push(finding);
        }
    }
}

/// Null or empty, or an object that holds nothing else.
pub(super) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_blank),
        Value::Bool(_) | Value::Number(_) => false,
    }
}
