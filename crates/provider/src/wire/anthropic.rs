//! Anthropic's Messages API.

use repeval_core::{
    ANSWER_TOOL, MediaType, Message, OutputMode, Part, Reply, Role, Stop, ToolCall, Usage,
};
use serde_json::{Value, json};

use super::reply::{arguments, items, settle_stop, text, tokens};
use super::request::{Demand, OfferedTool, Request};

pub(super) fn encode(request: &Request<'_>) -> Value {
    let mut body = json!({ "model": request.model.model });
    if let Some(system) = request.system_text() {
        body["system"] = system.into();
    }
    body["messages"] = request.turns().map(turn).collect();
    request.set_sampling(&mut body);
    if request.mode == OutputMode::JsonSchema {
        body["output_config"] = json!({ "format": { "type": "json_schema" } });
        body["output_config"]["format"]["schema"] = request.schema.clone();
    }
    let tools = request.offered_tools();
    if !tools.is_empty() {
        body["tools"] = tools.iter().map(tool).collect();
    }
    match request.demand() {
        Demand::Nothing => {}
        Demand::Answer => body["tool_choice"] = json!({ "type": "tool", "name": ANSWER_TOOL }),
        Demand::AnyTool => body["tool_choice"] = json!({ "type": "any" }),
    }
    body
}

fn tool(tool: &OfferedTool<'_>) -> Value {
    let mut declaration = tool.declare("input_schema");
    if tool.strict {
        declaration["strict"] = true.into();
    }
    declaration
}

fn turn(message: &Message) -> Value {
    let blocks = |part: &Part| match part {
        Part::Text(text) => vec![json!({ "type": "text", "text": text })],
        Part::File(file) => {
            let source =
                json!({ "type": "base64", "media_type": file.media_type, "data": file.mark() });
            vec![
                json!({ "type": if file.media_type == MediaType::Pdf { "document" } else { "image" }, "source": source }),
            ]
        }
        Part::Echo(content) => items(content).cloned().collect(),
        Part::ToolResult {
            call_id,
            content,
            is_error,
            ..
        } => {
            vec![
                json!({ "type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": is_error }),
            ]
        }
    };
    let content: Value = match message.parts.as_slice() {
        [Part::Text(text)] => text.as_str().into(),
        parts => parts.iter().flat_map(blocks).collect(),
    };
    json!({ "role": if message.role == Role::Assistant { "assistant" } else { "user" }, "content": content })
}

pub(super) fn decode(body: &Value) -> Option<Reply> {
    let content = body.get("content").filter(|content| content.is_array())?;
    let raw_stop = text(&body["stop_reason"]);
    let stop = match raw_stop.as_deref() {
        Some("end_turn" | "stop_sequence") | None => Stop::Done,
        Some("tool_use") => Stop::ToolCall,
        Some("max_tokens" | "model_context_window_exceeded") => Stop::Truncated,
        Some("refusal") => Stop::Refusal,
        Some(_) => Stop::Other,
    };
    let malformed = raw_stop.as_deref() == Some("schema_enforcement_failed");
    let blocks = |kind: &'static str| items(content).filter(move |block| block["type"] == kind);
    let mut answer: String = blocks("text")
        .filter_map(|block| text(&block["text"]))
        .collect();
    if stop == Stop::Refusal && answer.is_empty() {
        answer = text(&body["stop_details"]["explanation"]).unwrap_or_default();
    }
    let call = |block: &Value| ToolCall {
        id: text(&block["id"]).unwrap_or_default(),
        name: text(&block["name"]).unwrap_or_default(),
        arguments: arguments(&block["input"]),
    };
    // The API says to run no tool of a turn that it could not hold to its schema.
    let tool_calls = blocks("tool_use")
        .filter(|_| !malformed)
        .map(call)
        .collect();
    Some(settle_stop(
        Reply {
            text: answer,
            tool_calls,
            stop,
            raw_stop,
            malformed,
            ..Reply::default()
        },
        || content.clone(),
    ))
}

pub(super) fn usage(usage: &Value) -> Option<Usage> {
    let cache_read_tokens = tokens(&usage["cache_read_input_tokens"]).unwrap_or(0);
    let cache_write_tokens = tokens(&usage["cache_creation_input_tokens"]).unwrap_or(0);
    Some(Usage {
        input_tokens: tokens(&usage["input_tokens"])? + cache_read_tokens + cache_write_tokens,
        output_tokens: tokens(&usage["output_tokens"])?,
        cache_read_tokens,
        cache_write_tokens,
        reasoning_tokens: tokens(&usage["output_tokens_details"]["thinking_tokens"]).unwrap_or(0),
    })
}
