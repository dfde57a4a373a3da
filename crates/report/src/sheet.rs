//! The sheet that reviewers fill in. It shows no model, condition, label or automatic verdict.

use std::collections::HashMap;
use std::io::Write;

use repeval_core::text::excerpt;
use repeval_core::{Cause, Ending, Hasher, Ruling, Status, json};
use repeval_storage::{Position, RunFile, Scoring, TrialReader};
use serde_json::Value;

use crate::export::{inert, unwrap_io};
use crate::{Error, Reviews};

/// Excel holds 32,767 UTF-16 units in a cell, and a character may take two.
const MAX_CELL_CHARS: usize = 16_000;

/// Which trials a sheet has.
pub struct Draw {
    /// Any of these; empty for every trial that has a reply.
    pub causes: Vec<Cause>,
    pub only_disputes: bool,
    pub sample: Option<usize>,
    pub seed: u64,
}

/// It does not lead to the trial without the run, and no spreadsheet takes it for a number or a date.
pub fn sheet_id(run: &RunFile, trial: &str) -> String {
    format!(
        "r-{}",
        &Hasher::default().bytes(&run.suite_hash).bytes(trial).hex()[..12]
    )
}

impl Draw {
    /// Shuffled. With one seed, a larger sample holds a smaller one.
    pub fn trials(&self, run: &RunFile, scoring: &Scoring) -> Result<Vec<Position>, Error> {
        let (mut drawn, rulings) = (Vec::new(), Reviews::load(run)?.rulings());
        run.each_outcome(scoring.id, |outcome| {
            let has_cause = self.causes.is_empty()
                || outcome
                    .findings
                    .iter()
                    .any(|finding| self.causes.contains(&finding.cause));
            let is_wanted = has_cause
                && (!self.only_disputes || rulings.get(&outcome.id) == Some(&Ruling::Disputed));
            if is_wanted && outcome.status == Status::Replied {
                drawn.push((
                    Hasher::default()
                        .bytes(self.seed.to_le_bytes())
                        .bytes(&outcome.id)
                        .finish(),
                    outcome.position,
                ));
            }
            Ok::<_, Error>(())
        })?;
        drawn.sort_unstable();
        Ok(drawn
            .into_iter()
            .take(self.sample.unwrap_or(usize::MAX))
            .map(|(_, position)| position)
            .collect())
    }
}

/// With `notes`, an adjudicator also sees what the reviewers wrote, without their names.
pub fn write_sheet(
    run: &RunFile,
    scoring: &Scoring,
    trials: &[Position],
    notes: bool,
    output: &mut dyn Write,
) -> Result<(), Error> {
    let all_reviews = Reviews::load(run)?;
    let reviews: HashMap<_, _> = all_reviews
        .trials()
        .filter(|_| notes)
        .map(|one| (one.position, one.reviews))
        .collect();
    // Without the mark, Excel reads UTF-8 as its own code page.
    output.write_all("\u{feff}".as_bytes())?;
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(output);
    let titles = ["id", "input", "output", "verdict", "note", "schema"];
    writer
        .write_record(titles.into_iter().chain(notes.then_some("reviews")))
        .map_err(unwrap_io)?;
    let mut reader = TrialReader::new(vec![scoring.id]);
    for position in trials {
        let outcome = run.outcome(scoring.id, *position)?;
        // One schema for a task under every condition, or a variant would give its condition away.
        let schema = run.first_schema(outcome.task)?;
        let record = run.trial_record(&mut reader, scoring.id, outcome)?;
        let (trial, task) = (&record.trial, &record.trial.task);
        let parsed = record
            .score
            .output
            .as_deref()
            .and_then(|output| serde_json::from_str::<Value>(output).ok());
        let written = || match run.tries(trial)?.first.ending {
            Ending::Reply(reply) => Some(
                reply
                    .answer(run.experiment.cells[trial.cell].output)
                    .to_owned(),
            ),
            Ending::Error { .. } => None,
        };
        let documents = task
            .documents
            .iter()
            .map(|(id, document)| format!("\n\ndocument {id}: {}", readable(document)));
        let history = task
            .extras
            .history
            .iter()
            .map(|turn| format!("{}: {}\n", turn.role, turn.joined_text()));
        let files = task
            .extras
            .attachments
            .iter()
            .map(|file| Ok(format!("\nattached: {}", run.file_name(&file.sha256)?)));
        let input = history
            .chain([readable(&task.input)])
            .chain(documents)
            .map(Ok)
            .chain(files)
            .collect::<Result<_, Error>>()?;
        let functions: Vec<_> = task
            .extras
            .functions
            .iter()
            .map(|function| &function.spec)
            .collect();
        let schema = if functions.is_empty() {
            schema
        } else {
            json::to_text(&functions)
        };
        let output = parsed
            .map(|output| format!("{output:#}"))
            .or_else(written)
            .unwrap_or_default();
        let said = reviews.get(position).map(|reviews| {
            let line = |review: &repeval_storage::Review| {
                format!(
                    "{} {}",
                    if review.passes { "pass:" } else { "fail:" },
                    review.note.as_deref().unwrap_or("(no note)")
                )
            };
            reviews.iter().map(line).collect::<Vec<_>>().join("\n")
        });
        let cells = [
            sheet_id(run, &trial.id),
            input,
            output,
            String::new(),
            String::new(),
            schema,
        ]
        .into_iter()
        .chain(said);
        writer
            .write_record(cells.map(|text| inert(&excerpt(&text, MAX_CELL_CHARS)).into_owned()))
            .map_err(unwrap_io)?;
    }
    Ok(writer.flush()?)
}

fn readable(value: &Value) -> String {
    match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| format!("{key}: {}", json::plain(value)))
            .collect::<Vec<_>>()
            .join("\n"),
        other => json::plain(other),
    }
}
