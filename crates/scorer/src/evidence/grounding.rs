//! Checks that a value stands in the input or in a tool's result.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use bigdecimal::BigDecimal;
use repeval_core::{Cause, FieldCheck, Finding, Ground, Role, Task, ToolRecord, json, pointer};
use serde_json::Value;

use super::checked_values;
use crate::text::{numbers, words};
use crate::{Case, Contract, meaning};

/// A finding for each value that `check` covers and that is in none of its sources.
pub(crate) fn ungrounded(
    check: &FieldCheck,
    output: &Value,
    case: Case<'_>,
    tool_calls: &[ToolRecord],
) -> Vec<Finding> {
    if check.grounded.is_empty() {
        return Vec::new();
    }
    let sources = Sources::new(&check.grounded, case.task, tool_calls);
    let mut findings = Vec::new();
    for (path, value) in checked_values(check, output) {
        let is_grounded = sources.hold(value)
            || spelled_number(value, &path, case.contract)
                .is_some_and(|number| sources.numbers().contains(&number));
        if !is_grounded {
            let message = format!("{} is not in {}", json::brief(value), sources.describe());
            findings.push(Finding::new(Cause::Ungrounded, path, message));
        }
    }
    findings
}

/// The number that a text is, where the schema lets one be sent as text.
fn spelled_number(value: &Value, path: &str, contract: &Contract) -> Option<BigDecimal> {
    let number = meaning::number(value.as_str()?)?;
    let shape = pointer::keys(path).fold(contract.shape(), |shape, key| shape.step(&key));
    meaning::spells_numbers(&shape).then_some(number)
}

/// Where values may come from. A source can be long, so each form of it is made only on demand.
struct Sources<'a> {
    grounds: &'a [Ground],
    task: &'a Task,
    tool_calls: &'a [ToolRecord],
    texts: OnceCell<Vec<String>>,
    normalized: OnceCell<Vec<String>>,
    numbers: OnceCell<BTreeSet<BigDecimal>>,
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
            Value::String(text) => self.hold_words(text) && self.hold_whole_numbers(text),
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
            return self.hold_verbatim(text);
        }
        let mut sources = self.normalized().iter();
        if sources.any(|source| words::contains_words(source, &needle)) {
            return true;
        }
        // A quotation such as `(3)` may look negative only once it is cut out of its sentence.
        needle != words::normalize_as_prose(text) && self.hold_verbatim(text)
    }

    fn hold_verbatim(&self, text: &str) -> bool {
        let mut sources = self.texts().iter();
        sources.any(|source| source.contains(text.trim()))
    }

    /// Normalizing splits 1,234 into two words, which would ground the text `234 kg`.
    fn hold_whole_numbers(&self, text: &str) -> bool {
        let is_found = |magnitude: &BigDecimal| {
            self.numbers().contains(magnitude) || self.numbers().contains(&-magnitude)
        };
        let ends = numbers::at_ends(text.trim());
        ends.iter().all(|readings| readings.iter().any(is_found))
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
            // A source does not say whether its brackets are those of accounts.
            let readings =
                |text: &String| [words::normalize(text), words::normalize_as_prose(text)];
            let mut normalized: Vec<_> = self.texts().iter().flat_map(readings).collect();
            normalized.dedup();
            normalized
        })
    }

    fn numbers(&self) -> &BTreeSet<BigDecimal> {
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
