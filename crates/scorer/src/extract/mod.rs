//! Finds the JSON in a reply and names what it was wrapped in. The JSON itself is never altered.
//!
//! Most replies are nothing but JSON. In the others, `scan` finds every value that could be the
//! answer, and `choice` picks one.

mod choice;
mod prompted_calls;
mod scan;
mod written_call;

use std::borrow::Cow;

use repeval_core::json::{self, ParseError, Parsed};
use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding};
use serde_json::Value;

use crate::Contract;
use scan::{Candidate, Scan};
pub(crate) use written_call::holds_written_call;

/// A longer reply is `too_large`, unread.
pub const MAX_REPLY_BYTES: usize = 4 << 20;

/// How much of the text beside the JSON a finding quotes.
const MAX_PROSE_CHARS: usize = 60;

/// The only white space that JSON allows around a value.
const JSON_SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Default)]
pub(crate) struct Extraction<'a> {
    /// `None` if the reply holds no JSON that can be judged. A finding then says why.
    pub(crate) output: Option<Output<'a>>,
    pub(crate) findings: Vec<Finding>,
}

pub(crate) struct Output<'a> {
    /// Exactly as it stands in the reply, if that has it as JSON.
    pub(crate) text: Cow<'a, str>,
    pub(crate) value: Value,
}

/// Finds the output in `reply`, preferring a value of a kind that `contract` allows.
pub(crate) fn extract_for<'a>(contract: &Contract, reply: &'a str) -> Extraction<'a> {
    extract(reply, &|value| contract.shape().allows_kind_of(value))
}

/// `fits` says whether a value is of the wanted kind. It tells an answer from a footnote's `[1]`.
pub(crate) fn extract<'a>(reply: &'a str, fits: &dyn Fn(&Value) -> bool) -> Extraction<'a> {
    let mut extraction = Extraction::default();
    if let Some(finding) = too_large(reply) {
        extraction.findings.push(finding);
        return extraction;
    }
    if reply.trim().is_empty() {
        extraction.note(Cause::Empty, "the reply has no text");
        return extraction;
    }
    let whole = reply.trim_matches(JSON_SPACES);
    match json::parse(whole) {
        Err(ParseError::Syntax(error)) => extraction.search(reply, fits, &error),
        parsed => extraction.accept(whole, parsed),
    }
    extraction
}

pub(crate) fn too_large(reply: &str) -> Option<Finding> {
    let bytes = reply.len();
    if bytes <= MAX_REPLY_BYTES {
        return None;
    }
    let message = format!("the reply has {bytes} bytes; at most {MAX_REPLY_BYTES} are judged");
    Some(Finding::new(Cause::TooLarge, "", message))
}

/// The text of `reply` without its reasoning.
pub(crate) fn outside_reasoning(reply: &str) -> String {
    let scan = Scan::of(reply);
    let stretches = scan.outside_reasoning();
    stretches.map(|stretch| &reply[stretch]).collect()
}

impl<'a> Extraction<'a> {
    /// Looks inside a reply that, read as a whole, gave `syntax_error`.
    fn search(
        &mut self,
        reply: &'a str,
        fits: &dyn Fn(&Value) -> bool,
        syntax_error: &serde_json::Error,
    ) {
        let scan = Scan::of(reply);
        if !scan.reasoning.is_empty() {
            self.note(
                Cause::ReasoningTags,
                "the reply holds reasoning between tags",
            );
        }
        if let Some(chosen) = choice::choose(&scan, fits) {
            self.note_wrappers(&scan, &chosen);
            let text = &reply[chosen.json];
            self.accept(text, json::parse(text));
        } else if scan.is_only_reasoning() {
            self.note(Cause::Empty, "the reply has reasoning but no answer");
        } else {
            let error = scan.first_error.as_ref().unwrap_or(syntax_error);
            self.note(Cause::NotJson, format!("no JSON could be read: {error}"));
        }
    }

    fn note_wrappers(&mut self, scan: &Scan<'_>, chosen: &Candidate) {
        if chosen.is_fenced {
            self.note(Cause::CodeFence, "the JSON is inside a code fence");
        }
        if let Some(prose) = scan.prose_beside(chosen) {
            let prose = excerpt(prose, MAX_PROSE_CHARS);
            let mut message = format!("there is text beside the JSON: {prose:?}");
            if scan.candidates.len() > 1 {
                message += "; of several JSON values, the largest was judged";
            }
            self.note(Cause::SurroundingProse, message);
            return;
        }
        let is_padded = chosen.json.len() < scan.text.trim_matches(JSON_SPACES).len();
        if is_padded && self.findings.is_empty() {
            let message = "the JSON is padded with spaces that JSON forbids";
            self.note(Cause::SurroundingProse, message);
        }
    }

    /// Takes `text` as the output, if it could be `parsed`.
    fn accept(&mut self, text: &'a str, parsed: Result<Parsed, ParseError>) {
        let Parsed { value, duplicates } = match parsed {
            Ok(parsed) => parsed,
            Err(error) => {
                self.note(
                    cause_of(&error),
                    format!("the JSON cannot be judged: {error}"),
                );
                return;
            }
        };
        for path in duplicates {
            let message = "the key is given again; the last was judged";
            self.findings
                .push(Finding::new(Cause::DuplicateKey, path, message));
        }
        self.output = Some(Output {
            text: text.into(),
            value,
        });
    }

    /// Adds a finding about the reply as a whole.
    fn note(&mut self, cause: Cause, message: impl Into<String>) {
        self.findings.push(Finding::new(cause, "", message));
    }
}

fn cause_of(error: &ParseError) -> Cause {
    match error {
        ParseError::Syntax(_) => Cause::NotJson,
        ParseError::TooDeep => Cause::TooDeep,
        ParseError::HugeNumber => Cause::TooLarge,
    }
}
