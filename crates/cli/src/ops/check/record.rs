//! Reads a line that is a record: an output under one key, beside its id, input and labels.

use std::collections::HashMap;

use repeval_core::text::choose_from;
use repeval_core::{Ending, Label, Labels, Stop, json};
use repeval_scorer::Contract;
use serde_json::Value;
use serde_json::value::RawValue;

use super::line::Line;

/// Why a line is not a record.
#[derive(Debug, thiserror::Error)]
pub enum RecordError {
    #[error("the line is not a JSON object")]
    NotAnObject,
    #[error("the record has no `{field}`: {hint}")]
    NoField { field: String, hint: String },
    #[error("{0}")]
    BadLabel(repeval_core::LabelError),
}

/// The keys under which a record may say why its reply ended.
const STOP_KEYS: [&str; 3] = ["stop", "finish_reason", "stop_reason"];

/// The keys that are easily taken for `expect`.
const UNREAD_LABEL_KEYS: [&str; 3] = ["expect_calls", "expected", "expected_output"];

/// A record's fields. They stay unparsed, so that the output is judged as it was written.
struct Record<'a> {
    fields: HashMap<String, &'a RawValue>,
}

pub(super) fn read(text: &str, field: &str, contract: &Contract) -> Result<Line, RecordError> {
    let fields = serde_json::from_str(text).map_err(|_| RecordError::NotAnObject)?;
    let mut record = Record { fields };
    let output = record.take_output(field)?;
    let mut line = match serde_json::from_str::<String>(&json::mend_surrogates(output)) {
        Ok(text) => Line::of_text(text),
        Err(_) => Line::read(output, contract),
    };

    line.id = record.text("id").or(line.id);
    line.task.input = record.value("input").unwrap_or_default();
    line.task.labels = Labels {
        expect: record.value("expect"),
        decision: record.text("decision"),
        draft: None,
    };
    if let Some(expect) = &line.task.labels.expect {
        Label::parse(expect).map_err(RecordError::BadLabel)?;
    } else {
        let mut keys = UNREAD_LABEL_KEYS.into_iter();
        line.unread_labels = keys.find(|key| record.fields.contains_key(*key));
    }
    if let Some(stop) = record.early_stop()
        && let Ending::Reply(reply) = &mut line.ending
    {
        reply.stop = stop;
        line.stop = Some(stop);
    }
    Ok(line)
}

impl<'a> Record<'a> {
    /// Removes it, so that an output under a key such as `input` is not read as that too.
    fn take_output(&mut self, field: &str) -> Result<&'a str, RecordError> {
        if let Some(output) = self.fields.remove(field) {
            return Ok(output.get());
        }
        let mut keys: Vec<_> = self.fields.keys().map(String::as_str).collect();
        keys.sort_unstable();
        Err(RecordError::NoField {
            field: field.to_owned(),
            hint: choose_from(field, keys),
        })
    }

    /// A null counts as absent.
    fn value(&self, key: &str) -> Option<Value> {
        let raw = self.fields.get(key)?;
        let value = json::parse(raw.get()).ok()?.value;
        if value.is_null() {
            return None;
        }
        Some(value)
    }

    fn text(&self, key: &str) -> Option<String> {
        self.value(key).map(|value| json::plain(&value))
    }

    fn early_stop(&self) -> Option<Stop> {
        let reason = STOP_KEYS.into_iter().find_map(|key| self.text(key))?;
        Stop::early(&reason)
    }
}
