//! Reads a response of any protocol as a reply or a fault.

use std::borrow::Cow;

use repeval_core::text::excerpt;
use repeval_core::{Api, Reply, Usage, json};
use serde_json::Value;

use super::ending::{NoReply, is_blank};
use super::errors::{classify, is_success, plain_text_as_error, quote};
use super::fields::{is_error, items, text};
use super::stream::{self, StreamError};
use super::{anthropic, chat, converse, gemini, lenient, metadata, responses};
use crate::{Fault, FaultKind};

const BYTE_ORDER_MARK: char = '\u{feff}';
/// How much of a body that cannot be read is quoted in its fault.
const QUOTED_LENGTH: usize = 200;
/// Where one protocol or another has what was generated.
const OUTPUT_FIELDS: [&str; 4] = ["choices", "output", "content", "candidates"];

/// Reads a response, which is one JSON value or a whole stream of events. An error that is really
/// the model's outcome, such as a blocked prompt, comes back as a reply.
pub fn decode(api: Api, status: u16, body: &[u8]) -> Result<Reply, Fault> {
    // The strict check is the faster, and nearly every body passes it.
    let body = match str::from_utf8(body) {
        Ok(body) => Cow::Borrowed(body),
        Err(_) => String::from_utf8_lossy(body),
    };
    let body = body.trim_start_matches(BYTE_ORDER_MARK).trim();
    match lenient::parse(body).or_else(|_| stream::fold(api, body)) {
        Ok(parsed) => decode_value(api, status, &parsed),
        Err(_) if !is_success(status) => classify(status, &plain_text_as_error(body)),
        Err(error) => Err(unparsed(body, error)),
    }
}

/// Like [`decode`], for a body that is already parsed.
pub(crate) fn decode_value(api: Api, status: u16, body: &Value) -> Result<Reply, Fault> {
    // Gemini sometimes wraps an error in a list.
    let body = match body.get(0) {
        Some(first) if first.get("error").is_some() => first,
        _ => body,
    };
    match outcome(api, status, body) {
        Ok(reply) => Ok(with_metadata(reply, api, body)),
        Err(fault) => Err(with_cost(fault, api, body)),
    }
}

/// A body may hold an error whatever its status.
fn outcome(api: Api, status: u16, body: &Value) -> Result<Reply, Fault> {
    if !is_success(status) {
        return classify(status, body);
    }
    let mut holders = std::iter::once(body).chain(items(&body["choices"]));
    if let Some(holder) = holders.find(|holder| is_error(&holder["error"]))
        && chat::native_failure(&body["choices"][0]).is_none()
    {
        return classify(status, holder);
    }
    let reply = match api {
        Api::Chat => chat::decode(body),
        Api::Responses => responses::decode(body),
        Api::Anthropic => anthropic::decode(body),
        Api::Gemini => gemini::decode(body),
        Api::Converse => converse::decode(body),
    };
    reply.map_err(|no_reply| fault_of(no_reply, api, body))
}

fn with_metadata(mut reply: Reply, api: Api, body: &Value) -> Reply {
    // In a stream, the output that an error is about may have come before it.
    if reply.malformed && reply.text.is_empty() {
        reply.text = text(&body["choices"][0]["message"]["content"]).unwrap_or_default();
    }
    let has_output = !is_blank(&reply);
    let usage = credible_usage(api, body, has_output);
    let is_free = reply.reported_cost.filter(|_| usage.is_none());
    Reply {
        usage,
        reported_cost: metadata::reported_cost(body, has_output && usage.is_none()).or(is_free),
        returned_model: metadata::returned_model(body),
        fingerprint: text(&body["system_fingerprint"]),
        upstream: metadata::upstream(body),
        ..reply
    }
}

