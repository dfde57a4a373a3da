//! Finds labels that a reply could meet by leaving a key out, if only defaults were applied.

use indexmap::IndexMap;
use repeval_core::{Function, Label, json, pointer};
use repeval_scorer::Shape;
use serde_json::Value;

use super::labels::WantedCall;
use crate::problems::{Log, Place};

/// Whether any part of `schema` gives a `default`.
pub fn has_defaults(schema: &Value) -> bool {
    repeval_schema::subschemas(schema)
        .iter()
        .any(|part| part.schema.get("default").is_some())
}

#[derive(Default)]
pub(super) struct NeededDefaults {
    /// Each default in brief, by the name of its field.
    by_field: IndexMap<String, String>,
}

impl NeededDefaults {
    /// With `functions`, the label is a list of calls, and `schema` says nothing.
    pub(super) fn add(&mut self, label: &Label<'_>, schema: &Value, functions: &[Function]) {
        match label {
            Label::List(calls) if !functions.is_empty() => {
                for call in calls.iter().filter_map(WantedCall::of) {
                    self.add_call(&call, functions);
                }
            }
            _ => self.add_below(label, &Shape::of(schema), ""),
        }
    }

    pub(super) fn warn(&self, place: &Place, log: &Log) {
        for (field, default) in &self.by_field {
            let message = format!(
                "a label for {field} is the schema's default, {default}, yet a reply that leaves \
                 the key out counts as wrong; to read it as the default, give the verifier \
                 apply_defaults = true"
            );
            log.warn_of("labels that are defaults", field, place, message);
        }
    }

    fn add_call(&mut self, call: &WantedCall<'_>, functions: &[Function]) {
        let called = functions.iter().find(|each| each.spec.name == call.name);
        if let Some(function) = called
            && let Some(arguments) = call.arguments
        {
            let shape = Shape::of(&function.spec.parameters);
            self.add_below(arguments, &shape, "/*/arguments");
        }
    }

    /// `label` and `shape` are those at `path`.
    fn add_below(&mut self, label: &Label<'_>, shape: &Shape<'_>, path: &str) {
        match label {
            Label::Object(fields) => {
                for (key, field) in fields {
                    self.add_field(key, field, shape, path);
                }
            }
            Label::List(items) | Label::Contains(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.add_below(item, &shape.item(index), &pointer::child(path, "*"));
                }
            }
            Label::Any(options) => {
                for option in options {
                    self.add_below(option, shape, path);
                }
            }
            _ => {}
        }
    }

    fn add_field(&mut self, key: &str, label: &Label<'_>, parent: &Shape<'_>, path: &str) {
        let path = pointer::child(path, key);
        let shape = parent.property(key);
        self.add_below(label, &shape, &path);
        if let Some(default) = shape.keyword("default")
            && accepts(label, Some(default))
            && !accepts(label, None)
            && !is_required(key, parent)
        {
            self.by_field
                .entry(path)
                .or_insert_with(|| json::brief(default));
        }
    }
}

fn is_required(key: &str, parent: &Shape<'_>) -> bool {
    let required = parent.keyword("required").and_then(Value::as_array);
    required.is_some_and(|keys| keys.iter().any(|each| each == key))
}

/// Under exact comparison. `value` is `None` for an absent key.
fn accepts(label: &Label<'_>, value: Option<&Value>) -> bool {
    match (label, value) {
        (Label::Absent, None) => true,
        (Label::Scalar(wanted), Some(value)) => json::equal(wanted, value),
        (Label::Any(options), _) => options.iter().any(|option| accepts(option, value)),
        (Label::Object(labels), Some(Value::Object(fields))) => labels
            .iter()
            .all(|(key, label)| accepts(label, fields.get(*key))),
        (Label::List(labels), Some(Value::Array(items))) => {
            let mut pairs = labels.iter().zip(items);
            labels.len() == items.len() && pairs.all(|(label, item)| accepts(label, Some(item)))
        }
        (Label::Contains(labels), Some(Value::Array(items))) => labels
            .iter()
            .all(|label| items.iter().any(|item| accepts(label, Some(item)))),
        _ => false,
    }
}
