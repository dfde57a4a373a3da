//! A task → the cells of its row in a sheet of drafts.
//!
//! The sheet is opened in a spreadsheet, saved, and read again. Whatever a spreadsheet would run,
//! round or reformat is written as JSON, which it leaves alone.

use indexmap::IndexMap;
use repeval_core::text::excerpt;
use repeval_core::{Draft, Task};
use serde_json::{Map, Value, json};

use crate::export::spreadsheet::MAX_CELL_CHARS;

/// A spreadsheet saves a number as it shows it, which is in at most so many characters.
const MAX_NUMBER_CHARS: usize = 11;
/// A spreadsheet, or the reader of labels, takes these for something other than text.
const RESERVED_WORDS: [&str; 12] = [
    "true", "false", "wahr", "falsch", "vrai", "faux", "null", "none", "n/a", "na", "nan", "inf",
];
/// As in `September 30, 2026 11:59 PM`, which a spreadsheet takes for a date.
const MAX_DATE_CHARS: usize = 30;

/// By their titles.
pub(super) type Cells = IndexMap<String, String>;

/// The label that only `output` meets. `None` if that would judge nothing, or not fit in a cell.
pub(super) fn label_for(output: &Value) -> Option<Value> {
    let is_nothing = output.is_null() || output.as_object().is_some_and(Map::is_empty);
    let fits = output.to_string().chars().count() <= MAX_CELL_CHARS;
    (fits && !is_nothing).then(|| without_operators(output))
}

/// Whether the inputs can have a column for each key.
pub(super) fn inputs_share_keys(tasks: &[Task]) -> bool {
    let first = tasks.first().and_then(|task| parts(&task.input));
    let has_its_keys = |task: &Task| match (first, task.input.as_object()) {
        (Some(first), Some(other)) => first.keys().eq(other.keys()),
        _ => false,
    };
    tasks.iter().all(has_its_keys)
}

pub(super) fn of_task(task: &Task, has_input_columns: bool, label_depth: usize) -> Cells {
    let mut cells = Cells::from([("id".to_owned(), text_cell(&task.id))]);
    match parts(&task.input).filter(|_| has_input_columns) {
        Some(fields) => {
            for (key, value) in fields {
                cells.insert(format!("input.{key}"), input_cell(value));
            }
        }
        None => cells.extend([("input".to_owned(), input_cell(&task.input))]),
    }
    if let Some(label) = &task.labels.expect {
        cells.extend(of_label(label, label_depth));
    }
    for (title, text) in [("decision", &task.labels.decision), ("group", &task.group)] {
        cells.extend(
            text.as_deref()
                .map(|text| (title.to_owned(), text_cell(text))),
        );
    }
    for (name, text) in &task.tags {
        cells.insert(format!("tags.{name}"), text_cell(text));
    }
    let mark = task.labels.draft.as_ref().map(Draft::to_string);
    cells.insert(
        Draft::TITLE.to_owned(),
        text_cell(&mark.unwrap_or_default()),
    );
    cells
}

pub(super) fn of_label(label: &Value, depth: usize) -> Cells {
    let mut cells = Cells::new();
    add_label("expect".to_owned(), label, depth, &mut cells);
    cells
}

/// One that a title can hold, and that no reader takes for a path or an item's number.
pub(super) fn is_plain_key(key: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | ' ');
    key.contains(char::is_alphabetic) && key.chars().all(is_plain) && key.trim() == key
}

fn add_label(title: String, label: &Value, depth: usize, cells: &mut Cells) {
    if let Some(fields) = parts(label).filter(|_| depth > 0) {
        for (key, field) in fields {
            add_label(format!("{title}.{key}"), field, depth - 1, cells);
        }
        return;
    }
    let cell = match label {
        // A blank cell would not be judged.
        Value::String(text) if text.trim().is_empty() => literal(label).to_string(),
        _ => value_cell(label),
    };
    cells.insert(title, cell);
}

/// The fields of an object that can be spread over columns.
fn parts(value: &Value) -> Option<&Map<String, Value>> {
    let fields = value.as_object()?;
    (!fields.is_empty() && fields.keys().all(|key| is_plain_key(key))).then_some(fields)
}

/// The start of a long one is enough to correct by. `$cut` is no operator, so the sheet is refused
/// as a file of tasks until the input is put back.
fn input_cell(input: &Value) -> String {
    let cell = value_cell(&without_operators(input));
    if cell.chars().count() <= MAX_CELL_CHARS {
        return cell;
    }
    json!({ "$cut": excerpt(&cell, MAX_CELL_CHARS / 2) }).to_string()
}

fn value_cell(value: &Value) -> String {
    match value {
        Value::String(text) => text_cell(text),
        Value::Number(number) if number.to_string().len() > MAX_NUMBER_CHARS => {
            literal(value).to_string()
        }
        other => other.to_string(),
    }
}

fn text_cell(text: &str) -> String {
    if text.is_empty() || stays_text(text) {
        text.to_owned()
    } else {
        json!(text).to_string()
    }
}

fn stays_text(text: &str) -> bool {
    let has_control_code = text.contains(|c: char| c.is_control() && c != '\n');
    text.starts_with(char::is_alphabetic)
        && text.trim_end() == text
        && !has_control_code
        && !RESERVED_WORDS.contains(&text.to_lowercase().as_str())
        && !may_be_a_date(text)
}

/// As `May 5` or `SEPT2`.
fn may_be_a_date(text: &str) -> bool {
    const MONTHS: [&str; 12] = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ];
    let lowered = text.to_lowercase();
    text.len() <= MAX_DATE_CHARS
        && text.contains(char::is_numeric)
        && MONTHS.iter().any(|month| lowered.starts_with(month))
}

/// A key that starts with `$` is data here, and must not be read as an operator.
fn without_operators(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_operators).collect(),
        Value::Object(fields) if fields.keys().any(|key| key.starts_with('$')) => literal(value),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.clone(), without_operators(field)))
            .collect(),
        other => other.clone(),
    }
}

fn literal(value: &Value) -> Value {
    json!({ "$literal": value })
}