fn with_cost(mut fault: Fault, api: Api, body: &Value) -> Fault {
    let has_output = has_begun_to_answer(body);
    // A wait is free, and so is repeated without limit. This call was not.
    if has_output && fault.kind == FaultKind::RateLimited {
        fault.kind = FaultKind::Transient;
    }
    let usage = credible_usage(api, body, has_output);
    Fault {
        usage: usage.map(Box::new),
        reported_cost: metadata::reported_cost(body, has_output && usage.is_none()),
        may_be_billed: fault.may_be_billed || has_output,
        ..fault
    }
}

/// Some servers write 0 for what they did not count. One that breaks its counts down is counting.
fn credible_usage(api: Api, body: &Value, has_output: bool) -> Option<Usage> {
    let usage = match api {
        Api::Chat => chat::usage(body),
        Api::Responses => responses::usage(body),
        Api::Anthropic => anthropic::usage(body),
        Api::Gemini => gemini::usage(body),
        Api::Converse => converse::usage(body),
    }?;
    let has_doubtful_zero = usage.input_tokens == 0 || (has_output && usage.output_tokens == 0);
    let itemized = usage.cache_read_tokens + usage.cache_write_tokens + usage.reasoning_tokens;
    if has_doubtful_zero && itemized == 0 {
        return None;
    }
    Some(usage)
}

/// What was generated has been paid for, so it is not asked for again.
fn fault_of(no_reply: NoReply, api: Api, body: &Value) -> Fault {
    match no_reply {
        NoReply::BrokenOff(reason) => {
            let reason = excerpt(&reason, QUOTED_LENGTH);
            let message = format!("the response holds no reply, and ended as `{reason}`");
            Fault::new(FaultKind::Transient, message)
        }
        NoReply::Unusable(what) => unusable(&excerpt(&what, QUOTED_LENGTH)),
        NoReply::Absent if is_generation(api, body) => unusable(&json::brief(body)),
        NoReply::Absent => {
            let message = format!("the response holds no reply: {}", json::brief(body));
            Fault::new(FaultKind::Transient, message)
        }
    }
}

/// The fault of a body that came with a status of success, but is neither JSON nor a stream.
fn unparsed(body: &str, error: StreamError) -> Fault {
    let transient = |message| Fault::new(FaultKind::Transient, message);
    if body.is_empty() {
        return transient("the response has a blank body".to_owned());
    }
    let quote = quote(&plain_text_as_error(body));
    let quote = excerpt(&quote, QUOTED_LENGTH);
    let has_field = |field: &&str| body.contains(&format!("\"{field}\":"));
    match error {
        StreamError::Unfinished => transient(format!("the response breaks off: {quote}")),
        _ if !body.starts_with('<') && OUTPUT_FIELDS.iter().any(has_field) => unusable(&quote),
        _ => transient(format!("the response is not JSON: {quote}")),
    }
}

fn unusable(what: &str) -> Fault {
    let message = format!("the response was kept, but cannot be read as a reply: {what}");
    Fault::new(FaultKind::Unusable, message)
}

/// Whether a body has output or counts tokens, in whatever form.
fn is_generation(api: Api, body: &Value) -> bool {
    let body = body.get(0).unwrap_or(body);
    let is_filled = |value: &Value| match value {
        Value::Array(list) => !list.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        other => text(other).is_some(),
    };
    OUTPUT_FIELDS.iter().any(|field| is_filled(&body[field]))
        || is_filled(&body["message"]["content"])
        || credible_usage(api, body, false).is_some()
}

/// Whether a failed response has some output all the same.
fn has_begun_to_answer(body: &Value) -> bool {
    let message = &body["choices"][0]["message"];
    let texts = [
        &message["content"],
        &message["reasoning"],
        &message["reasoning_content"],
    ];
    let lists = [
        &message["tool_calls"],
        &body["output"],
        &body["content"],
        &body["candidates"],
    ];
    texts.into_iter().any(|field| text(field).is_some())
        || lists.into_iter().any(|list| list.get(0).is_some())
}
