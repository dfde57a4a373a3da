//! The rows of the table `trials`. A column that a row does not set is null.

use repeval_core::{AnswerKind, Ending, OutputMode, Status, ToolRecord};
use repeval_storage::{RunFile, StoredTrial, TrialRecord};
use serde_json::{Value, json};

use super::figures::whole_cost;
use crate::show::{parsed_output, renamed_tools};

pub(super) fn row(run: &RunFile, record: &TrialRecord) -> Value {
    let trial = &record.trial;
    let mode = trial.mode(&run.experiment);
    let mut row = plan(run, trial);
    if let Some(tries) = run.tries(trial) {
        add_ending(&mut row, tries.first.ending, mode);
    }
    add_calls(&mut row, record);
    add_score(&mut row, record);
    add_tools(&mut row, trial, mode);
    clear_what_was_not_recorded(&mut row, trial);
    row
}

/// An imported trial is stored with stand-ins for these.
fn clear_what_was_not_recorded(row: &mut Value, trial: &StoredTrial) {
    let Some(imported) = &trial.imported else {
        return;
    };
    let replies = &trial.history.replies;
    if replies.iter().all(|stored| stored.reply.raw_stop.is_none()) {
        row["stop"] = Value::Null;
    }
    if imported.answer == AnswerKind::Absent {
        row["text"] = Value::Null;
    }
    if !imported.has_schema {
        row["schema_hash"] = Value::Null;
    }
}

/// What was known of the trial before it ran.
fn plan(run: &RunFile, trial: &StoredTrial) -> Value {
    let model = run.experiment.model_of(trial.cell);
    let task = &trial.task;
    json!({
        "id": trial.id,
        "model": model.name,
        "requested_model": model.model,
        "condition": run.experiment.condition_of(trial.cell).name,
        "output_mode": run.experiment.known_mode(trial.cell),
        "family": task.family,
        "task": task.id,
        "group": task.group,
        "tags": task.tags,
        "repeat": trial.repeat,
        "schema_hash": trial.prompt.setup.schema.hash,
        "adapted_schema_hash": trial.adapted_schema.as_ref().map(|schema| &schema.hash),
        "expect": task.labels.expect,
        "expected_decision": task.labels.decision,
    })
}

/// How the first try ended, before any repair.
fn add_ending(row: &mut Value, ending: Ending, mode: OutputMode) {
    match ending {
        Ending::Reply(reply) => {
            row["stop"] = json!(reply.stop);
            row["returned_model"] = json!(reply.returned_model);
            row["upstream"] = json!(reply.upstream);
            row["text"] = json!(reply.answer(mode));
        }
        Ending::Error { message, .. } => row["error"] = json!(message),
    }
}

fn add_calls(row: &mut Value, record: &TrialRecord) {
    let spending = &record.spending;
    row["calls"] = json!(spending.calls);
    row["known_usd"] = json!(spending.known_usd);
    if spending.calls > 0 {
        row["cost_usd"] = json!(whole_cost(spending));
    }
    row["started_at"] = json!(record.started_at);
    row["latency_ms"] = json!(record.latency_ms);
    row["first_token_ms"] = json!(record.first_token_ms);
    row["reused_from"] = json!(record.trial.reused_from);
    row["input_tokens"] = json!(record.input_tokens);
    row["output_tokens"] = json!(record.output_tokens);
}

fn add_score(row: &mut Value, record: &TrialRecord) {
    let score = &record.score;
    row["status"] = json!(record.trial.status);
    row["output"] = parsed_output(score).unwrap_or_default();
    row["stated_decision"] = json!(score.stated_decision);
    row["structure"] = json!(score.verdicts.structure);
    row["semantics"] = json!(score.verdicts.semantics);
    row["decision"] = json!(score.verdicts.decision);
    row["protocol"] = json!(score.verdicts.protocol);
    row["judge"] = json!(score.judged);
    if record.trial.status != Status::Pending {
        row["success"] = json!(score.verdicts.success());
    }
    row["success_repaired"] = json!(score.success_repaired);
    row["findings"] = json!(score.findings);
    if let Some(values) = score.grades.values {
        row["field_accuracy"] = json!(values.field_accuracy);
        row["values_right"] = json!(values.right);
        row["values_wanted"] = json!(values.wanted);
        row["values_given"] = json!(values.given);
    }
    if !score.grades.scores.is_empty() {
        row["scores"] = json!(score.grades.scores);
    }
}

/// The row must have its `output`, since under `tool_calls` that is the list of calls.
fn add_tools(row: &mut Value, trial: &StoredTrial, mode: OutputMode) {
    let records = &trial.history.tool_calls;
    row["tool_calls"] = match (mode, &row["output"]) {
        (OutputMode::ToolCalls, Value::Array(calls)) => calls.iter().map(answer_call).collect(),
        _ => records.iter().map(ToolRecord::to_json).collect(),
    };
    row["executions"] = json!(ToolRecord::executions(records));
    row["renamed_tools"] = renamed_tools(&trial.task)
        .map(|tool| (&tool.spec.name, tool.wire_name.as_str()))
        .collect();
}

/// A call that is the answer meets no gate, and is never executed.
fn answer_call(call: &Value) -> Value {
    json!({
        "name": call["name"],
        "arguments": call["arguments"],
        "result": null,
        "gate": null,
        "executed": false,
    })
}
