//! Reads an error, of any protocol, as a fault or as the model's own result.
//!
//! `complaint` gathers its marks, and the table in `forms.toml` says what they mean.

mod complaint;
mod forms;
mod page;
#[cfg(test)]
mod tests;

use std::time::Duration;

use repeval_core::text::excerpt;
use repeval_core::{Reply, Stop, Usd};
use serde_json::Value;

pub(super) use self::complaint::plain_text_as_error;
use self::complaint::{Complaint, error_in, message_of};
use self::forms::{Meaning, Outcome, form_of};
use super::fields::{items, seconds, text};
use crate::{Fault, FaultKind};

/// How much of the provider's message is quoted in a fault.
const QUOTED_MESSAGE_LENGTH: usize = 600;
/// How much of what a gateway's upstream said is quoted after it.
const QUOTED_UPSTREAM_LENGTH: usize = 300;

/// `body` has the error under `error`, or is the error itself.
pub(super) fn classify(http_status: u16, body: &Value) -> Result<Reply, Fault> {
    let complaint = Complaint::read(http_status, body);
    let Some(form) = form_of(&complaint) else {
        return Err(fault(FaultKind::Transient, http_status, body));
    };
    let mut fault = match form.means {
        Meaning::Reply(outcome) => return Ok(reply(outcome, http_status, body, complaint)),
        Meaning::Fault(kind) => fault(kind, http_status, body),
    };
    if let Some(advice) = &form.advice {
        fault.message = format!("{}. {advice}", fault.message.trim_end_matches('.'));
    }
    Err(fault)
}

pub(super) fn is_success(status: u16) -> bool {
    (200..300).contains(&status)
}

/// What an error says, on one line.
pub(super) fn quote(body: &Value) -> String {
    let message = opening_words(&message_of(body), QUOTED_MESSAGE_LENGTH);
    // A gateway's own message may only say that its upstream failed.
    let Some(upstream) = text(&error_in(body)["metadata"]["raw"]) else {
        return message;
    };
    let upstream = message_of(&plain_text_as_error(upstream.trim()));
    format!(
        "{message} ({})",
        opening_words(&upstream, QUOTED_UPSTREAM_LENGTH)
    )
}

fn opening_words(message: &str, limit: usize) -> String {
    let start = excerpt(message, limit);
    let words: Vec<_> = start.split_whitespace().collect();
    words.join(" ")
}

fn reply(outcome: Outcome, http_status: u16, body: &Value, complaint: Complaint) -> Reply {
    let stop = match outcome {
        Outcome::Malformed | Outcome::Empty => Stop::Other,
        Outcome::Truncated => Stop::Truncated,
        Outcome::Refusal => Stop::Refusal,
        Outcome::Filtered | Outcome::BlockedPrompt => Stop::Filtered,
    };
    let text = match outcome {
        Outcome::Malformed => complaint.generation.unwrap_or_default(),
        Outcome::Refusal => message_of(body),
        _ => String::new(),
    };
    // A gateway that has answered 200 has already passed the call on.
    let is_free = outcome == Outcome::BlockedPrompt && !is_success(http_status);
    Reply {
        text,
        stop,
        raw_stop: complaint.codes.first().map(|code| code.to_lowercase()),
        malformed: outcome == Outcome::Malformed,
        reported_cost: is_free.then_some(Usd::ZERO),
        ..Reply::default()
    }
}

fn fault(kind: FaultKind, http_status: u16, body: &Value) -> Fault {
    let quote = quote(body);
    let message = if is_success(http_status) {
        format!("error inside HTTP {http_status}: {quote}")
    } else {
        format!("HTTP {http_status}: {quote}")
    };
    let error = error_in(body);
    let mut fault = Fault::new(kind, message);
    fault.retry_after = items(&error["details"]).find_map(retry_delay);
    // OpenRouter may give its headers only here.
    let header = |name: &str| error["metadata"]["headers"][name].as_str();
    fault.note_reset(header("X-RateLimit-Reset"), header("X-RateLimit-Remaining"));
    fault
}

/// Gemini's way to ask for a wait, as in `"retryDelay": "17s"`.
fn retry_delay(detail: &Value) -> Option<Duration> {
    let delay = detail["retryDelay"].as_str()?;
    seconds(delay.strip_suffix('s')?)
}
