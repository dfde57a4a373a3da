//! One trial: its conversation, its calls and its findings.

use repeval_core::{Layer, Role, Status, ToolRecord, Word};
use repeval_storage::{
    CallRecord, Position, RunFile, Scoring, StoredTrial, TrialReader, TrialRecord,
};

use crate::Error;
use crate::document::{Block, Document, Table};

/// With `raw`, also the bodies that were sent and received.
pub fn show_trial(
    run: &RunFile,
    scoring: &Scoring,
    position: Position,
    raw: bool,
) -> Result<Document, Error> {
    let record = run.trial_record(
        &mut TrialReader::new(vec![scoring.id]),
        scoring.id,
        run.outcome(scoring.id, position)?,
    )?;
    let TrialRecord { trial, score, .. } = &record;
    let (model, condition) = (
        run.experiment.model_of(trial.cell),
        run.experiment.condition_of(trial.cell),
    );
    let mut document = Document::default();
    document.push(Block::Heading(format!(
        "Trial {}: {}",
        trial.id, trial.status
    )));
    document.paragraph(format!(
        "Task {}/{}, repeat {}; model {}; condition {} ({}).",
        trial.task.family,
        trial.task.id,
        trial.repeat,
        model.name,
        condition.name,
        run.experiment.cells[trial.cell].output
    ));
    if let Some((source, started_at)) = trial.reused_from.as_ref().zip(record.started_at.as_ref()) {
        document.paragraph(format!(
            "Reused from the run {source}, where it began at {started_at}."
        ));
    }
    for file in &trial.task.extras.attachments {
        document.paragraph(format!(
            "Attached: {} ({}, {} bytes).",
            run.file_name(&file.sha256)?,
            file.media_type,
            file.bytes
        ));
    }
    for function in trial
        .task
        .extras
        .functions
        .iter()
        .filter(|function| function.wire_name != function.spec.name)
    {
        document.paragraph(format!(
            "The tool `{}` was sent as `{}`.",
            function.spec.name, function.wire_name
        ));
    }
    conversation(trial)
        .into_iter()
        .for_each(|(speaker, text)| verbatim(&mut document, &speaker, text));

    let mut labelled = |heading: &str, text: Option<String>| {
        text.into_iter()
            .for_each(|text| verbatim(&mut document, heading, text))
    };
    labelled(
        "Expected",
        trial.task.labels.expect.as_ref().map(ToString::to_string),
    );
    let stated = score.stated_decision.as_deref().unwrap_or("none");
    labelled(
        "Decision",
        trial
            .task
            .labels
            .decision
            .as_ref()
            .map(|expected| format!("expected {expected}, stated {stated}")),
    );
    if trial.status != Status::Pending {
        let repaired = score.success_repaired.map(|success| {
            format!(
                "after repair: {}",
                if success { "success" } else { "failure" }
            )
        });
        let verdicts: Vec<_> = Layer::all()
            .map(|layer| format!("{layer} {}", score.verdicts.of(layer)))
            .chain(repaired)
            .collect();
        let kind = if scoring.is_post_hoc() {
            ", post hoc"
        } else {
            ""
        };
        verbatim(
            &mut document,
            &format!("Verdicts (scoring {}{kind})", scoring.name),
            verdicts.join(", "),
        );
    }
    if !score.findings.is_empty() {
        let line = |finding: &repeval_core::Finding| {
            format!(
                "{}{}: {}",
                finding.title(),
                if finding.tolerated {
                    " (tolerated)"
                } else {
                    ""
                },
                finding.message
            )
        };
        document.push(Block::Heading("Findings".to_owned()));
        document.push(Block::List(score.findings.iter().map(line).collect()));
    }
    calls(&run.calls_of(position)?, raw, &mut document);
    Ok(document)
}

