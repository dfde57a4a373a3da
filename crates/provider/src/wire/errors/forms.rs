//! Reads the table in `forms.toml`, and finds the row that an error fits.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::complaint::Complaint;
use crate::FaultKind;

const PUNCTUATION: [char; 5] = ['.', ',', ':', ';', '!'];

pub(super) static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("forms.toml")).expect("the tests read the same table")
});

static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = format!("^(?-u:{})", TABLE.wrappers.join("|"));
    Regex::new(&pattern).expect("the tests compile the same pattern")
});

#[derive(Deserialize)]
pub(super) struct Table {
    wrappers: Vec<String>,
    pub(super) forms: Vec<Form>,
}

/// A row. The head of the table explains its columns.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Form {
    #[cfg_attr(not(test), expect(dead_code, reason = "it is for the table's reader"))]
    pub(super) senders: String,
    statuses: Option<Vec<String>>,
    codes: Option<Vec<String>>,
    params: Option<Vec<String>>,
    pub(super) opens: Option<Vec<String>>,
    generation: Option<Vec<String>>,
    has: Option<Vec<String>>,
    pub(super) means: Meaning,
    pub(super) advice: Option<String>,
    #[cfg_attr(not(test), expect(dead_code, reason = "they are for the tests"))]
    pub(super) examples: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Meaning {
    /// Asking again would hide the very failure that is being measured.
    Reply(Outcome),
    Fault(FaultKind),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Outcome {
    Malformed,
    Truncated,
    Empty,
    Refusal,
    Filtered,
    /// Filtered before anything was generated.
    BlockedPrompt,
}

pub(super) fn form_of(complaint: &Complaint) -> Option<&'static Form> {
    TABLE.forms.iter().find(|form| form.fits(complaint))
}

/// The rest of a message that starts with a gateway's own words.
pub(super) fn without_wrapper(message: &str) -> Option<&str> {
    let wrapper = WRAPPER.find(message)?;
    Some(&message[wrapper.end()..])
}

impl Form {
    fn fits(&self, complaint: &Complaint) -> bool {
        let marks = [
            column_fits(&self.codes, &complaint.codes, is_like),
            column_fits(&self.params, &complaint.params, is_like),
            column_fits(&self.opens, &complaint.wordings, opens),
            column_fits(&self.generation, complaint.generation.as_slice(), opens),
            column_fits(&self.has, &complaint.bodies, |pointer, body| {
                body.pointer(pointer).is_some()
            }),
        ];
        if marks.contains(&Some(false)) {
            return false;
        }
        let Some(status) = complaint.status else {
            return marks.contains(&Some(true));
        };
        column_fits(&self.statuses, &[status.to_string()], is_like) != Some(false)
    }
}

/// `None` if the row has no such column.
fn column_fits<T>(
    column: &Option<Vec<String>>,
    found: &[T],
    fits: impl Fn(&str, &T) -> bool,
) -> Option<bool> {
    let is_found = |entry: &String| found.iter().any(|mark| fits(entry, mark));
    Some(column.as_ref()?.iter().any(is_found))
}

/// A quotation mark is part of its word, so a message that opens by quoting fits no phrase.
fn opens(phrase: &str, message: &impl AsRef<str>) -> bool {
    let mut words = message.as_ref().split_whitespace();
    phrase.split(' ').all(|pattern| {
        words
            .next()
            .is_some_and(|word| is_like(pattern, &word.trim_end_matches(PUNCTUATION)))
    })
}

fn is_like(pattern: &str, word: &impl AsRef<str>) -> bool {
    let word = word.as_ref().to_ascii_lowercase();
    let fixed = pattern.trim_matches('*');
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => word.contains(fixed),
        (true, false) => word.ends_with(fixed),
        (false, true) => word.starts_with(fixed),
        (false, false) => word == fixed,
    }
}
