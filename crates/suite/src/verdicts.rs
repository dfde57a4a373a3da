//! What people or models said of outputs: a review sheet that comes back, and labelled outputs for a judge.

use std::path::Path;

use serde_json::Value;

use crate::files::Files;
use crate::problem::Log;
use crate::records::{Layout, Record, Records, scalar_text};
use crate::{Problem, Problems};

pub struct SheetRow {
    /// `file:row`, for messages.
    pub place: String,
    pub id: String,
    /// `None` where the reviewer left it open.
    pub passes: Option<bool>,
    pub note: Option<String>,
}

pub struct LabelledOutput {
    pub place: String,
    pub family: Option<String>,
    /// One of the run's tasks, unless there is an `input`.
    pub task: Option<String>,
    pub input: Option<Value>,
    /// As a reply's text.
    pub output: String,
    pub passes: bool,
}

pub fn load_review_sheet(path: &Path) -> Result<(Vec<SheetRow>, Vec<Problem>), Problems> {
    load(
        path,
        &Layout::plain("id", &["id", "verdict", "note"]),
        |mut record| {
            let note = record.take("note").as_ref().and_then(scalar_text);
            let (id, passes) = (record.require("id").name("id"), verdict(&mut record));
            Some(SheetRow {
                place: record.place.to_string(),
                id: id?,
                passes: passes?,
                note,
            })
        },
    )
}

pub fn load_labelled_outputs(path: &Path) -> Result<(Vec<LabelledOutput>, Vec<Problem>), Problems> {
    load(
        path,
        &Layout::plain(
            "output",
            &["output", "verdict", "task", "family", "id", "note"],
        ),
        |mut record| {
            let output = record.require("output").take("output");
            let (family, task, input) = (
                record.name("family"),
                record.name("task"),
                record.take("input"),
            );
            if task.is_none() && input.is_none() {
                record.error("say what the output is for: name one of the run's tasks under `task`, or give an `input`");
            }
            let passes = verdict(&mut record)?;
            Some(LabelledOutput {
                passes: record
                    .check(passes.ok_or_else(|| "give it a `verdict`, pass or fail".to_owned()))?,
                output: output.map(|output| repeval_core::json::plain(&output))?,
                place: record.place.to_string(),
                family,
                task,
                input,
            })
        },
    )
}

fn load<T>(
    path: &Path,
    layout: &Layout<'_>,
    read: impl Fn(Record<'_>) -> Option<T>,
) -> Result<(Vec<T>, Vec<Problem>), Problems> {
    let (log, (files, name)) = (Log::default(), Files::beside(path, true));
    let records = Records::read(&files.place(&name), &name, &files, layout, &log);
    let rows = records.map(|records| {
        (0..records.len())
            .filter_map(|index| read(records.get(index, "a row", &[], &log)?))
            .collect()
    });
    log.finish(rows)
}

/// `None` after a mistake.
fn verdict(record: &mut Record<'_>) -> Option<Option<bool>> {
    let word = record
        .take("verdict")
        .map(|word| scalar_text(&word).unwrap_or_else(|| word.to_string()))
        .unwrap_or_default();
    record.check(
        match word.trim().trim_end_matches('.').to_lowercase().as_str() {
            "pass" | "passed" | "right" | "correct" | "ok" | "yes" | "y" | "true" | "wahr"
            | "1" | "✓" => Ok(Some(true)),
            "fail" | "failed" | "wrong" | "incorrect" | "no" | "n" | "false" | "falsch" | "0"
            | "✗" => Ok(Some(false)),
            "" | "unsure" | "skip" | "?" => Ok(None),
            _ => Err(format!(
                "column `verdict`: `{word}` is not a verdict; write pass or fail, or leave it empty"
            )),
        },
    )
}
