//! A trial as turns of speech: the prompt, each reply, each tool's result, and each repair.

use repeval_core::{
    AnswerKind, GateStep, Imported, Model, Reply, Role, ToolRecord, Word, json, word,
};
use repeval_provider::returned_reasoning;
use repeval_storage::{CallRecord, StoredTrial};
use serde_json::Value;

use super::repair;

word! {
    pub(crate) enum TurnKind { Prompt, Reasoning, Reply, Tool, Repair, Log }
}

pub(crate) struct Turn {
    pub(crate) kind: TurnKind,
    pub(crate) speaker: String,
    pub(crate) text: String,
}

/// `model` and `calls` are the trial's own.
pub(crate) fn conversation(trial: &StoredTrial, model: &Model, calls: &[CallRecord]) -> Vec<Turn> {
    if let Some(imported) = &trial.imported {
        return recorded_turns(trial, imported, calls);
    }
    let mut turns = Vec::new();
    if model.provider.is_application() {
        turns.push(Turn {
            kind: TurnKind::Prompt,
            speaker: "[input]".to_owned(),
            text: json::plain(&trial.task.input),
        });
    }
    for message in trial
        .prompt
        .messages()
        .filter(|message| !message.is_empty())
    {
        turns.push(Turn {
            kind: TurnKind::Prompt,
            speaker: format!("[{}]", message.role),
            text: message.joined_text(),
        });
    }
    for (stored, number) in trial.history.replies.iter().zip(1..) {
        let reply = &stored.reply;
        turns.extend(reasoning_turn(calls, number));
        turns.push(reply_turn(reply, number));
        for record in &trial.history.tool_calls {
            if record.turn == number {
                turns.push(tool_turn(record));
            }
        }
        turns.extend(repair::turns_after(
            number,
            calls,
            &trial.history.tool_calls,
        ));
    }
    turns.extend(calls.iter().filter_map(log_turn));
    turns
}

/// What sets a task apart: its input, or else the last message of its prompt.
pub(crate) fn input_of(trial: &StoredTrial) -> String {
    match &trial.task.input {
        Value::Null => trial.prompt.message.joined_text(),
        Value::Object(fields) => {
            let line = |(name, value)| format!("{name}: {}", json::plain(value));
            Vec::from_iter(fields.iter().map(line)).join("\n")
        }
        other => json::plain(other),
    }
}

fn log_turn(call: &CallRecord) -> Option<Turn> {
    Some(Turn {
        kind: TurnKind::Log,
        speaker: format!("[log] turn {}, attempt {}", call.turn, call.attempt),
        text: call.log.clone()?,
    })
}

/// What is known of an imported trial. Its input stands in for a prompt that was not recorded.
fn recorded_turns(trial: &StoredTrial, imported: &Imported, calls: &[CallRecord]) -> Vec<Turn> {
    let turn = |speaker: &str, text| Turn {
        kind: TurnKind::Prompt,
        speaker: format!("[{speaker}]"),
        text,
    };
    let messages = trial.prompt.messages();
    let mut turns: Vec<Turn> = messages
        .map(|message| turn(message.role.as_str(), message.joined_text()))
        .filter(|turn| !turn.text.is_empty())
        .collect();
    if turns.is_empty() && !trial.task.input.is_null() {
        turns.push(turn("input", json::plain(&trial.task.input)));
    }
    if let Some(stored) = trial.history.replies.first()
        && imported.answer != AnswerKind::Absent
    {
        turns.extend(reasoning_turn(calls, 1));
        let answer = reply_turn(&stored.reply, 1);
        turns.push(match stored.reply.raw_stop {
            Some(_) => answer,
            None => Turn {
                speaker: format!("[{}]", Role::Assistant),
                ..answer
            },
        });
    }
    turns
}

/// The last call of a turn is the one that was answered.
fn reasoning_turn(calls: &[CallRecord], number: u32) -> Option<Turn> {
    let call = calls.iter().rfind(|call| call.turn == number)?;
    Some(Turn {
        kind: TurnKind::Reasoning,
        speaker: format!("[reasoning] turn {number}"),
        text: returned_reasoning(call.response.as_deref()?)?,
    })
}

fn reply_turn(reply: &Reply, number: u32) -> Turn {
    let mut lines = Vec::new();
    if !reply.text.is_empty() {
        lines.push(reply.text.clone());
    }
    for call in &reply.tool_calls {
        lines.push(format!("→ {}({})", call.name, call.arguments));
    }
    Turn {
        kind: TurnKind::Reply,
        speaker: format!("[{}] turn {number}, stop: {}", Role::Assistant, reply.stop),
        text: lines.join("\n"),
    }
}

fn tool_turn(record: &ToolRecord) -> Turn {
    let kind = if record.delivery {
        "delivery to"
    } else {
        "tool"
    };
    Turn {
        kind: TurnKind::Tool,
        speaker: format!("[{kind} {}] {}", record.call.name, way_through_gate(record)),
        text: record.result.clone(),
    }
}

fn way_through_gate(record: &ToolRecord) -> String {
    let mut steps = Vec::new();
    for step in GateStep::all() {
        let Some(has_passed) = record.gate.passed(step) else {
            break;
        };
        let result = if has_passed { "passed" } else { "stopped" };
        steps.push(format!("{step} {result}"));
    }
    steps.push(match record.executed {
        Some(true) => "executed".to_owned(),
        Some(false) => format!("not executed ({})", record.gate),
        None => "execution unknown".to_owned(),
    });
    steps.join(", ")
}
