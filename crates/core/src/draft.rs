//! Labels that began as a model's outputs, for a person to correct.

use std::fmt;
use std::str::FromStr;

use serde_json::Value;

use crate::{Hasher, json};

const DIGEST_DIGITS: usize = 12;

/// Where a label came from. It travels in a cell of the sheet, as `MODEL × CONDITION #DIGEST`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    /// The model and the condition.
    pub source: String,
    /// Of the label as it was drafted.
    digest: String,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not the mark that `review draft` wrote; put that back, or empty the cell if the \
     label is your own"
)]
pub struct BrokenDraft(String);

impl Draft {
    /// The title of the column of marks, by which a sheet of drafts is known.
    pub const TITLE: &str = "draft (keep this column)";

    pub fn of(label: &Value, source: String) -> Self {
        let digest = digest(label);
        Self { source, digest }
    }

    /// Whether `label` is still what was drafted.
    pub fn is(&self, label: &Value) -> bool {
        self.digest == digest(label)
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} #{}", self.source, self.digest)
    }
}

impl FromStr for Draft {
    type Err = BrokenDraft;

    fn from_str(mark: &str) -> Result<Self, BrokenDraft> {
        match mark.rsplit_once(" #") {
            Some((source, digest)) if digest.len() == DIGEST_DIGITS => Ok(Self {
                source: source.to_owned(),
                digest: digest.to_owned(),
            }),
            _ => Err(BrokenDraft(mark.to_owned())),
        }
    }
}

/// Sheets that were handed out depend on it, so it must never change.
fn digest(label: &Value) -> String {
    let mut meaning = meaning(label);
    meaning.sort_all_objects();
    Hasher::default().json(&meaning).hex()[..DIGEST_DIGITS].to_owned()
}

/// Without what only spells a value: a spreadsheet saves 1.50 as 1.5, and a cell may need `$literal`.
fn meaning(label: &Value) -> Value {
    match label {
        Value::Number(number) => {
            let exact = json::decimal(&number.to_string());
            let shortest = exact.map(|exact| exact.normalized().to_scientific_notation());
            let shortest = shortest.and_then(|text| text.parse().ok());
            Value::Number(shortest.unwrap_or_else(|| number.clone()))
        }
        Value::Array(items) => items.iter().map(meaning).collect(),
        Value::Object(fields) => match fields.get("$literal") {
            Some(value) if fields.len() == 1 => meaning(value),
            _ => fields
                .iter()
                .map(|(key, field)| (key.clone(), meaning(field)))
                .collect(),
        },
        other => other.clone(),
    }
}
