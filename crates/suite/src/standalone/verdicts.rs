//! What people or models said of outputs: a review sheet, and labelled outputs for a judge.

use std::path::Path;

use repeval_core::json;
use serde_json::Value;

use super::read_records;
use crate::problems::Log;
use crate::records::{Keys, Layout, Record, scalar_text};
use crate::{Loaded, Problems};

const PASS_WORDS: &[&str] = &[
    "pass", "passed", "right", "correct", "ok", "yes", "y", "true", "wahr", "1", "✓",
];
const FAIL_WORDS: &[&str] = &[
    "fail",
    "failed",
    "wrong",
    "incorrect",
    "no",
    "n",
    "false",
    "falsch",
    "0",
    "✗",
];
const OPEN_WORDS: &[&str] = &["", "unsure", "skip", "?"];

pub struct SheetRow {
    /// `file:row`, for messages.
    pub place: String,
    pub id: String,
    /// `None` where the reviewer left it open.
    pub passes: Option<bool>,
    pub note: Option<String>,
    /// The mark of how its sheet was drawn, if it has one.
    pub draw: Option<String>,
}

pub struct LabelledOutput {
    /// `file:row`, for messages.
    pub place: String,
    pub family: Option<String>,
    /// One of the run's tasks, unless there is an `input`.
    pub task: Option<String>,
    pub input: Option<Value>,
    /// As a reply's text.
    pub output: String,
    pub passes: bool,
}

/// A review sheet that a reviewer has filled in.
pub fn load_review_sheet(path: &Path) -> Result<Loaded<Vec<SheetRow>>, Problems> {
    let layout = Layout::plain("id", &["id", "verdict", "note", "draw"]);
    load_rows(path, &layout, read_sheet_row)
}

/// Outputs with known verdicts, which a judge is calibrated on.
pub fn load_labelled_outputs(path: &Path) -> Result<Loaded<Vec<LabelledOutput>>, Problems> {
    let own = ["output", "verdict", "task", "family", "id", "note"];
    let layout = Layout::plain("output", &own);
    load_rows(path, &layout, read_labelled_output)
}

fn load_rows<T>(
    path: &Path,
    layout: &Layout<'_>,
    read_row: fn(Record<'_>) -> Option<T>,
) -> Result<Loaded<Vec<T>>, Problems> {
    let log = Log::default();
    let rows = read_records(path, layout, &log).map(|records| {
        let rows = records.iter("a row", Keys::Any, &log);
        rows.filter_map(read_row).collect()
    });
    log.finish(rows)
}

fn read_sheet_row(mut row: Record<'_>) -> Option<SheetRow> {
    let note = row.take("note").as_ref().and_then(scalar_text);
    let draw = row.take("draw").as_ref().and_then(scalar_text);
    let id = row.require("id").name("id");
    let mark = read_mark(&mut row)?;
    Some(SheetRow {
        place: row.place.to_string(),
        id: id?,
        passes: mark.passes(),
        note,
        draw,
    })
}

fn read_labelled_output(mut row: Record<'_>) -> Option<LabelledOutput> {
    let output = row.require("output").take("output");
    let family = row.name("family");
    let task = row.name("task");
    let input = row.take("input");
    if task.is_none() && input.is_none() {
        row.error(
            "say what the output is for: name one of the run's tasks under `task`, or give an \
             `input`",
        );
    }
    let Some(passes) = read_mark(&mut row)?.passes() else {
        row.error("give it a `verdict`, pass or fail");
        return None;
    };
    Some(LabelledOutput {
        place: row.place.to_string(),
        family,
        task,
        input,
        output: json::plain(&output?),
        passes,
    })
}

/// What a row has under `verdict`.
enum Mark {
    Pass,
    Fail,
    Open,
}

impl Mark {
    fn passes(self) -> Option<bool> {
        match self {
            Self::Pass => Some(true),
            Self::Fail => Some(false),
            Self::Open => None,
        }
    }
}

fn read_mark(row: &mut Record<'_>) -> Option<Mark> {
    let Some(value) = row.take("verdict") else {
        return Some(Mark::Open);
    };
    let written = scalar_text(&value).unwrap_or_else(|| value.to_string());
    let word = written.trim().trim_end_matches('.').to_lowercase();
    for (words, mark) in [
        (PASS_WORDS, Mark::Pass),
        (FAIL_WORDS, Mark::Fail),
        (OPEN_WORDS, Mark::Open),
    ] {
        if words.contains(&word.as_str()) {
            return Some(mark);
        }
    }
    row.error(format!(
        "column `verdict`: `{written}` is not a verdict; write pass or fail, or leave it empty"
    ));
    None
}
