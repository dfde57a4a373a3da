//! Chat Completions, as OpenAI and the many hosts that follow it speak it.

use std::borrow::Cow;
use std::collections::HashSet;

use repeval_core::{
    ANSWER_TOOL, Attachment, MediaType, Message, OutputMode, Part, Reply, Stop, ToolCall, Usage,
};
use serde_json::{Value, json};

use super::ending::{NoReply, check_parts, ended_by, is_failure_of_model, settle_tool_calls};
use super::fields::{items, items_of_type, joined_text, text, tool_call};
use super::openai::{PDF_NAME, SCHEMA_NAME, UsageFields};
use super::request::{Demand, OfferedTool, Request};

const USAGE_FIELDS: UsageFields = UsageFields {
    input: "prompt_tokens",
    input_details: "prompt_tokens_details",
    output: "completion_tokens",
    output_details: "completion_tokens_details",
};

const TEXT_PARTS: [&str; 2] = ["text", "output_text"];
const KNOWN_PARTS: [&str; 5] = ["text", "output_text", "refusal", "thinking", "reasoning"];

pub(super) fn encode(request: &Request<'_>) -> Value {
    let mut body = json!({ "model": request.model.model });
    let messages = request.messages.iter().copied();
    body["messages"] = messages.flat_map(encode_message).collect();
    request.set_sampling(&mut body);
    if let Some(format) = response_format(request) {
        body["response_format"] = format;
    }
    let tools = request.offered_tools();
    if !tools.is_empty() {
        body["tools"] = tools.iter().map(encode_tool).collect();
    }
    if let Some(choice) = tool_choice(request) {
        body["tool_choice"] = choice;
    }
    if request.sampling.stream && request.model.dialect().has_stream_options {
        body["stream_options"] = json!({ "include_usage": true });
    }
    body
}

fn response_format(request: &Request<'_>) -> Option<Value> {
    match request.mode {
        OutputMode::JsonObject => Some(json!({ "type": "json_object" })),
        OutputMode::JsonSchema => {
            let mut format = json!({
                "type": "json_schema",
                "json_schema": { "name": SCHEMA_NAME, "strict": true },
            });
            format["json_schema"]["schema"] = request.schema.clone();
            Some(format)
        }
        _ => None,
    }
}

fn tool_choice(request: &Request<'_>) -> Option<Value> {
    match request.demand() {
        Demand::Nothing => None,
        Demand::Answer => Some(json!({ "type": "function", "function": { "name": ANSWER_TOOL } })),
        Demand::AnyTool => Some("required".into()),
    }
}

fn encode_tool(tool: &OfferedTool<'_>) -> Value {
    let mut function = tool.declare("parameters");
    function["strict"] = tool.strict.into();
    json!({ "type": "function", "function": function })
}

/// A message with files is one message of several parts. Otherwise each part is a message.
pub(super) fn encode_message(message: &Message) -> Vec<Value> {
    let has_files = message.files().next().is_some();
    let mut parts = Vec::new();
    for part in &message.parts {
        parts.push(match part {
            Part::Text(text) if has_files => json!({ "type": "text", "text": text }),
            Part::Text(text) => json!({ "role": message.role, "content": text }),
            Part::File(file) => encode_file(file),
            Part::Echo(turn) => turn.clone(),
            Part::ToolResult {
                call_id, content, ..
            } => json!({ "role": "tool", "tool_call_id": call_id, "content": content }),
        });
    }
    if has_files {
        return vec![json!({ "role": message.role, "content": parts })];
    }
    parts
}

fn encode_file(file: &Attachment) -> Value {
    let url = file.data_url();
    match file.media_type {
        MediaType::Pdf => json!({
            "type": "file",
            "file": { "filename": PDF_NAME, "file_data": url },
        }),
        _ => json!({ "type": "image_url", "image_url": { "url": url } }),
    }
}

pub(super) fn decode(body: &Value) -> Result<Reply, NoReply> {
    let choice = whole_choice(&body["choices"]).ok_or(NoReply::Absent)?;
    let message = &choice["message"];
    let finish_reason = choice["finish_reason"].as_str();
    let reason = native_failure(&choice).or(finish_reason);
    let mut reply = ended_by(reason.filter(|reason| !reason.is_empty()))?;
    // A model that wrote nothing may have no message. Otherwise its output is somewhere else.
    let is_elsewhere =
        !message.is_null() || !choice["text"].is_null() || !choice["delta"].is_null();
    if !message.is_object() && reply.is_whole() && (is_elsewhere || reply.raw_stop.is_none()) {
        return Err(NoReply::Absent);
    }
    reply.text = answer(&message["content"]);
    reply.tool_calls = tool_calls(message)?;
    if let Some(refusal) = refusal(message) {
        reply.stop = Stop::Refusal;
        reply.text = refusal;
    }
    check_parts(&reply, &message["content"], &KNOWN_PARTS)?;
    Ok(settle_tool_calls(reply, message))
}

