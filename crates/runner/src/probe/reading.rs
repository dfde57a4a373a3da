//! What one reply to a challenge shows.

use repeval_core::{OutputMode, Reply, Schema, Stop, json};
use repeval_provider::{Fault, FaultKind};
use repeval_scorer::Contract;

use super::capabilities::Outcome;
use super::challenges::Challenge;

pub(super) struct Reading {
    pub(super) outcome: Outcome,
    /// Empty where the reply kept to the schema.
    pub(super) reason: String,
}

impl Reading {
    pub(super) fn new(outcome: Outcome, reason: impl Into<String>) -> Self {
        Self {
            outcome,
            reason: reason.into(),
        }
    }

    pub(super) fn of_fault(fault: Fault) -> Self {
        let outcome = match fault.kind {
            FaultKind::Rejected => Outcome::Rejected,
            _ => Outcome::Unknown,
        };
        Self::new(outcome, fault.message)
    }

    /// The model called no tool under a schema. `control` is its reply without one.
    pub(super) fn of_uncalled_tool(control: &Reply) -> Self {
        if control.tool_calls.is_empty() {
            return Self::new(
                Outcome::Unknown,
                "the model calls no tool, with or without a schema",
            );
        }
        Self::new(
            Outcome::Failed,
            "the model calls the tool only when no schema is sent",
        )
    }

    pub(super) fn of_reply(challenge: &Challenge, reply: &Reply) -> Self {
        if reply.malformed {
            let reason = "the provider reported that it could not hold the model to the schema";
            return Self::new(Outcome::Failed, reason);
        }
        let text = reply.answer(challenge.mode).trim();
        if let Some(reason) = why_inconclusive(reply.stop, text) {
            return Self::new(Outcome::Unknown, reason);
        }
        let is_only_asked = challenge.mode == OutputMode::PromptOnly;
        match departure(challenge, reply, text) {
            Some(reason) if is_only_asked => Self::new(Outcome::NotFollowed, reason),
            Some(reason) => Self::new(Outcome::Ignored, reason),
            None if is_only_asked => Self::new(Outcome::Followed, ""),
            None => Self::new(Outcome::Enforced, ""),
        }
    }
}

fn why_inconclusive(stop: Stop, text: &str) -> Option<&'static str> {
    if matches!(stop, Stop::Refusal | Stop::Filtered) {
        return Some("the provider refused or withheld the reply");
    }
    // Prose that is cut off has left the schema already.
    let may_have_become_json = text.is_empty() || text.starts_with(['{', '<']);
    if stop == Stop::Truncated && may_have_become_json {
        return Some("the reply was cut off; raise --max-output-tokens");
    }
    if text.is_empty() {
        return Some("the reply has no text");
    }
    None
}

/// How the reply departs from the challenge's schema, if it does.
fn departure(challenge: &Challenge, reply: &Reply, text: &str) -> Option<String> {
    let has_call = reply.answer_calls(challenge.mode).next().is_some();
    if challenge.mode == OutputMode::StrictTool && !has_call {
        return Some("the tool was not called".to_owned());
    }
    let Ok(parsed) = json::parse(text) else {
        return Some("the reply is not JSON".to_owned());
    };
    let schema = Schema::new(challenge.schema.clone());
    let contract = Contract::compile(schema.into()).expect("the challenges' schemas are valid");
    let findings = contract.findings(&parsed.value);
    let first = findings.first()?;
    Some(format!("the reply breaks the schema: {}", first.cause))
}
