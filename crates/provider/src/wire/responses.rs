//! OpenAI's Responses API.

use repeval_core::{
    ANSWER_TOOL, Attachment, MediaType, Message, OutputMode, Part, Reply, Stop, Usage,
};
use serde_json::{Value, json};

use super::fields::{items, items_of_type, joined_text, text, tool_call};
use super::openai::{PDF_NAME, SCHEMA_NAME, UsageFields};
use super::reply::settle_tool_calls;
use super::request::{Demand, OfferedTool, Request};

const USAGE_FIELDS: UsageFields = UsageFields {
    input: "input_tokens",
    input_details: "input_tokens_details",
    output: "output_tokens",
    output_details: "output_tokens_details",
};

pub(super) fn encode(request: &Request<'_>) -> Value {
    let mut body = json!({ "model": request.model.model });
    // The system prompt stays a message: JSON mode looks for the word "JSON" there, not in
    // `instructions`.
    let messages = request.messages.iter().copied();
    body["input"] = messages.flat_map(encode_message).collect();
    request.set_sampling(&mut body);
    if let Some(format) = text_format(request) {
        body["text"]["format"] = format;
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

fn text_format(request: &Request<'_>) -> Option<Value> {
    match request.mode {
        OutputMode::JsonObject => Some(json!({ "type": "json_object" })),
        OutputMode::JsonSchema => {
            let mut format = json!({ "type": "json_schema", "name": SCHEMA_NAME, "strict": true });
            format["schema"] = request.schema.clone();
            Some(format)
        }
        _ => None,
    }
}

fn tool_choice(request: &Request<'_>) -> Option<Value> {
    match request.demand() {
        Demand::Nothing => None,
        Demand::Answer => Some(json!({ "type": "function", "name": ANSWER_TOOL })),
        Demand::AnyTool => Some("required".into()),
    }
}

fn encode_tool(tool: &OfferedTool<'_>) -> Value {
    let mut function = tool.declare("parameters");
    function["type"] = "function".into();
    function["strict"] = tool.strict.into();
    function
}

/// A message with files is one item of several parts. Otherwise each part is an item.
fn encode_message(message: &Message) -> Vec<Value> {
    let has_files = message.files().next().is_some();
    let mut parts = Vec::new();
    for part in &message.parts {
        match part {
            Part::Text(text) if has_files => {
                parts.push(json!({ "type": "input_text", "text": text }));
            }
            Part::Text(text) => parts.push(json!({ "role": message.role, "content": text })),
            Part::File(file) => parts.push(encode_file(file)),
            Part::Echo(output) => parts.extend(items(output).cloned()),
            Part::ToolResult {
                call_id, content, ..
            } => parts.push(json!({
                "type": "function_call_output",
                "call_id": call_id,
                "output": content,
            })),
        }
    }
    if has_files {
        return vec![json!({ "role": message.role, "content": parts })];
    }
    parts
}

fn encode_file(file: &Attachment) -> Value {
    let url = file.data_url();
    match file.media_type {
        MediaType::Pdf => json!({ "type": "input_file", "filename": PDF_NAME, "file_data": url }),
        _ => json!({ "type": "input_image", "image_url": url, "detail": "auto" }),
    }
}

/// `None` if the body holds no reply.
pub(super) fn decode(body: &Value) -> Option<Reply> {
    let output = &body["output"];
    if !output.is_array() {
        return None;
    }
    let raw_stop = text(&body["incomplete_details"]["reason"]).or_else(|| text(&body["status"]));
    let stop = decode_stop(raw_stop.as_deref())?;
    let tool_calls = items_of_type(output, "function_call")
        .map(|call| tool_call(&call["call_id"], &call["name"], &call["arguments"]))
        .collect();
    let mut reply = Reply {
        text: joined_text(answer_parts(output, "output_text")),
        tool_calls,
        stop,
        raw_stop,
        ..Reply::default()
    };
    if let Some(part) = answer_parts(output, "refusal").next() {
        reply.stop = Stop::Refusal;
        reply.text = text(&part["refusal"]).unwrap_or_default();
    }
    Some(settle_tool_calls(reply, output))
}

pub(super) fn usage(body: &Value) -> Option<Usage> {
    USAGE_FIELDS.read(&body["usage"])
}

/// `None` if the generation failed, or has not ended.
fn decode_stop(reason: Option<&str>) -> Option<Stop> {
    match reason {
        Some("completed") | None => Some(Stop::Done),
        Some("max_output_tokens" | "max_tokens") => Some(Stop::Truncated),
        Some("content_filter") => Some(Stop::Filtered),
        Some("failed" | "cancelled" | "queued" | "in_progress") => None,
        Some(_) => Some(Stop::Other),
    }
}

/// The parts of one type in the output's messages. Commentary on the way is not the answer.
fn answer_parts<'a>(output: &'a Value, kind: &str) -> impl Iterator<Item = &'a Value> {
    items_of_type(output, "message")
        .filter(|message| message["phase"] != "commentary")
        .flat_map(move |message| items_of_type(&message["content"], kind))
}
