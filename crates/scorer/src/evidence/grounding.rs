//! Checks that a value stands in the input or in a tool's result.

use std::cell::OnceCell;

use bigdecimal::BigDecimal;
use repeval_core::{Cause, FieldCheck, Finding, Ground, Role, Task, ToolRecord, json, pointer};
use serde_json::Value;

use super::checked_values;
use crate::text::{numbers, words};

/// A finding for each value that `check` covers and that is in none of its sources.
pub(crate) fn ungrounded(
    check: &FieldCheck,
    output: &Value,
    task: &Task,
    tool_calls: &[ToolRecord],
) -> Vec<Finding> {
    if check.grounded.is_empty() {
        return Vec::new();
    }
    let sources = Sources::new(&check.grounded, task, tool_calls);
    let mut findings = Vec::new();
    for (path, value) in checked_values(check, output) {
        if !sources.hold(value) {
            let message = format!("{} is not in {}", json::brief(value), sources.describe());
            findings.push(Finding::new(Cause::Ungrounded, path, message));
        }
    }
    findings
}

/// Where values may come from. A source can be long, so each form of it is made only on demand.
struct Sources<'a> {
    grounds: &'a [Ground],
    task: &'a Task,
    tool_calls: &'a [ToolRecord],
    texts: OnceCell<Vec<String>>,
    normalized: OnceCell<Vec<String>>,
    numbers: OnceCell<Vec<BigDecimal>>,
}

impl<'a> Sources<'a> {
    fn new(grounds: &'a [Ground], task: &'a Task, tool_calls: &'a [ToolRecord]) -> Self {
        Self {
            grounds,
            task,
            tool_calls,
            texts: OnceCell::new(),
            normalized: OnceCell::new(),
            numbers: OnceCell::new(),
        }
    }

    fn hold(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.hold_words(text) && self.hold_if_number(text),
            Value::Number(number) => {
                let number = json::decimal(number.as_str());
                number.is_some_and(|number| self.numbers().contains(&number))
            }
            // No text spells out a null or a boolean.
            _ => true,
        }
    }

    fn hold_words(&self, text: &str) -> bool {
        let needle = words::normalize(text);
        // Normalizing leaves nothing of mere punctuation, so that is looked for as it is.
        if needle.is_empty() {
            return self
                .texts()
                .iter()
                .any(|source| source.contains(text.trim()));
        }
        self.normalized()
            .iter()
            .any(|source| words::contains_words(source, &needle))
    }

    /// Normalizing splits 1.7 into two words, which would ground the text `7`.
    fn hold_if_number(&self, text: &str) -> bool {
        let Some(number) = json::decimal(text.trim()) else {
            return true;
        };
        self.numbers()
            .iter()
            .any(|found| found.abs() == number.abs())
    }

    fn texts(&self) -> &[String] {
        self.texts.get_or_init(|| {
            let mut texts = Vec::new();
            for ground in self.grounds {
                match ground {
                    Ground::Input(place) => add_input_texts(self.task, place, &mut texts),
                    Ground::Tools => add_result_texts(self.tool_calls, &mut texts),
                }
            }
            texts
        })
    }

    fn normalized(&self) -> &[String] {
        self.normalized.get_or_init(|| {
            let texts = self.texts().iter();
            texts.map(|text| words::normalize(text)).collect()
        })
    }

    fn numbers(&self) -> &[BigDecimal] {
        self.numbers.get_or_init(|| {
            let texts = self.texts().iter();
            texts.flat_map(|text| numbers::find_all(text)).collect()
        })
    }

    fn describe(&self) -> String {
        let places: Vec<_> = self.grounds.iter().map(describe_ground).collect();
        places.join(" or ")
    }
}

fn add_input_texts(task: &Task, place: &str, texts: &mut Vec<String>) {
    if let Some(input) = task.input.pointer(place) {
        add_texts(input, texts);
    }
    // The whole input includes what the model was told in earlier turns.
    if place.is_empty() {
        for turn in &task.extras.history {
            if turn.role != Role::Assistant {
                texts.push(turn.joined_text());
            }
        }
    }
}

fn add_result_texts(tool_calls: &[ToolRecord], texts: &mut Vec<String>) {
    for record in tool_calls {
        // An error repeats the model's own arguments, which would let it ground anything.
        if record.is_error || record.delivery {
            continue;
        }
        match json::parse(&record.result) {
            Ok(result) => add_texts(&result.value, texts),
            Err(_) => texts.push(record.result.clone()),
        }
    }
}

/// Keys are left out: a field's name is not evidence.
fn add_texts(value: &Value, texts: &mut Vec<String>) {
    for (_, leaf) in pointer::leaves("", value) {
        match leaf {
            Value::String(text) => texts.push(text.clone()),
            Value::Number(number) => texts.push(number.to_string()),
            _ => {}
        }
    }
}

fn describe_ground(ground: &Ground) -> String {
    match ground {
        Ground::Input(place) if place.is_empty() => "the input".to_owned(),
        Ground::Input(place) => format!("input{}", place.replace('/', ".")),
        Ground::Tools => "a tool's result".to_owned(),
    }
}