pub(super) fn usage(body: &Value) -> Option<Usage> {
    USAGE_FIELDS.read(&body["usage"])
}

/// The upstream's own reason, where it names a failure of the model. A gateway may call the same
/// event `error` or `stop`.
pub(super) fn native_failure(choice: &Value) -> Option<&str> {
    let reason = choice["native_finish_reason"].as_str();
    reason.filter(|reason| is_failure_of_model(reason))
}

/// One choice is asked for, but some gateways spread a turn over several. It has the first text,
/// and each call that does not repeat one of an earlier choice.
fn whole_choice(choices: &Value) -> Option<Cow<'_, Value>> {
    let choices = choices.as_array()?;
    if let [only] = choices.as_slice() {
        return Some(Cow::Borrowed(only));
    }
    let has_text = |choice: &&Value| !answer(&choice["message"]["content"]).trim().is_empty();
    let has_calls = |choice: &&Value| choice["message"]["tool_calls"].get(0).is_some();
    let with_text = choices.iter().find(has_text);
    let Some(with_calls) = choices.iter().rfind(has_calls) else {
        return with_text.or(choices.first()).map(Cow::Borrowed);
    };
    let mut whole = with_calls.clone();
    whole["message"]["tool_calls"] = calls_of_all(choices).into();
    if let Some(choice) = with_text {
        whole["message"]["content"] = choice["message"]["content"].clone();
    }
    Some(Cow::Owned(whole))
}

fn calls_of_all(choices: &[Value]) -> Vec<Value> {
    let mut calls = Vec::new();
    let mut earlier = HashSet::new();
    for choice in choices {
        let own = || items(&choice["message"]["tool_calls"]);
        let is_new = |call: &&Value| !earlier.contains(function_of(call));
        calls.extend(own().filter(is_new).cloned());
        earlier.extend(own().map(function_of));
    }
    calls
}

/// The content is a string or a list of typed parts, unless the host has parsed the output.
fn answer(content: &Value) -> String {
    let is_text = |part: &&Value| TEXT_PARTS.iter().any(|kind| part["type"] == *kind);
    match content {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) if parts.iter().all(|part| part["type"].is_string()) => {
            joined_text(parts.iter().filter(is_text))
        }
        output => output.to_string(),
    }
}

fn refusal(message: &Value) -> Option<String> {
    if let Some(refusal) = text(&message["refusal"]) {
        return Some(refusal);
    }
    items_of_type(&message["content"], "refusal").find_map(|part| text(&part["refusal"]))
}

fn tool_calls(message: &Value) -> Result<Vec<ToolCall>, NoReply> {
    if has_call_of_unknown_form(message) {
        return Err(NoReply::Unusable("a tool call of an unknown form".into()));
    }
    let mut calls: Vec<_> = items(&message["tool_calls"])
        .filter_map(|call| made_call(&call["id"], function_of(call)))
        .collect();
    // The older form has a single call, without an id.
    if calls.is_empty() {
        calls.extend(made_call(&Value::Null, &message["function_call"]));
    }
    Ok(calls)
}

fn has_call_of_unknown_form(message: &Value) -> bool {
    let calls = &message["tool_calls"];
    let is_no_list =
        text(calls).is_some() || calls.as_object().is_some_and(|call| !call.is_empty());
    let is_custom = |call: &Value| call["custom"].is_object() || text(call).is_some();
    let mut in_content = items_of_type(&message["content"], "tool_use");
    is_no_list || items(calls).any(is_custom) || in_content.next().is_some()
}

/// Some hosts put the name and the arguments on the call itself.
fn function_of(call: &Value) -> &Value {
    call.get("function").unwrap_or(call)
}

/// Some hosts pad a reply with a call whose every field is empty, which is none.
fn made_call(id: &Value, function: &Value) -> Option<ToolCall> {
    let call = tool_call(id, &function["name"], &function["arguments"]);
    let is_padding = call.id.is_empty() && call.name.is_empty() && call.arguments_or_none() == "{}";
    (!is_padding).then_some(call)
}
