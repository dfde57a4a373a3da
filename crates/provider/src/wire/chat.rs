//! Chat Completions, as OpenAI and the many hosts that follow it speak it.

use repeval_core::{
    ANSWER_TOOL, Attachment, MediaType, Message, OutputMode, Part, Reply, Stop, ToolCall, Usage,
};
use serde_json::{Value, json};

use super::fields::{items, items_of_type, joined_text, text, tool_call};
use super::openai::{PDF_NAME, SCHEMA_NAME, UsageFields};
use super::reply::settle_tool_calls;
use super::request::{Demand, OfferedTool, Request};

const USAGE_FIELDS: UsageFields = UsageFields {
    input: "prompt_tokens",
    input_details: "prompt_tokens_details",
    output: "completion_tokens",
    output_details: "completion_tokens_details",
};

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
fn encode_message(message: &Message) -> Vec<Value> {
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

/// `None` if the body holds no reply.
pub(super) fn decode(body: &Value) -> Option<Reply> {
    let choice = &body["choices"][0];
    let message = &choice["message"];
    let raw_stop = text(&choice["finish_reason"]);
    let stop = decode_stop(raw_stop.as_deref())?;
    // Only a reply that was cut off or filtered may lack its message.
    if !message.is_object() && !matches!(stop, Stop::Truncated | Stop::Filtered) {
        return None;
    }
    let mut reply = Reply {
        text: answer(message),
        tool_calls: tool_calls(message),
        stop,
        raw_stop,
        ..Reply::default()
    };
    if let Some(refusal) = refusal(message) {
        reply.stop = Stop::Refusal;
        reply.text = refusal;
    }
    Some(settle_tool_calls(reply, message))
}

pub(super) fn usage(body: &Value) -> Option<Usage> {
    USAGE_FIELDS.read(&body["usage"])
}

/// `None` if the generation failed.
fn decode_stop(finish_reason: Option<&str>) -> Option<Stop> {
    match finish_reason {
        Some("stop" | "eos" | "end_turn") | None => Some(Stop::Done),
        Some("tool_calls" | "function_call") => Some(Stop::ToolCall),
        Some("length" | "model_length" | "max_tokens") => Some(Stop::Truncated),
        Some("content_filter") => Some(Stop::Filtered),
        Some("error") => None,
        Some(_) => Some(Stop::Other),
    }
}

/// The content is a string, or a list of parts.
fn answer(message: &Value) -> String {
    let content = &message["content"];
    text(content).unwrap_or_else(|| joined_text(items_of_type(content, "text")))
}

fn refusal(message: &Value) -> Option<String> {
    if let Some(refusal) = text(&message["refusal"]) {
        return Some(refusal);
    }
    items_of_type(&message["content"], "refusal").find_map(|part| text(&part["refusal"]))
}

fn tool_calls(message: &Value) -> Vec<ToolCall> {
    let mut calls: Vec<_> = items(&message["tool_calls"])
        .filter_map(|call| named_call(&call["id"], &call["function"]))
        .collect();
    // The older form has a single call, without an id.
    if calls.is_empty()
        && let Some(call) = named_call(&Value::Null, &message["function_call"])
    {
        calls.push(call);
    }
    calls
}

/// A call without a name is none.
fn named_call(id: &Value, function: &Value) -> Option<ToolCall> {
    if function["name"].as_str()?.is_empty() {
        return None;
    }
    Some(tool_call(id, &function["name"], &function["arguments"]))
}
