//! One trial: its conversation, its labels, its verdicts and its calls.

use repeval_core::{Finding, Labels, Layer, Score, Status, Verdict, Word};
use repeval_storage::{Position, RunFile, Scoring, TrialReader, TrialRecord};

use super::{answer_in_text, calls, conversation, grades, renamed_tools, write_verbatim};
use crate::wording::drafts;
use crate::{Document, Error};

/// Whether to show the raw bodies that each call sent and received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bodies {
    Hidden,
    Shown,
}

pub fn show_trial(
    run: &RunFile,
    scoring: &Scoring,
    position: Position,
    bodies: Bodies,
) -> Result<Document, Error> {
    let mut reader = TrialReader::new(vec![scoring.id]);
    let outcome = run.outcome(scoring.id, position)?;
    let record = run.trial_record(&mut reader, scoring.id, outcome)?;
    let TrialRecord { trial, score, .. } = &record;
    let calls = run.calls_of(position)?;

    let mut document = Document::default();
    write_head(run, &record, &mut document)?;
    for turn in conversation(trial, run.experiment.model_of(trial.cell), &calls) {
        write_verbatim(&mut document, turn.speaker, turn.text);
    }
    if let Some(answer) = answer_in_text(run, &record) {
        write_verbatim(&mut document, "Answer", answer.to_string());
    }
    write_labels(&trial.task.labels, score, &mut document);
    if trial.status != Status::Pending {
        write_verdicts(score, scoring, &mut document);
        grades::write(score, &mut document);
    }
    if !score.findings.is_empty() {
        document.heading("Findings");
        document.list(score.findings.iter().map(describe_finding).collect());
    }

    document.section("Calls", calls::table(&calls));
    if bodies == Bodies::Shown {
        calls::write_bodies(calls, &mut document);
    }
    Ok(document)
}

fn write_head(run: &RunFile, record: &TrialRecord, document: &mut Document) -> Result<(), Error> {
    let trial = &record.trial;
    document.heading(format!("Trial {}: {}", trial.id, trial.status));
    let mode = run.experiment.known_mode(trial.cell);
    document.paragraph(format!(
        "Task {family}/{task}, repeat {repeat}; model {model}; condition {condition}{mode}.",
        family = trial.task.family,
        task = trial.task.id,
        repeat = trial.repeat,
        model = run.experiment.model_of(trial.cell).name,
        condition = run.experiment.condition_of(trial.cell).name,
        mode = mode.map(|mode| format!(" ({mode})")).unwrap_or_default(),
    ));
    if let Some((import, imported)) = run.experiment.import.as_ref().zip(trial.imported.as_ref()) {
        let file = &import.files[imported.file].name;
        document.paragraph(format!("Imported from {file}:{}.", imported.number));
    }
    if let Some(source) = &trial.reused_from
        && let Some(started_at) = &record.started_at
    {
        document.paragraph(format!(
            "Reused from the run {source}, where it began at {started_at}."
        ));
    }
    for file in &trial.task.extras.attachments {
        let name = run.file_name(&file.sha256)?;
        document.paragraph(format!(
            "Attached: {name} ({}, {} bytes).",
            file.media_type, file.bytes
        ));
    }
    for tool in renamed_tools(&trial.task.extras) {
        document.paragraph(format!(
            "The tool `{}` was sent as `{}`.",
            tool.spec.name, tool.wire_name
        ));
    }
    Ok(())
}

fn write_labels(labels: &Labels, score: &Score, document: &mut Document) {
    if let Some(expected) = &labels.expect {
        write_verbatim(document, "Expected", expected.to_string());
        if let Some(draft) = &labels.draft {
            document.paragraph(drafts::describe_one(draft, expected));
        }
    }
    if let Some(expected) = &labels.decision {
        let stated = score.stated_decision.as_deref().unwrap_or("none");
        let decisions = format!("expected {expected}, stated {stated}");
        write_verbatim(document, "Decision", decisions);
    }
}

fn write_verdicts(score: &Score, scoring: &Scoring, document: &mut Document) {
    let mut verdicts: Vec<String> = Layer::all()
        .map(|layer| format!("{layer} {}", score.verdicts.of(layer)))
        .collect();
    if score.verdicts.recorded != Verdict::NotApplicable {
        verdicts.push(format!("reached elsewhere: {}", score.verdicts.recorded));
    }
    if let Some(has_succeeded) = score.success_repaired {
        let result = if has_succeeded { "success" } else { "failure" };
        verdicts.push(format!("after repair: {result}"));
    }
    let heading = if scoring.is_post_hoc() {
        format!("Verdicts (scoring {}, post hoc)", scoring.name)
    } else {
        format!("Verdicts (scoring {})", scoring.name)
    };
    write_verbatim(document, heading, verdicts.join(", "));
}

pub(crate) fn describe_finding(finding: &Finding) -> String {
    if finding.tolerated {
        format!("{} (tolerated): {}", finding.title(), finding.message)
    } else {
        format!("{}: {}", finding.title(), finding.message)
    }
}
