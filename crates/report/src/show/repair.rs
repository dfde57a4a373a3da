//! How a model was asked again, from the difference between two stored requests.

use repeval_core::{ANSWER_TOOL, Purpose, Role, ToolCalling, ToolRecord};
use repeval_storage::CallRecord;

use super::conversation::{Turn, TurnKind};
use crate::sent::{SentRequest, Told};

/// Empty unless the reply of `turn` was followed by a request for its repair.
pub(super) fn turns_after(turn: u32, calls: &[CallRecord], tools: &[ToolRecord]) -> Vec<Turn> {
    let last_call_of = |turn| calls.iter().rfind(|call| call.turn == turn);
    let (Some(answered), Some(next)) = (last_call_of(turn), last_call_of(turn + 1)) else {
        return Vec::new();
    };
    if next.purpose != Purpose::Repair {
        return Vec::new();
    }
    let before = SentRequest::parse(&answered.request);
    let after = SentRequest::parse(&next.request);

    let told = after.told();
    let added = told.get(before.told().len()..).unwrap_or_default();
    if added.is_empty() {
        return vec![asked_again(&before, &after)];
    }
    added
        .iter()
        .filter(|told| !is_result_of_a_tool(told, turn, tools))
        .map(objection)
        .collect()
}

/// Those are shown from the record of the tool's call.
fn is_result_of_a_tool(told: &Told<'_>, turn: u32, tools: &[ToolRecord]) -> bool {
    let is_its_record =
        |record: &ToolRecord| record.turn == turn && !record.delivery && record.result == told.text;
    let is_written_result = told.text.starts_with(ToolCalling::RESULT_START);
    is_written_result || (told.is_tool_result && tools.iter().any(is_its_record))
}

fn objection(told: &Told<'_>) -> Turn {
    let speaker = if told.is_tool_result {
        format!("[tool {ANSWER_TOOL}] rejected, to ask for a repair")
    } else {
        format!("[{}] asking for a repair", Role::User)
    };
    Turn {
        kind: TurnKind::Repair,
        speaker,
        text: told.text.to_owned(),
    }
}

/// After a cut-off, the model is told nothing.
fn asked_again(before: &SentRequest, after: &SentRequest) -> Turn {
    let changed_cap = before
        .caps()
        .zip(after.caps())
        .find(|(old, new)| old != new);
    let text = match changed_cap {
        Some((old, new)) => {
            format!("asked again with twice the room: {new} output tokens in place of {old}")
        }
        None => "asked again with the same messages and the same room".to_owned(),
    };
    Turn {
        kind: TurnKind::Repair,
        speaker: "[repair]".to_owned(),
        text,
    }
}
