//! Recognizes a provider's response, or a line of its batch results, that was saved elsewhere.

use repeval_core::{Api, Reply};
use serde_json::Value;

use crate::wire::{decode_value, text};
use crate::{Fault, FaultKind};

pub struct Recorded {
    pub id: Option<String>,
    pub reply: Result<Reply, Fault>,
}

/// `None` when `line` is not of a provider's making. An output that merely has a `content` or `choices` field is not.
pub fn recognize(line: &Value) -> Option<Recorded> {
    if let Some(id) = text(&line["custom_id"]) {
        return Some(Recorded {
            id: Some(id),
            reply: batch_result(line)?,
        });
    }
    let id = text(&line["id"]).or_else(|| text(&line["responseId"]));
    let api = api_of(line).or_else(|| is_error_body(line).then_some(Api::Chat))?;
    Some(Recorded {
        id,
        reply: decode_value(api, 200, line),
    })
}

fn batch_result(line: &Value) -> Option<Result<Reply, Fault>> {
    let (response, result) = (&line["response"], &line["result"]);
    if let Some(body) = response.get("body") {
        let status = response["status_code"]
            .as_u64()
            .and_then(|status| status.try_into().ok())
            .unwrap_or(200);
        return Some(decode_value(
            api_of(body).unwrap_or(Api::Chat),
            status,
            body,
        ));
    }
    match result["type"].as_str() {
        Some("succeeded") => Some(decode_value(Api::Anthropic, 200, &result["message"])),
        Some("errored") => Some(decode_value(
            Api::Anthropic,
            200,
            result
                .get("error")
                .filter(|e| e.get("error").is_some())
                .unwrap_or(result),
        )),
        Some(state @ ("expired" | "canceled")) => Some(Err(Fault {
            may_be_billed: false,
            ..Fault::new(FaultKind::Transient, format!("the batch item was {state}"))
        })),
        _ => line["error"]
            .is_object()
            .then(|| decode_value(Api::Chat, 200, line)),
    }
}

fn api_of(body: &Value) -> Option<Api> {
    let (choice, candidate) = (&body["choices"][0], &body["candidates"][0]);
    let has_any = |value: &Value, keys: &[&str]| keys.iter().any(|key| value.get(key).is_some());
    if body["object"] == "chat.completion"
        || has_any(
            &choice["message"],
            &["role", "content", "refusal", "tool_calls"],
        )
    {
        Some(Api::Chat)
    } else if body["object"] == "response"
        || (body["status"].is_string() && is_responses_item(&body["output"][0]))
    {
        Some(Api::Responses)
    } else if body["content"].is_array()
        && (body.get("stop_reason").is_some()
            || (body["type"] == "message" && body["role"] == "assistant"))
    {
        Some(Api::Anthropic)
    } else if candidate["content"]["parts"].is_array()
        || has_any(candidate, &["finishReason"])
        || has_any(&body["promptFeedback"], &["blockReason"])
    {
        Some(Api::Gemini)
    } else {
        None
    }
}

fn is_responses_item(item: &Value) -> bool {
    matches!(
        item["type"].as_str(),
        Some("message" | "reasoning" | "function_call")
    )
}

fn is_error_body(line: &Value) -> bool {
    let (error, envelope) = (&line["error"], ["error", "type", "request_id", "user_id"]);
    error["message"].is_string()
        && ["code", "type", "status"]
            .iter()
            .any(|key| error.get(key).is_some())
        && line
            .as_object()
            .is_some_and(|fields| fields.keys().all(|key| envelope.contains(&key.as_str())))
}
