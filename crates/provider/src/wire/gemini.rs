//! Gemini's `generateContent`.

use std::borrow::Cow;
use std::collections::HashSet;

use repeval_core::{ANSWER_TOOL, Message, OutputMode, Part, Reply, Role, Stop, ToolCall, Usage};
use serde_json::{Value, json};

use super::ending::{NoReply, check_fields, ended_by, settle_tool_calls};
use super::fields::{items, joined_text, text, tokens, tool_call};
use super::request::{Demand, Request};

/// The fields of the parts that hold text, or nothing but a signature.
const TEXT_PART_FIELDS: [&str; 3] = ["text", "thought", "thoughtSignature"];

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

pub(super) fn decode(body: &Value) -> Result<Reply, NoReply> {
    let Some(candidate) = whole_candidate(&body["candidates"]) else {
        return without_candidates(body);
    };
    let mut reply = ended_by(text(&candidate["finishReason"]).as_deref())?;
    let parts = parts_of(&candidate);
    reply.text = answer(parts);
    reply.tool_calls = tool_calls(parts);
    check_fields(&reply, parts, &TEXT_PART_FIELDS)?;
    Ok(settle_tool_calls(reply, parts))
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

/// The prompt was blocked, or the model spent its tokens on thinking and wrote nothing.
fn without_candidates(body: &Value) -> Result<Reply, NoReply> {
    if let Some(reason) = text(&body["promptFeedback"]["blockReason"]) {
        return Ok(Reply {
            stop: Stop::Filtered,
            raw_stop: Some(reason),
            ..Reply::default()
        });
    }
    if tokens(&body["usageMetadata"]["thoughtsTokenCount"]).unwrap_or(0) == 0 {
        return Err(NoReply::Absent);
    }
    Ok(Reply {
        stop: Stop::Other,
        ..Reply::default()
    })
}

/// One candidate is asked for. Of several, the turn is the first that has text, with each call of
/// the others that does not repeat an earlier one.
fn whole_candidate(candidates: &Value) -> Option<Cow<'_, Value>> {
    let candidates = candidates.as_array()?;
    if let [only] = candidates.as_slice() {
        return Some(Cow::Borrowed(only));
    }
    let has_text = |candidate: &&Value| !answer(parts_of(candidate)).trim().is_empty();
    let main = candidates.iter().find(has_text).or(candidates.first())?;
    let mut parts: Vec<&Value> = items(parts_of(main)).collect();
    let mut earlier: HashSet<_> = call_parts(parts_of(main)).map(what_is_called).collect();
    for candidate in candidates {
        let own = || call_parts(parts_of(candidate));
        parts.extend(own().filter(|part| !earlier.contains(&what_is_called(part))));
        earlier.extend(own().map(what_is_called));
    }
    let whole = json!({ "finishReason": main["finishReason"], "content": { "parts": parts } });
    Some(Cow::Owned(whole))
}

fn what_is_called(part: &Value) -> [&Value; 2] {
    ["name", "args"].map(|field| &part["functionCall"][field])
}

fn parts_of(candidate: &Value) -> &Value {
    &candidate["content"]["parts"]
}

fn answer(parts: &Value) -> String {
    joined_text(items(parts).filter(|part| part["thought"] != true))
}

fn call_parts(parts: &Value) -> impl Iterator<Item = &Value> {
    items(parts).filter(|part| part["functionCall"].is_object())
}

fn tool_calls(parts: &Value) -> Vec<ToolCall> {
    call_parts(parts)
        .map(|part| &part["functionCall"])
        .map(|call| tool_call(&call["id"], &call["name"], &call["args"]))
        .collect()
}
