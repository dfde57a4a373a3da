//! Why a generation ended. The protocols share one vocabulary here, since gateways pass on
//! their upstream's word.

use repeval_core::{Reply, Stop};
use serde_json::Value;

use super::fields::items;

/// Why a body that holds no error is no reply either. None of these is the model's failure.
#[derive(Debug)]
pub(crate) enum NoReply {
    /// It lacks the field where its protocol has the reply.
    Absent,
    /// The server gave up, or has not finished, and says so in this word.
    BrokenOff(String),
    /// It has this in place of a reply, and would have it again.
    Unusable(String),
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Stopped(Stop),
    Malformed,
    /// The model called a tool that was not offered. The call may or may not be shown.
    StrayCall,
    BrokenOff,
    /// The server wants something of the harness before it goes on.
    Suspended,
}

/// A reply that so far has only its ending.
pub(crate) fn ended_by(reason: Option<&str>) -> Result<Reply, NoReply> {
    let Some(reason) = reason else {
        return Ok(Reply::default());
    };
    let ending = ending_of(reason);
    let stop = match ending {
        Some(Ending::Stopped(stop)) => stop,
        Some(Ending::StrayCall) => Stop::ToolCall,
        Some(Ending::Malformed) | None => Stop::Other,
        Some(Ending::BrokenOff) => return Err(NoReply::BrokenOff(reason.to_owned())),
        Some(Ending::Suspended) => {
            return Err(NoReply::Unusable(format!(
                "a turn that ended as `{reason}`"
            )));
        }
    };
    Ok(Reply {
        stop,
        raw_stop: Some(reason.to_owned()),
        malformed: ending == Some(Ending::Malformed),
        ..Reply::default()
    })
}

/// Whether the reason says that the model failed, was cut off or was filtered.
pub(super) fn is_failure_of_model(reason: &str) -> bool {
    match ending_of(reason) {
        Some(Ending::Malformed | Ending::StrayCall) => true,
        Some(Ending::Stopped(stop)) => !matches!(stop, Stop::Done | Stop::ToolCall),
        Some(Ending::BrokenOff | Ending::Suspended) | None => false,
    }
}

/// The last step of each protocol's decoder. `turn` is the model's turn as the provider sent it,
/// which goes back with the tools' results.
///
/// Tool calls are known by their presence: a stop reason may claim one that was not made, or hide
/// one that was.
pub(super) fn settle_tool_calls(mut reply: Reply, turn: &Value) -> Reply {
    let has_lost_its_call = reply.stop == Stop::ToolCall && is_blank(&reply);
    let has_nameless_call = reply.tool_calls.iter().any(|call| call.name.is_empty());
    reply.malformed |= has_lost_its_call || (has_nameless_call && reply.is_whole());
    // No tool of a broken turn is run, and no API would take the turn back.
    if reply.malformed {
        reply.tool_calls.clear();
        reply.stop = Stop::Other;
    }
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

/// A reply that seems blank may have its answer in a part of a type that is not `known`.
pub(super) fn check_parts(reply: &Reply, parts: &Value, known: &[&str]) -> Result<(), NoReply> {
    if !seems_blank(reply) {
        return Ok(());
    }
    let is_known = |part: &&Value| known.iter().any(|kind| part["type"] == *kind);
    match items(parts).find(|part| !is_known(part)) {
        Some(part) => Err(NoReply::Unusable(format!(
            "a part of type {}",
            part["type"]
        ))),
        None => Ok(()),
    }
}

/// The same, for a protocol whose parts are told apart by their fields.
pub(super) fn check_fields(reply: &Reply, parts: &Value, known: &[&str]) -> Result<(), NoReply> {
    if !seems_blank(reply) {
        return Ok(());
    }
    let mut fields = items(parts)
        .filter_map(Value::as_object)
        .flat_map(|part| part.keys());
    match fields.find(|field| !known.contains(&field.as_str())) {
        Some(field) => Err(NoReply::Unusable(format!("a part with `{field}`"))),
        None => Ok(()),
    }
}

/// Blank, with no ending that explains it.
fn seems_blank(reply: &Reply) -> bool {
    is_blank(reply) && reply.is_whole() && !reply.malformed
}

pub(super) fn is_blank(reply: &Reply) -> bool {
    reply.text.trim().is_empty() && reply.tool_calls.is_empty()
}

/// Gemini's endpoint for Chat gives two words, as in `function_call_filter: MALFORMED_RESPONSE`.
fn ending_of(reason: &str) -> Option<Ending> {
    let reason = reason.to_ascii_lowercase();
    reason.split(": ").find_map(ending_of_word)
}

fn ending_of_word(word: &str) -> Option<Ending> {
    Some(match word {
        "stop" | "eos" | "end_turn" | "stop_sequence" | "completed" => Ending::Stopped(Stop::Done),
        "tool_calls" | "function_call" | "tool_use" => Ending::Stopped(Stop::ToolCall),
        "malformed_function_call"
        | "malformed_response"
        | "malformed_model_output"
        | "malformed_tool_use"
        | "schema_enforcement_failed" => Ending::Malformed,
        "unexpected_tool_call" => Ending::StrayCall,
        "error"
        | "failed"
        | "cancelled"
        | "queued"
        | "in_progress"
        | "abort"
        | "aborted"
        | "insufficient_system_resource" => Ending::BrokenOff,
        "pause_turn" | "missing_thought_signature" => Ending::Suspended,
        _ => Ending::Stopped(Stop::early(word)?),
    })
}
