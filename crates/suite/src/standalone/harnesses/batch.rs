//! The results of OpenAI's, Anthropic's and Gemini's batch APIs, and of those that copy them.

use std::collections::HashSet;
use std::ops::ControlFlow;

use repeval_core::text::count;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::log_json::{self, each_line};
use super::opening::Opening;
use crate::standalone::imports::harness::{BadLog, Harness, LogFile, LogNotes, Sink};
use crate::standalone::imports::{BadRecord, ImportRecord, RecordedOutput};

pub(super) const HARNESS: Harness = Harness {
    name: "a batch API",
    recognises,
    read,
};

/// A first line has all the paths of one of these.
const SIGNS: [&[&str]; 8] = [
    &["custom_id", "response.status_code"],
    &["custom_id", "response.body"],
    &["custom_id", "response", "error.code"],
    &["custom_id", "result.type"],
    &["key", "response.candidates"],
    &["key", "response.usageMetadata"],
    &["key", "response.promptFeedback"],
    &["key", "error.code", "error.message"],
];

/// Where a line names its model. One that failed does not.
const MODEL_POINTERS: [&str; 3] = [
    "/response/body/model",
    "/result/message/model",
    "/response/modelVersion",
];

/// A line of Gemini's, which wraps a whole response.
#[derive(Deserialize)]
struct Keyed {
    response: Option<Box<RawValue>>,
    error: Option<Value>,
}

fn recognises(_file_name: &str, head: &[u8]) -> bool {
    let opening = Opening::of(head);
    SIGNS.iter().any(|paths| opening.has(paths))
}

fn read(log: LogFile<'_>, sink: &mut Sink<'_>) -> Result<LogNotes, BadLog> {
    let mut models = HashSet::new();
    let mut without_model = 0_u64;
    each_line(log.path, &mut |entry| {
        match entry.map(|(_, line)| model_of(&line)) {
            Ok(Some(model)) => _ = models.insert(model),
            Ok(None) => without_model += 1,
            Err(_) => {}
        }
        ControlFlow::Continue(())
    })?;

    // Failed requests must count against the model that the others went to.
    let only_model = models.iter().next().filter(|_| models.len() == 1);
    each_line::<Box<RawValue>>(log.path, &mut |entry| {
        sink(entry.and_then(|(number, line)| record(number, line.get(), only_model)))
    })?;

    let mut notes = LogNotes::default();
    if only_model.is_none() && without_model > 0 {
        notes.remarks.push(format!(
            "The model of {} is not stated, as after an error, so it has the file's name. If \
             all went to one model, import them with --model.",
            count(without_model, "request")
        ));
    }
    Ok(notes)
}

fn record(number: u64, text: &str, only_model: Option<&String>) -> Result<ImportRecord, BadRecord> {
    let (_, line) = log_json::entry::<Value>(number, text, "this line")?;
    let (id, response) = match (line["custom_id"].as_str(), line["key"].as_str()) {
        (Some(id), _) => (id, text.to_owned()),
        (None, Some(id)) => {
            let (_, keyed) = log_json::entry::<Keyed>(number, text, "this line")?;
            let error = || json!({ "error": keyed.error }).to_string();
            (id, keyed.response.map_or_else(error, |it| it.to_string()))
        }
        (None, None) => {
            let reason = "the line has no `custom_id` or `key`, as a batch's results do".to_owned();
            return Err(BadRecord { number, reason });
        }
    };
    Ok(ImportRecord {
        number,
        id: Some(id.to_owned()),
        model: model_of(&line).or_else(|| only_model.cloned()),
        output: Some(RecordedOutput::Response(response)),
        ..ImportRecord::default()
    })
}

fn model_of(line: &Value) -> Option<String> {
    let mut stated = MODEL_POINTERS.iter();
    stated.find_map(|pointer| Some(line.pointer(pointer)?.as_str()?.to_owned()))
}
