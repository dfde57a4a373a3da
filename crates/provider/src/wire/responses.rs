//! OpenAI's Responses API.

use repeval_core::{
    ANSWER_TOOL, Attachment, MediaType, Message, OutputMode, Part, Reply, Stop, Usage,
};
use serde_json::{Value, json};

use super::ending::{NoReply, check_parts, ended_by, settle_tool_calls};
use super::fields::{items, items_of_type, joined_text, text, tool_call};
use super::openai::{PDF_NAME, SCHEMA_NAME, UsageFields};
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

pub(super) fn decode(body: &Value) -> Result<Reply, NoReply> {
    let reason = text(&body["incomplete_details"]["reason"]).or_else(|| text(&body["status"]));
    let mut reply = ended_by(reason.as_deref())?;
    let output = &body["output"];
    if !output.is_array() && reply.is_whole() {
        return Err(NoReply::Absent);
    }
    reply.text = answers(output).map(answer_text).collect();
    reply.tool_calls = items_of_type(output, "function_call")
        .map(|call| tool_call(&call["call_id"], &call["name"], &call["arguments"]))
        .collect();
    let mut refusals = answers(output).flat_map(|content| items_of_type(content, "refusal"));
    if let Some(part) = refusals.next() {
        reply.stop = Stop::Refusal;
        reply.text = text(&part["refusal"]).unwrap_or_default();
    }
    check_parts(&reply, output, &["message", "reasoning"])?;
    for content in answers(output) {
        check_parts(&reply, content, &["output_text"])?;
    }
    Ok(settle_tool_calls(reply, output))
}

pub(super) fn usage(body: &Value) -> Option<Usage> {
    USAGE_FIELDS.read(&body["usage"])
}

/// The content of each of the output's messages. Commentary on the way is not the answer.
fn answers(output: &Value) -> impl Iterator<Item = &Value> {
    items_of_type(output, "message")
        .filter(|message| message["phase"] != "commentary")
        .map(|message| &message["content"])
}

fn answer_text(content: &Value) -> String {
    match content {
        Value::Array(_) | Value::Null => joined_text(items_of_type(content, "output_text")),
        output => repeval_core::json::plain(output),
    }
}
