//! OpenAI's Responses API.

use repeval_core::{
    ANSWER_TOOL, MediaType, Message, OutputMode, Part, Reply, Stop, ToolCall, Usage,
};
use serde_json::{Value, json};

use super::reply::{arguments, items, openai_usage, settle_stop, text};
use super::request::{Demand, OfferedTool, PDF_NAME, Request, SCHEMA_NAME};

pub(super) fn encode(request: &Request<'_>) -> Value {
    // The system prompt stays a message: JSON mode looks for the word "JSON" there, not in `instructions`.
    let mut body = json!({ "model": request.model.model });
    body["input"] = request
        .messages
        .iter()
        .flat_map(|message| input_items(message))
        .collect();
    request.set_sampling(&mut body);
    match request.mode {
        OutputMode::JsonObject => body["text"] = json!({ "format": { "type": "json_object" } }),
        OutputMode::JsonSchema => {
            body["text"] =
                json!({ "format": { "type": "json_schema", "name": SCHEMA_NAME, "strict": true } });
            body["text"]["format"]["schema"] = request.schema.clone();
        }
        _ => {}
    }
    let tools = request.offered_tools();
    if !tools.is_empty() {
        body["tools"] = tools.iter().map(tool).collect();
    }
    match request.demand() {
        Demand::Nothing => {}
        Demand::Answer => body["tool_choice"] = json!({ "type": "function", "name": ANSWER_TOOL }),
        Demand::AnyTool => body["tool_choice"] = "required".into(),
    }
    body
}

fn tool(tool: &OfferedTool<'_>) -> Value {
    let mut function = tool.declare("parameters");
    function["type"] = "function".into();
    function["strict"] = tool.strict.into();
    function
}

fn input_items(message: &Message) -> Vec<Value> {
    let has_files = message.files().next().is_some();
    let part = |part: &Part| match part {
        Part::Text(text) if has_files => vec![json!({ "type": "input_text", "text": text })],
        Part::File(file) if file.media_type == MediaType::Pdf => {
            vec![
                json!({ "type": "input_file", "filename": PDF_NAME, "file_data": file.data_url() }),
            ]
        }
        Part::File(file) => {
            vec![json!({ "type": "input_image", "image_url": file.data_url(), "detail": "auto" })]
        }
        Part::Text(text) => vec![json!({ "role": message.role, "content": text })],
        Part::Echo(output) => items(output).cloned().collect(),
        Part::ToolResult {
            call_id, content, ..
        } => {
            vec![json!({ "type": "function_call_output", "call_id": call_id, "output": content })]
        }
    };
    let parts: Vec<_> = message.parts.iter().flat_map(part).collect();
    if has_files {
        vec![json!({ "role": message.role, "content": parts })]
    } else {
        parts
    }
}

pub(super) fn decode(body: &Value) -> Option<Reply> {
    let output = body.get("output").filter(|output| output.is_array())?;
    let raw_stop = text(&body["incomplete_details"]["reason"]).or_else(|| text(&body["status"]));
    let mut stop = match raw_stop.as_deref() {
        Some("completed") | None => Stop::Done,
        Some("max_output_tokens" | "max_tokens") => Stop::Truncated,
        Some("content_filter") => Stop::Filtered,
        Some("failed" | "cancelled" | "queued" | "in_progress") => return None,
        Some(_) => Stop::Other,
    };
    let messages =
        || items(output).filter(|item| item["type"] == "message" && item["phase"] != "commentary");
    let parts = |kind: &'static str| {
        messages()
            .flat_map(|item| items(&item["content"]))
            .filter(move |part| part["type"] == kind)
    };
    let mut answer = parts("output_text")
        .filter_map(|part| text(&part["text"]))
        .collect();
    if let Some(refusal) = parts("refusal").next() {
        (stop, answer) = (Stop::Refusal, text(&refusal["refusal"]).unwrap_or_default());
    }
    let call = |item: &Value| ToolCall {
        id: text(&item["call_id"]).unwrap_or_default(),
        name: text(&item["name"]).unwrap_or_default(),
        arguments: arguments(&item["arguments"]),
    };
    let tool_calls = items(output)
        .filter(|item| item["type"] == "function_call")
        .map(call)
        .collect();
    Some(settle_stop(
        Reply {
            text: answer,
            tool_calls,
            stop,
            raw_stop,
            ..Reply::default()
        },
        || output.clone(),
    ))
}

pub(super) fn usage(usage: &Value) -> Option<Usage> {
    openai_usage(usage, "input_tokens", "output_tokens")
}