/// For when a name fits several trials.
pub fn list_trials(
    run: &RunFile,
    scoring: &Scoring,
    positions: &[Position],
) -> Result<Document, Error> {
    let mut table = Table::new(["trial", "task", "model", "condition"])
        .figures(["repeat"])
        .texts(["result"]);
    let mut reader = TrialReader::new(vec![scoring.id]);
    for position in positions {
        let (trial, outcome) = (
            reader.trial(run, *position)?,
            run.outcome(scoring.id, *position)?,
        );
        let mut causes: Vec<_> = outcome
            .findings
            .iter()
            .filter(|finding| !finding.tolerated)
            .map(|finding| finding.cause.as_str())
            .collect();
        causes.dedup();
        let result = match trial.status {
            Status::Pending => "pending".to_owned(),
            _ if outcome.verdicts.success() => "success".to_owned(),
            _ => causes.join(", "),
        };
        let (model, condition) = (
            run.experiment.model_of(trial.cell),
            run.experiment.condition_of(trial.cell),
        );
        table.row(
            [&trial.id, &trial.task.id, &model.name, &condition.name],
            [trial.repeat.into(), result.into()],
        );
    }
    Ok(Document(vec![Block::Table(table)]))
}

fn verbatim(document: &mut Document, heading: &str, text: String) {
    document.push(Block::Heading(heading.to_owned()));
    document.push(Block::Verbatim(text));
}

/// Each turn of a trial: who speaks, and what is said.
pub(crate) fn conversation(trial: &StoredTrial) -> Vec<(String, String)> {
    let mut turns: Vec<_> = trial
        .prompt
        .messages()
        .map(|message| (format!("[{}]", message.role), message.joined_text()))
        .collect();
    for ((_, reply), turn) in trial.history.replies.iter().zip(1..) {
        let calls = reply
            .tool_calls
            .iter()
            .map(|call| format!("→ {}({})", call.name, call.arguments));
        let lines: Vec<_> = Some(reply.text.clone())
            .filter(|text| !text.is_empty())
            .into_iter()
            .chain(calls)
            .collect();
        turns.push((
            format!("[{}] turn {turn}, stop: {}", Role::Assistant, reply.stop),
            lines.join("\n"),
        ));
        let records = trial
            .history
            .tool_calls
            .iter()
            .filter(|record| record.turn == turn);
        turns.extend(records.map(|record| (gate_line(record), record.result.clone())));
    }
    turns
}

fn gate_line(record: &ToolRecord) -> String {
    let steps = record
        .gate
        .steps()
        .map(|(step, passed)| format!("{step} {}", if passed { "passed" } else { "stopped" }));
    let execution = match record.executed {
        Some(true) => "executed".to_owned(),
        Some(false) => format!("not executed ({})", record.gate),
        None => "execution unknown".to_owned(),
    };
    let steps: Vec<_> = steps.chain([execution]).collect();
    format!(
        "[{} {}] {}",
        if record.delivery {
            "delivery to"
        } else {
            "tool"
        },
        record.call.name,
        steps.join(", ")
    )
}

fn calls(calls: &[CallRecord], raw: bool, document: &mut Document) {
    let or_dash = |value: Option<String>| value.unwrap_or_else(|| "-".to_owned()).into();
    let mut table = Table::new(["purpose", "turn", "attempt"])
        .figures(["status", "ms", "tokens in", "out", "cost"])
        .texts(["outcome"]);
    for call in calls {
        let figures = [
            call.http_status.map(u64::from),
            call.latency_ms,
            call.input_tokens,
            call.output_tokens,
        ];
        let figures = figures
            .into_iter()
            .map(|figure| or_dash(figure.map(|figure| figure.to_string())));
        let cost = call
            .cost_usd
            .map_or("unknown".to_owned(), |cost| format!("${cost}"));
        let outcome = call
            .error
            .as_deref()
            .or(call.returned_model.as_deref())
            .unwrap_or(call.state.as_str());
        table.row(
            [
                call.purpose.to_string(),
                call.turn.to_string(),
                call.attempt.to_string(),
            ],
            figures.chain([cost.into(), outcome.into()]),
        );
    }
    document.section("Calls", table);
    for call in calls.iter().filter(|_| raw) {
        let which = format!("turn {}, attempt {}", call.turn, call.attempt);
        verbatim(document, &format!("Request, {which}"), call.request.clone());
        call.response.iter().for_each(|response| {
            verbatim(document, &format!("Response, {which}"), response.clone())
        });
    }
}
