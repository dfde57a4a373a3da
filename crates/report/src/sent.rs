//! Reads from a stored request what the model was told, in whichever protocol it is written.

use serde_json::Value;

/// Where the protocols keep their turns.
const TURN_LISTS: [&str; 3] = ["messages", "input", "contents"];
/// Where they keep the cap on the output.
const CAPS: [&str; 5] = [
    "/max_tokens",
    "/max_completion_tokens",
    "/max_output_tokens",
    "/generationConfig/maxOutputTokens",
    "/inferenceConfig/maxTokens",
];
/// Where a part of a turn keeps a tool's result.
const TOOL_RESULTS: [&str; 4] = [
    "/content",
    "/functionResponse/response/output",
    "/functionResponse/response/error",
    "/toolResult/content/0/text",
];

pub(crate) struct SentRequest {
    body: Value,
}

/// A text that the model was told.
pub(crate) struct Told<'a> {
    pub(crate) text: &'a str,
    pub(crate) is_tool_result: bool,
}

impl SentRequest {
    /// A body that is no JSON says nothing.
    pub(crate) fn parse(body: &str) -> Self {
        Self {
            body: serde_json::from_str(body).unwrap_or_default(),
        }
    }

    /// In order, and without the model's own turns, schemas, tools' definitions or attachments.
    pub(crate) fn told(&self) -> Vec<Told<'_>> {
        let mut told = Vec::from_iter(Told::message(&self.body["system"]));
        told.extend(items(&self.body["system"]).filter_map(told_in_part));
        told.extend(told_in_turn(&self.body["systemInstruction"]));
        for turn in TURN_LISTS.iter().flat_map(|list| items(&self.body[list])) {
            told.extend(told_in_turn(turn));
        }
        told
    }

    /// A model's own `params` can add a second cap, under another of the names.
    pub(crate) fn caps(&self) -> impl Iterator<Item = u64> {
        CAPS.iter()
            .filter_map(|cap| self.body.pointer(cap)?.as_u64())
    }
}

impl<'a> Told<'a> {
    fn message(text: &'a Value) -> Option<Self> {
        Some(Self {
            text: text.as_str()?,
            is_tool_result: false,
        })
    }

    fn tool_result(text: &'a Value) -> Option<Self> {
        Some(Self {
            text: text.as_str()?,
            is_tool_result: true,
        })
    }
}

fn told_in_turn(turn: &Value) -> Vec<Told<'_>> {
    if turn["type"] == "function_call_output" {
        return Vec::from_iter(Told::tool_result(&turn["output"]));
    }
    if turn["role"] == "tool" {
        return Vec::from_iter(Told::tool_result(&turn["content"]));
    }
    let is_the_models =
        turn["role"] == "assistant" || turn["role"] == "model" || turn["type"] == "reasoning";
    if is_the_models {
        return Vec::new();
    }
    if let Some(message) = Told::message(&turn["content"]) {
        return vec![message];
    }
    let parts = items(&turn["content"]).chain(items(&turn["parts"]));
    parts.filter_map(told_in_part).collect()
}

fn told_in_part(part: &Value) -> Option<Told<'_>> {
    match TOOL_RESULTS.iter().find_map(|place| part.pointer(place)) {
        Some(result) => Told::tool_result(result),
        None => Told::message(&part["text"]),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
