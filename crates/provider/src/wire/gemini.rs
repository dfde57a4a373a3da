//! Gemini's `generateContent`.

use repeval_core::{ANSWER_TOOL, Message, OutputMode, Part, Reply, Role, Stop, ToolCall, Usage};
use serde_json::{Value, json};

use super::fields::{items, joined_text, text, tokens, tool_call};
use super::reply::settle_tool_calls;
use super::request::{Demand, Request};

pub(super) fn encode(request: &Request<'_>) -> Value {
    let mut body = json!({});
    if let Some(system) = request.system_text() {
        body["systemInstruction"] = json!({ "parts": [{ "text": system }] });
    }
    body["contents"] = request.turns().map(encode_turn).collect();
    body["generationConfig"] = generation_config(request);
    let declarations: Vec<_> = request
        .offered_tools()
        .iter()
        .map(|tool| tool.declare("parametersJsonSchema"))
        .collect();
    if !declarations.is_empty() {
        body["tools"] = json!([{ "functionDeclarations": declarations }]);
    }
    if let Some(config) = function_calling_config(request) {
        body["toolConfig"] = json!({ "functionCallingConfig": config });
    }
    body
}

fn generation_config(request: &Request<'_>) -> Value {
    let mut config = json!({});
    request.set_sampling(&mut config);
    if let OutputMode::JsonObject | OutputMode::JsonSchema = request.mode {
        config["responseMimeType"] = "application/json".into();
    }
    if request.mode == OutputMode::JsonSchema {
        config["responseJsonSchema"] = request.schema.clone();
    }
    config
}

fn function_calling_config(request: &Request<'_>) -> Option<Value> {
    if request.mode != OutputMode::StrictTool {
        return None;
    }
    Some(match request.demand() {
        // No call is forced, but one that is made is held to its schema.
        Demand::Nothing => json!({ "mode": "VALIDATED" }),
        Demand::Answer => json!({ "mode": "ANY", "allowedFunctionNames": [ANSWER_TOOL] }),
        Demand::AnyTool => json!({ "mode": "ANY" }),
    })
}

fn encode_turn(message: &Message) -> Value {
    let role = match message.role {
        Role::Assistant => "model",
        _ => "user",
    };
    json!({ "role": role, "parts": encode_parts(&message.parts) })
}

fn encode_parts(parts: &[Part]) -> Vec<Value> {
    let mut encoded = Vec::new();
    for part in parts {
        match part {
            Part::Text(text) => encoded.push(json!({ "text": text })),
            Part::File(file) => encoded.push(json!({
                "inlineData": { "mimeType": file.media_type, "data": file.mark() },
            })),
            Part::Echo(echoed) => encoded.extend(items(echoed).cloned()),
            Part::ToolResult {
                call_id,
                name,
                content,
                is_error,
            } => {
                let field = if *is_error { "error" } else { "output" };
                let mut result = json!({ "name": name, "response": { field: content } });
                if !call_id.is_empty() {
                    result["id"] = call_id.as_str().into();
                }
                encoded.push(json!({ "functionResponse": result }));
            }
        }
    }
    encoded
}

/// `None` if the body holds no reply.
pub(super) fn decode(body: &Value) -> Option<Reply> {
    let Some(candidate) = body["candidates"].get(0) else {
        return blocked_prompt(body);
    };
    let raw_stop = text(&candidate["finishReason"]);
    let malformed = matches!(
        raw_stop.as_deref(),
        Some("MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE")
    );
    let parts = &candidate["content"]["parts"];
    let answer_parts = items(parts).filter(|part| part["thought"] != true);
    let reply = Reply {
        text: joined_text(answer_parts),
        tool_calls: tool_calls(parts),
        stop: decode_stop(raw_stop.as_deref()),
        raw_stop,
        malformed,
        ..Reply::default()
    };
    Some(settle_tool_calls(reply, parts))
}

pub(super) fn usage(body: &Value) -> Option<Usage> {
    let usage = &body["usageMetadata"];
    let count = |field: &str| tokens(&usage[field]).unwrap_or(0);
    let prompt_tokens = tokens(&usage["promptTokenCount"])?;
    let reasoning_tokens = count("thoughtsTokenCount");
    Some(Usage {
        input_tokens: prompt_tokens + count("toolUsePromptTokenCount"),
        output_tokens: count("candidatesTokenCount") + reasoning_tokens,
        cache_read_tokens: count("cachedContentTokenCount"),
        cache_write_tokens: 0,
        reasoning_tokens,
    })
}

fn blocked_prompt(body: &Value) -> Option<Reply> {
    let reason = text(&body["promptFeedback"]["blockReason"])?;
    Some(Reply {
        stop: Stop::Filtered,
        raw_stop: Some(reason),
        ..Reply::default()
    })
}

fn decode_stop(finish_reason: Option<&str>) -> Stop {
    match finish_reason {
        Some("STOP") | None => Stop::Done,
        Some("MAX_TOKENS" | "CONTINUATION") => Stop::Truncated,
        Some(
            "SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "LANGUAGE"
            | "ESCALATION" | "MODEL_ARMOR",
        ) => Stop::Filtered,
        Some(_) => Stop::Other,
    }
}

fn tool_calls(parts: &Value) -> Vec<ToolCall> {
    items(parts)
        .map(|part| &part["functionCall"])
        .filter(|call| call.is_object())
        .map(|call| tool_call(&call["id"], &call["name"], &call["args"]))
        .collect()
}
