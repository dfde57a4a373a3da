//! Anthropic's Messages API.

use repeval_core::{
    ANSWER_TOOL, Attachment, MediaType, Message, OutputMode, Part, Provider, Reply, Role, Stop,
    Usage,
};
use serde_json::{Value, json};

use super::ending::{NoReply, check_parts, ended_by, settle_tool_calls};
use super::fields::{items, items_of_type, joined_text, text, tokens, tool_call};
use super::request::{Demand, OfferedTool, Request};

pub(super) fn encode(request: &Request<'_>) -> Value {
    let mut body = json!({});
    // Vertex has the model in the address.
    if request.model.provider != Provider::Vertex {
        body["model"] = request.model.model.as_str().into();
    }
    if let Some(system) = request.system_text() {
        body["system"] = system.into();
    }
    body["messages"] = request.turns().map(encode_turn).collect();
    request.set_sampling(&mut body);
    if request.mode == OutputMode::JsonSchema {
        let mut format = json!({ "type": "json_schema" });
        format["schema"] = request.schema.clone();
        body["output_config"]["format"] = format;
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

fn tool_choice(request: &Request<'_>) -> Option<Value> {
    match request.demand() {
        Demand::Nothing => None,
        Demand::Answer => Some(json!({ "type": "tool", "name": ANSWER_TOOL })),
        Demand::AnyTool => Some(json!({ "type": "any" })),
    }
}

fn encode_tool(tool: &OfferedTool<'_>) -> Value {
    let mut declaration = tool.declare("input_schema");
    if tool.strict {
        declaration["strict"] = true.into();
    }
    declaration
}

fn encode_turn(message: &Message) -> Value {
    let role = match message.role {
        Role::Assistant => "assistant",
        _ => "user",
    };
    let content: Value = match message.parts.as_slice() {
        [Part::Text(text)] => text.as_str().into(),
        parts => encode_blocks(parts).into(),
    };
    json!({ "role": role, "content": content })
}

fn encode_blocks(parts: &[Part]) -> Vec<Value> {
    let mut blocks = Vec::new();
    for part in parts {
        match part {
            Part::Text(text) => blocks.push(json!({ "type": "text", "text": text })),
            Part::File(file) => blocks.push(encode_file(file)),
            Part::Echo(content) => blocks.extend(items(content).cloned()),
            Part::ToolResult {
                call_id,
                content,
                is_error,
                ..
            } => blocks.push(json!({
                "type": "tool_result",
                "tool_use_id": call_id,
                "content": content,
                "is_error": is_error,
            })),
        }
    }
    blocks
}

fn encode_file(file: &Attachment) -> Value {
    let kind = match file.media_type {
        MediaType::Pdf => "document",
        _ => "image",
    };
    json!({
        "type": kind,
        "source": { "type": "base64", "media_type": file.media_type, "data": file.mark() },
    })
}

pub(super) fn decode(body: &Value) -> Result<Reply, NoReply> {
    let mut reply = ended_by(text(&body["stop_reason"]).as_deref())?;
    let content = &body["content"];
    if !content.is_array() && reply.is_whole() {
        return Err(NoReply::Absent);
    }
    reply.text = joined_text(items_of_type(content, "text"));
    if reply.stop == Stop::Refusal && reply.text.is_empty() {
        reply.text = text(&body["stop_details"]["explanation"]).unwrap_or_default();
    }
    reply.tool_calls = items_of_type(content, "tool_use")
        .map(|block| tool_call(&block["id"], &block["name"], &block["input"]))
        .collect();
    check_parts(&reply, content, &["text", "thinking", "redacted_thinking"])?;
    Ok(settle_tool_calls(reply, content))
}

pub(super) fn usage(body: &Value) -> Option<Usage> {
    let usage = &body["usage"];
    let uncached_tokens = tokens(&usage["input_tokens"])?;
    let cache_read_tokens = tokens(&usage["cache_read_input_tokens"]).unwrap_or(0);
    let cache_write_tokens = tokens(&usage["cache_creation_input_tokens"]).unwrap_or(0);
    Some(Usage {
        input_tokens: uncached_tokens + cache_read_tokens + cache_write_tokens,
        output_tokens: tokens(&usage["output_tokens"])?,
        cache_read_tokens,
        cache_write_tokens,
        reasoning_tokens: tokens(&usage["output_tokens_details"]["thinking_tokens"]).unwrap_or(0),
    })
}
