//! Chat Completions, as OpenAI and the many hosts that follow it speak it.

use repeval_core::{
    ANSWER_TOOL, MediaType, Message, OutputMode, Part, Reply, Stop, ToolCall, Usage,
};
use serde_json::{Value, json};

use super::reply::{arguments, items, openai_usage, settle_stop, text};
use super::request::{Demand, OfferedTool, PDF_NAME, Request, SCHEMA_NAME};

pub(super) fn encode(request: &Request<'_>) -> Value {
    let mut body = json!({ "model": request.model.model });
    body["messages"] = request
        .messages
        .iter()
        .flat_map(|message| messages(message))
        .collect();
    request.set_sampling(&mut body);
    match request.mode {
        OutputMode::JsonObject => body["response_format"] = json!({ "type": "json_object" }),
        OutputMode::JsonSchema => {
            body["response_format"] = json!({ "type": "json_schema", "json_schema": { "name": SCHEMA_NAME, "strict": true } });
            body["response_format"]["json_schema"]["schema"] = request.schema.clone();
        }
        _ => {}
    }
    let tools = request.offered_tools();
    if !tools.is_empty() {
        body["tools"] = tools.iter().map(tool).collect();
    }
    match request.demand() {
        Demand::Nothing => {}
        Demand::Answer => {
            body["tool_choice"] = json!({ "type": "function", "function": { "name": ANSWER_TOOL } })
        }
        Demand::AnyTool => body["tool_choice"] = "required".into(),
    }
    body
}

fn tool(tool: &OfferedTool<'_>) -> Value {
    let mut function = tool.declare("parameters");
    function["strict"] = tool.strict.into();
    json!({ "type": "function", "function": function })
}

fn messages(message: &Message) -> Vec<Value> {
    let has_files = message.files().next().is_some();
    let part = |part: &Part| match part {
        Part::Text(text) if has_files => json!({ "type": "text", "text": text }),
        Part::Text(text) => json!({ "role": message.role, "content": text }),
        Part::File(file) if file.media_type == MediaType::Pdf => {
            json!({ "type": "file", "file": { "filename": PDF_NAME, "file_data": file.data_url() } })
        }
        Part::File(file) => json!({ "type": "image_url", "image_url": { "url": file.data_url() } }),
        Part::Echo(turn) => turn.clone(),
        Part::ToolResult {
            call_id, content, ..
        } => {
            json!({ "role": "tool", "tool_call_id": call_id, "content": content })
        }
    };
    let parts: Vec<_> = message.parts.iter().map(part).collect();
    if has_files {
        vec![json!({ "role": message.role, "content": parts })]
    } else {
        parts
    }
}

pub(super) fn decode(body: &Value) -> Option<Reply> {
    let choice = &body["choices"][0];
    let raw_stop = text(&choice["finish_reason"]);
    let message = &choice["message"];
    let mut stop = match raw_stop.as_deref() {
        Some("length" | "model_length" | "max_tokens") => Stop::Truncated,
        Some("content_filter") => Stop::Filtered,
        Some("error") => return None,
        _ if !message.is_object() => return None,
        Some("stop" | "eos" | "end_turn") | None => Stop::Done,
        Some("tool_calls" | "function_call") => Stop::ToolCall,
        Some(_) => Stop::Other,
    };
    let parts =
        |kind: &'static str| items(&message["content"]).filter(move |part| part["type"] == kind);
    let mut answer = text(&message["content"]).unwrap_or_else(|| {
        parts("text")
            .filter_map(|part| text(&part["text"]))
            .collect()
    });
    if let Some(refusal) = text(&message["refusal"])
        .or_else(|| parts("refusal").find_map(|part| text(&part["refusal"])))
    {
        (stop, answer) = (Stop::Refusal, refusal);
    }
    let call = |id: &Value, function: &Value| {
        let name = text(&function["name"])?;
        Some(ToolCall {
            id: text(id).unwrap_or_default(),
            name,
            arguments: arguments(&function["arguments"]),
        })
    };
    let mut tool_calls: Vec<_> = items(&message["tool_calls"])
        .filter_map(|item| call(&item["id"], &item["function"]))
        .collect();
    if tool_calls.is_empty() {
        tool_calls.extend(call(&Value::Null, &message["function_call"]));
    }
    Some(settle_stop(
        Reply {
            text: answer,
            tool_calls,
            stop,
            raw_stop,
            ..Reply::default()
        },
        || message.clone(),
    ))
}

pub(super) fn usage(usage: &Value) -> Option<Usage> {
    openai_usage(usage, "prompt_tokens", "completion_tokens")
}
