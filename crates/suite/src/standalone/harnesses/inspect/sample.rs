//! One sample in one epoch → a record.

use std::collections::HashMap;

use indexmap::IndexMap;
use repeval_core::{Message, ToolCall, as_score, json};
use serde::Deserialize;
use serde_json::Value;

use super::Eval;
use crate::standalone::harnesses::parts;
use crate::standalone::imports::{ImportRecord, RecordedOutput, RecordedTask};

#[derive(Deserialize)]
pub(super) struct Sample {
    id: Value,
    epoch: u64,
    input: Value,
    #[serde(default)]
    target: Value,
    #[serde(default)]
    messages: Vec<Value>,
    #[serde(default)]
    output: Value,
    scores: Option<IndexMap<String, Score>>,
    #[serde(default)]
    metadata: Value,
    /// By model. A reply from Inspect's cache has none.
    #[serde(default)]
    model_usage: HashMap<String, Usage>,
    error: Option<SampleError>,
}

#[derive(Deserialize)]
struct Score {
    #[serde(default)]
    value: Value,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: u32,
    output_tokens: u32,
    total_tokens: u32,
    input_tokens_cache_read: Option<u32>,
    input_tokens_cache_write: Option<u32>,
    #[serde(default)]
    total_cost: Value,
}

#[derive(Deserialize)]
struct SampleError {
    message: String,
}

impl Sample {
    pub(super) fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    /// That says nothing of the model, so such a sample is no trial.
    pub(super) fn was_cancelled(&self) -> bool {
        let error = self.error.as_ref();
        error.is_some_and(|error| error.message.starts_with("CancelledError("))
    }

    /// A scorer that gives several values has a score `SCORER.KEY` for each.
    pub(super) fn scores(&self) -> impl Iterator<Item = (String, f64)> {
        let mut values = Vec::new();
        for (scorer, score) in self.scores.iter().flatten() {
            let Some(members) = score.value.as_object() else {
                values.push((scorer.clone(), &score.value));
                continue;
            };
            for (key, value) in members {
                values.push((format!("{scorer}.{key}"), value));
            }
        }
        let values = values.into_iter();
        values.filter_map(|(name, value)| Some((name, number(value)?)))
    }

    pub(super) fn into_record(self, number: u64, eval: &Eval) -> ImportRecord {
        let choice = &self.output["choices"][0];
        let reply = choice.get("message");
        let text = reply.map(|reply| parts::content_text(&reply["content"]));
        let calls = choice["message"]["tool_calls"].as_array();
        let stop_reason = choice["stop_reason"].as_str();
        let usage = self.model_usage.get(&eval.model);
        ImportRecord {
            number,
            id: Some(json::plain(&self.id)),
            family: Some(eval.task.clone()),
            model: Some(eval.model.clone()),
            repeat: Some(self.epoch.to_string()),
            output: self.completion().or(text).map(RecordedOutput::Text),
            tool_calls: calls.into_iter().flatten().filter_map(tool_call).collect(),
            messages: self.prompt(),
            scores: self.scores().collect(),
            finish_reason: stop_reason.filter(|it| *it != "unknown").map(str::to_owned),
            input_tokens: usage.map(|usage| usage.all_input_tokens().into()),
            output_tokens: usage.map(|usage| usage.output_tokens.into()),
            cost_usd: usage.and_then(|usage| parts::dollars(&usage.total_cost)),
            latency_ms: usage.and_then(|_| self.latency_ms()),
            task: RecordedTask {
                expect: parts::label(&self.target),
                tags: parts::tags(&self.metadata),
                // A list of messages has new ids in each run, and is in the prompt anyway.
                input: Some(self.input).filter(Value::is_string),
                ..RecordedTask::default()
            },
            error: self.error.map(|error| error.message),
            ..ImportRecord::default()
        }
    }

    /// The messages before the model's first.
    fn prompt(&self) -> Vec<Message> {
        let messages = self.messages.iter();
        let opening = messages.take_while(|message| !is_generated(message));
        opening.filter_map(parts::message).collect()
    }

    /// What the scorers saw. A solver may have set it to something other than the last message.
    fn completion(&self) -> Option<String> {
        let completion = self.output["completion"].as_str()?;
        (!completion.is_empty()).then(|| completion.to_owned())
    }

    /// The output has the time of the last call only.
    fn latency_ms(&self) -> Option<u64> {
        let calls = self.messages.iter().filter(|it| is_generated(it)).count();
        let seconds = self.output["time"].as_f64().filter(|_| calls == 1)?;
        parts::milliseconds(seconds * 1000.0)
    }
}

impl Usage {
    /// Older releases count cached tokens within the input for some providers, and newer ones never.
    fn all_input_tokens(&self) -> u32 {
        let cached = [self.input_tokens_cache_read, self.input_tokens_cache_write];
        let cached = cached.into_iter().flatten();
        let with_cached = cached.fold(self.input_tokens, u32::saturating_add);
        if with_cached <= self.total_tokens.saturating_sub(self.output_tokens) {
            return with_cached;
        }
        self.input_tokens
    }
}

fn is_generated(message: &Value) -> bool {
    message["source"] == "generate"
}

/// As Inspect's metrics read a value. One that they would warn of is no score.
fn number(value: &Value) -> Option<f64> {
    let Some(text) = value.as_str() else {
        return as_score(value);
    };
    match (text, text.to_lowercase().as_str()) {
        ("C", _) | (_, "yes" | "true") => Some(1.0),
        ("P", _) => Some(0.5),
        ("I" | "N", _) | (_, "no" | "false") => Some(0.0),
        _ => text
            .parse()
            .ok()
            .filter(|score| repeval_core::is_usable_score(*score)),
    }
}

fn tool_call(call: &Value) -> Option<ToolCall> {
    Some(ToolCall {
        id: call["id"].as_str().unwrap_or_default().to_owned(),
        name: call["function"].as_str()?.to_owned(),
        arguments: json::plain(&call["arguments"]),
    })
}
