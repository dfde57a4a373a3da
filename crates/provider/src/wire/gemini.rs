//! Gemini's `generateContent`.

use repeval_core::{ANSWER_TOOL, Message, OutputMode, Part, Reply, Role, Stop, ToolCall, Usage};
use serde_json::{Value, json};

use super::reply::{arguments, items, settle_stop, text, tokens};
use super::request::{Demand, Request};

pub(super) fn encode(request: &Request<'_>) -> Value {
    let mut body = json!({});
    if let Some(system) = request.system_text() {
        body["systemInstruction"] = json!({ "parts": [{ "text": system }] });
    }
    body["contents"] = request.turns().map(turn).collect();
    let config = &mut body["generationConfig"];
    request.set_sampling(config);
    if matches!(
        request.mode,
        OutputMode::JsonObject | OutputMode::JsonSchema
    ) {
        config["responseMimeType"] = "application/json".into();
    }
    if request.mode == OutputMode::JsonSchema {
        config["responseJsonSchema"] = request.schema.clone();
    }
    let tools: Vec<_> = request
        .offered_tools()
        .iter()
        .map(|tool| tool.declare("parametersJsonSchema"))
        .collect();
    if !tools.is_empty() {
        body["tools"] = json!([{ "functionDeclarations": tools }]);
    }
    let calling = match request.demand() {
        Demand::Nothing if request.mode == OutputMode::StrictTool => json!({ "mode": "VALIDATED" }),
        Demand::Nothing => return body,
        Demand::Answer => json!({ "mode": "ANY", "allowedFunctionNames": [ANSWER_TOOL] }),
        Demand::AnyTool => json!({ "mode": "ANY" }),
    };
    body["toolConfig"] = json!({ "functionCallingConfig": calling });
    body
}

fn turn(message: &Message) -> Value {
    let parts = |part: &Part| match part {
        Part::Text(text) => vec![json!({ "text": text })],
        Part::File(file) => {
            vec![json!({ "inlineData": { "mimeType": file.media_type, "data": file.mark() } })]
        }
        Part::Echo(parts) => items(parts).cloned().collect(),
        Part::ToolResult {
            call_id,
            name,
            content,
            is_error,
        } => {
            let mut result = json!({ "name": name, "response": { if *is_error { "error" } else { "output" }: content } });
            if !call_id.is_empty() {
                result["id"] = call_id.as_str().into();
            }
            vec![json!({ "functionResponse": result })]
        }
    };
    let parts: Value = message.parts.iter().flat_map(parts).collect();
    json!({ "role": if message.role == Role::Assistant { "model" } else { "user" }, "parts": parts })
}

pub(super) fn decode(body: &Value) -> Option<Reply> {
    let Some(candidate) = body["candidates"].get(0) else {
        let block = text(&body["promptFeedback"]["blockReason"])?;
        return Some(Reply {
            stop: Stop::Filtered,
            raw_stop: Some(block),
            ..Reply::default()
        });
    };
    let raw_stop = text(&candidate["finishReason"]);
    let stop = match raw_stop.as_deref() {
        Some("STOP") | None => Stop::Done,
        Some("MAX_TOKENS" | "CONTINUATION") => Stop::Truncated,
        Some(
            "SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "LANGUAGE"
            | "ESCALATION" | "MODEL_ARMOR",
        ) => Stop::Filtered,
        Some(_) => Stop::Other,
    };
    let malformed = matches!(
        raw_stop.as_deref(),
        Some("MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE")
    );
    let parts = &candidate["content"]["parts"];
    let answer = items(parts)
        .filter(|part| part["thought"] != true)
        .filter_map(|part| text(&part["text"]))
        .collect();
    let call = |call: &Value| ToolCall {
        id: text(&call["id"]).unwrap_or_default(),
        name: text(&call["name"]).unwrap_or_default(),
        arguments: arguments(&call["args"]),
    };
    let tool_calls = items(parts)
        .map(|part| &part["functionCall"])
        .filter(|call| call.is_object())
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
        || parts.clone(),
    ))
}

pub(super) fn usage(usage: &Value) -> Option<Usage> {
    let count = |name: &str| tokens(&usage[name]).unwrap_or(0);
    Some(Usage {
        input_tokens: tokens(&usage["promptTokenCount"])? + count("toolUsePromptTokenCount"),
        output_tokens: count("candidatesTokenCount") + count("thoughtsTokenCount"),
        cache_read_tokens: count("cachedContentTokenCount"),
        cache_write_tokens: 0,
        reasoning_tokens: count("thoughtsTokenCount"),
    })
}
