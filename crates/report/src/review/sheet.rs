//! The sheet that reviewers fill in. It shows no model, condition, label or automatic verdict.

use std::collections::HashMap;
use std::io::Write;

use repeval_core::text::excerpt;
use repeval_core::{AnswerKind, Ending, Hasher, Task, json};
use repeval_storage::{Position, Review, RunFile, Scoring, TrialReader, TrialRecord};
use serde_json::Value;

use super::rulings::verdict;
use super::{DrawMark, Reviews};
use crate::Error;
use crate::export::spreadsheet::{MAX_CELL_CHARS, inert, into_io_error, writer_for_people};
use crate::show::{answer_in_text, parsed_output};

/// So many digits of a hash make a row's id. Sheets that were handed out depend on it.
const ID_DIGITS: usize = 12;

/// Whether the sheet has what reviewers have written so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notes {
    Hidden,
    /// For an adjudicator, without the reviewers' names.
    Shown,
}

/// It does not lead to the trial without the run, and no spreadsheet takes it for a number or a
/// date.
pub fn sheet_id(run: &RunFile, trial: &str) -> String {
    let hash = Hasher::default().bytes(&run.suite_hash).bytes(trial).hex();
    format!("r-{}", &hash[..ID_DIGITS])
}

pub fn write_sheet(
    run: &RunFile,
    scoring: &Scoring,
    trials: &[Position],
    notes: Notes,
    mark: Option<DrawMark>,
    output: &mut dyn Write,
) -> Result<(), Error> {
    let reviews = Reviews::load(run)?;
    let mut titles = vec!["id", "input", "output", "verdict", "note", "schema"];
    let mut shown_reviews = HashMap::new();
    if notes == Notes::Shown {
        titles.push("reviews");
        for reviewed in reviews.trials() {
            shown_reviews.insert(reviewed.position, reviewed.reviews);
        }
    }
    if mark.is_some() {
        titles.push("draw");
    }

    let mut writer = writer_for_people(output)?;
    writer.write_record(titles).map_err(into_io_error)?;

    let mut reader = TrialReader::new(vec![scoring.id]);
    for position in trials {
        let mut cells = blank_row(run, scoring, &mut reader, *position)?;
        if let Some(reviews) = shown_reviews.get(position) {
            cells.push(without_names(reviews));
        }
        cells.extend(mark.map(|mark| mark.to_string()));
        let cells = cells.iter().map(|text| fit_for_cell(text));
        writer.write_record(cells).map_err(into_io_error)?;
    }
    Ok(writer.flush()?)
}

/// A trial's cells, with the verdict and the note left for the reviewer.
fn blank_row(
    run: &RunFile,
    scoring: &Scoring,
    reader: &mut TrialReader,
    position: Position,
) -> Result<Vec<String>, Error> {
    let outcome = run.outcome(scoring.id, position)?;
    let task_index = outcome.task;
    let record = run.trial_record(reader, scoring.id, outcome)?;
    let task = &record.trial.task;

    let id = sheet_id(run, &record.trial.id);
    let input = input(run, task)?;
    let output = output(run, &record);
    let verdict = String::new();
    let note = String::new();
    let schema = schema(run, task, task_index)?;
    Ok(vec![id, input, output, verdict, note, schema])
}

fn input(run: &RunFile, task: &Task) -> Result<String, Error> {
    let mut text = String::new();
    for turn in &task.extras.history {
        text += &format!("{}: {}\n", turn.role, turn.joined_text());
    }
    text += &readable(&task.input);
    for (id, document) in &task.documents {
        text += &format!("\n\ndocument {id}: {}", readable(document));
    }
    for file in &task.extras.attachments {
        text += &format!("\nattached: {}", run.file_name(&file.sha256)?);
    }
    Ok(text)
}

/// The reply's JSON, laid out alike for every model, or else the reply as it was written.
fn output(run: &RunFile, record: &TrialRecord) -> String {
    let imported = record.trial.imported.as_ref();
    if imported.is_some_and(|imported| imported.answer == AnswerKind::Absent) {
        return "(The reply was not recorded.)".to_owned();
    }
    if let Some(Value::String(answer)) = answer_in_text(run, record) {
        return answer;
    }
    if let Some(output) = parsed_output(&record.score) {
        return format!("{output:#}");
    }
    let mode = record.trial.mode(&run.experiment);
    match run.tries(&record.trial).map(|tries| tries.first.ending) {
        Some(Ending::Reply(reply)) => reply.answer(mode).to_owned(),
        Some(Ending::Error { .. }) | None => String::new(),
    }
}

/// The task's functions, or else its schema. That is the same under every condition, or a variant
/// would give its condition away.
fn schema(run: &RunFile, task: &Task, task_index: usize) -> Result<String, Error> {
    let functions = &task.extras.functions;
    if functions.is_empty() {
        return Ok(run.first_schema(task_index)?);
    }
    let specs: Vec<_> = functions.iter().map(|function| &function.spec).collect();
    Ok(json::to_text(&specs))
}

fn without_names(reviews: &[Review]) -> String {
    let mut lines = Vec::new();
    for review in reviews {
        let note = review.note.as_deref().unwrap_or("(no note)");
        lines.push(format!("{}: {note}", verdict(review)));
    }
    lines.join("\n")
}

/// An object as a line for each field, and text without quotes.
fn readable(value: &Value) -> String {
    let Value::Object(fields) = value else {
        return json::plain(value);
    };
    let lines: Vec<String> = fields
        .iter()
        .map(|(key, value)| format!("{key}: {}", json::plain(value)))
        .collect();
    lines.join("\n")
}

fn fit_for_cell(text: &str) -> String {
    inert(&excerpt(text, MAX_CELL_CHARS)).into_owned()
}
