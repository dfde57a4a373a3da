//! Recognizes a provider's response, or a line of its batch results, that was saved elsewhere.

use repeval_core::{Api, Reply, json};
use serde_json::Value;

use crate::wire::decode_value;
use crate::wire::fields::text;
use crate::{Fault, FaultKind};

/// A response that was saved without its HTTP status is read as if it had this one.
const ASSUMED_STATUS: u16 = 200;

/// All that an error's body has at its top level.
const ERROR_BODY_FIELDS: [&str; 4] = ["error", "type", "request_id", "user_id"];

pub struct Recorded {
    pub id: Option<String>,
    pub reply: Result<Reply, Fault>,
}

/// `None` when `line` is not of a provider's making. An output that merely has a `content` or
/// `choices` field is not.
pub fn recognize(line: &Value) -> Option<Recorded> {
    if let Some(custom_id) = text(&line["custom_id"]) {
        return Some(Recorded {
            id: Some(custom_id),
            reply: batch_result(line)?,
        });
    }
    let api = match api_of(line) {
        Some(api) => api,
        // Errors are read alike for every API.
        None if is_error_body(line) => Api::Chat,
        None => return None,
    };
    Some(Recorded {
        id: text(&line["id"]).or_else(|| text(&line["responseId"])),
        reply: decode_value(api, ASSUMED_STATUS, line),
    })
}

/// The same, for a line that is still text.
pub fn recognize_text(line: &str) -> Option<Recorded> {
    let parsed = json::parse(&json::mend_surrogates(line)).ok()?;
    recognize(&parsed.value)
}

/// The HTTP status in a line of OpenAI's batch results.
pub(crate) fn stated_status(line: &Value) -> Option<u16> {
    let status = line["response"]["status_code"].as_u64()?;
    status.try_into().ok()
}

fn batch_result(line: &Value) -> Option<Result<Reply, Fault>> {
    openai_batch_response(line)
        .or_else(|| anthropic_batch_result(&line["result"]))
        .or_else(|| openai_batch_error(line))
}

fn openai_batch_response(line: &Value) -> Option<Result<Reply, Fault>> {
    let body = line["response"].get("body")?;
    let api = api_of(body).unwrap_or(Api::Chat);
    let status = stated_status(line).unwrap_or(ASSUMED_STATUS);
    Some(decode_value(api, status, body))
}

/// A call that got no response, as when its batch expired.
fn openai_batch_error(line: &Value) -> Option<Result<Reply, Fault>> {
    if !line["error"].is_object() {
        return None;
    }
    Some(decode_value(Api::Chat, ASSUMED_STATUS, line))
}

fn anthropic_batch_result(result: &Value) -> Option<Result<Reply, Fault>> {
    let body = match result["type"].as_str()? {
        "succeeded" => &result["message"],
        // Its `error` is either a whole error body or only the error.
        "errored" if result["error"].get("error").is_some() => &result["error"],
        "errored" => result,
        state @ ("expired" | "canceled") => {
            let fault = Fault::new(FaultKind::Transient, format!("the batch item was {state}"));
            return Some(Err(fault.unbilled()));
        }
        _ => return None,
    };
    Some(decode_value(Api::Anthropic, ASSUMED_STATUS, body))
}

fn api_of(body: &Value) -> Option<Api> {
    if looks_like_chat(body) {
        Some(Api::Chat)
    } else if looks_like_responses(body) {
        Some(Api::Responses)
    } else if looks_like_anthropic(body) {
        Some(Api::Anthropic)
    } else if looks_like_gemini(body) {
        Some(Api::Gemini)
    } else if looks_like_converse(body) {
        Some(Api::Converse)
    } else {
        None
    }
}

fn looks_like_chat(body: &Value) -> bool {
    let message = &body["choices"][0]["message"];
    body["object"] == "chat.completion"
        || has_any(message, &["role", "content", "refusal", "tool_calls"])
        || body["choices"][0]["native_finish_reason"].is_string()
}

fn looks_like_responses(body: &Value) -> bool {
    let starts_with_item = matches!(
        body["output"][0]["type"].as_str(),
        Some("message" | "reasoning" | "function_call")
    );
    body["object"] == "response" || (body["status"].is_string() && starts_with_item)
}

fn looks_like_anthropic(body: &Value) -> bool {
    let has_stop_reason = body.get("stop_reason").is_some();
    let is_assistants_message = body["type"] == "message" && body["role"] == "assistant";
    body["content"].is_array() && (has_stop_reason || is_assistants_message)
}

fn looks_like_gemini(body: &Value) -> bool {
    let candidate = &body["candidates"][0];
    candidate["content"]["parts"].is_array()
        || candidate.get("finishReason").is_some()
        || body["promptFeedback"].get("blockReason").is_some()
        || body["usageMetadata"]["promptTokenCount"].is_number()
}

fn looks_like_converse(body: &Value) -> bool {
    body["stopReason"].is_string() && body["output"]["message"].is_object()
}

fn is_error_body(line: &Value) -> bool {
    let Some(fields) = line.as_object() else {
        return false;
    };
    let error = &line["error"];
    let has_nothing_else = fields
        .keys()
        .all(|field| ERROR_BODY_FIELDS.contains(&field.as_str()));
    error["message"].is_string() && has_any(error, &["code", "type", "status"]) && has_nothing_else
}

fn has_any(value: &Value, fields: &[&str]) -> bool {
    fields.iter().any(|field| value.get(field).is_some())
}
