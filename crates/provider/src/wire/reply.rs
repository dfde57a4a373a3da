//! Reads a response of any protocol as a reply or a fault.

use std::borrow::Cow;

use repeval_core::text::excerpt;
use repeval_core::{Api, Reply, Stop, Usage, json};
use serde_json::{Value, json};

use super::complaint::{classify, is_success};
use super::fields::text;
use super::{anthropic, chat, gemini, metadata, responses};
use crate::{Fault, FaultKind};

const BYTE_ORDER_MARK: char = '\u{feff}';
/// How much of a body that is not JSON is quoted in its fault.
const QUOTED_LENGTH: usize = 200;

/// Reads a response. An error that is really the model's outcome, such as a blocked prompt, comes
/// back as a reply.
pub fn decode(api: Api, status: u16, body: &[u8]) -> Result<Reply, Fault> {
    // The strict check is the faster, and nearly every body passes it.
    let body = match str::from_utf8(body) {
        Ok(body) => Cow::Borrowed(body),
        Err(_) => String::from_utf8_lossy(body),
    };
    let body = body.trim_start_matches(BYTE_ORDER_MARK).trim();
    match parse(body) {
        Ok(body) => decode_value(api, status, &body),
        Err(_) => decode_plain_text(status, body),
    }
}

/// Like [`decode`], for a body that is already parsed.
pub(crate) fn decode_value(api: Api, status: u16, body: &Value) -> Result<Reply, Fault> {
    // Gemini sometimes wraps an error in a list.
    let body = match body.get(0) {
        Some(first) if first.get("error").is_some() => first,
        _ => body,
    };
    if !is_success(status) {
        return classify(status, body);
    }
    let usage = usage(api, body);
    let reported_cost = metadata::reported_cost(body);
    match outcome(api, status, body) {
        Ok(reply) => Ok(Reply {
            usage,
            reported_cost,
            returned_model: metadata::returned_model(body),
            fingerprint: text(&body["system_fingerprint"]),
            upstream: metadata::upstream(body),
            ..reply
        }),
        Err(fault) => Err(Fault {
            usage: usage.map(Box::new),
            reported_cost,
            may_be_billed: fault.may_be_billed || has_begun_to_answer(body),
            ..fault
        }),
    }
}

/// The last step of each protocol's decoder. `turn` is the model's turn as the provider sent it,
/// which goes back with the tools' results.
///
/// Tool calls are known by their presence: a stop reason may claim one that was not made, or hide
/// one that was.
pub(super) fn settle_tool_calls(mut reply: Reply, turn: &Value) -> Reply {
    if reply.tool_calls.is_empty() {
        if reply.stop == Stop::ToolCall {
            reply.stop = Stop::Other;
        }
        return reply;
    }
    if matches!(reply.stop, Stop::Done | Stop::Other) {
        reply.stop = Stop::ToolCall;
    }
    reply.echo = Some(turn.clone());
    reply
}

fn parse(body: &str) -> serde_json::Result<Value> {
    serde_json::from_str(body).or_else(|_| serde_json::from_str(&json::mend_surrogates(body)))
}

/// A body that is not JSON, such as a proxy's error page.
fn decode_plain_text(status: u16, body: &str) -> Result<Reply, Fault> {
    if !is_success(status) {
        return classify(status, &json!({ "error": body }));
    }
    let message = if body.is_empty() {
        "the response has a blank body".to_owned()
    } else {
        format!("the response is not JSON: {}", excerpt(body, QUOTED_LENGTH))
    };
    Err(Fault::new(FaultKind::Transient, message))
}

/// What a body holds that came with a status of success. That may still be an error.
fn outcome(api: Api, status: u16, body: &Value) -> Result<Reply, Fault> {
    for holder in [body, &body["choices"][0]] {
        if holds_error(holder) {
            return classify(status, holder);
        }
    }
    let reply = match api {
        Api::Chat => chat::decode(body),
        Api::Responses => responses::decode(body),
        Api::Anthropic => anthropic::decode(body),
        Api::Gemini => gemini::decode(body),
    };
    reply.ok_or_else(|| {
        let message = format!("the response holds no reply: {}", json::brief(body));
        Fault::new(FaultKind::Transient, message)
    })
}

fn usage(api: Api, body: &Value) -> Option<Usage> {
    match api {
        Api::Chat => chat::usage(body),
        Api::Responses => responses::usage(body),
        Api::Anthropic => anthropic::usage(body),
        Api::Gemini => gemini::usage(body),
    }
}

fn holds_error(holder: &Value) -> bool {
    match &holder["error"] {
        Value::Object(fields) => !fields.is_empty(),
        Value::String(message) => !message.is_empty(),
        _ => false,
    }
}

/// Whether a failed response has some output all the same, in the form of Chat or of Responses.
fn has_begun_to_answer(body: &Value) -> bool {
    text(&body["choices"][0]["message"]["content"]).is_some() || body["output"].get(0).is_some()
}
