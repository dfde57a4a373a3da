//! Answers in text: finds the answer in a reply, and makes of it an output like any other.
//!
//! `value` reads the answer as what the schema wants. `place` serves an answer that is only one
//! part of the output, and says what of the labels and the verifier still applies.

mod place;
mod value;

use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, Pattern, pointer};
use serde_json::{Value, json};

pub use self::place::label_within;
use crate::extract::{Extraction, Output, outside_reasoning, too_large};
use crate::{Case, Scorer};

/// How much of the patterns a finding quotes.
const MAX_PATTERN_CHARS: usize = 200;

impl Scorer {
    pub(crate) fn read_text_answer(&self, case: Case<'_>, reply: &str) -> Extraction<'static> {
        match self.text_output(case, reply) {
            Ok(value) => Extraction {
                output: Some(Output {
                    text: value.to_string().into(),
                    value,
                }),
                findings: Vec::new(),
            },
            Err(finding) => Extraction {
                output: None,
                findings: vec![finding],
            },
        }
    }

    fn text_output(&self, case: Case<'_>, reply: &str) -> Result<Value, Finding> {
        if let Some(finding) = too_large(reply) {
            return Err(finding);
        }
        if reply.trim().is_empty() {
            return Err(Finding::new(Cause::Empty, "", "the reply has no text"));
        }
        // A guess on the way is no answer, whether or not the server took the reasoning out.
        let said = outside_reasoning(reply);
        if said.trim().is_empty() {
            let message = "the reply has reasoning but no answer";
            return Err(Finding::new(Cause::Empty, "", message));
        }
        let answer = find_answer(said.trim(), self.verifier.extract_of(&case.family.name))?;

        let keys: Vec<_> = pointer::keys(case.form.place()).collect();
        let mut shape = case.contract.shape();
        for key in &keys {
            shape = shape.property(key);
        }
        let mut output = value::read(answer, &shape, self.verifier.decimal_comma);
        for key in keys.into_iter().rev() {
            output = json!({ key: output });
        }
        Ok(output)
    }
}

/// Without `patterns`, the whole text is the answer.
fn find_answer<'a>(text: &'a str, patterns: &[String]) -> Result<&'a str, Finding> {
    if patterns.is_empty() {
        return Ok(text);
    }
    for source in patterns {
        let pattern = Pattern::with_group(source).map_err(|error| {
            Finding::new(Cause::VerifierError, "", error.to_string()).of_rule("extract")
        })?;
        if let Some(answer) = last_group(text, &pattern) {
            return Ok(answer);
        }
    }
    let patterns = patterns.join("` or `");
    let quoted = excerpt(&patterns, MAX_PATTERN_CHARS);
    let message = format!("nothing in the reply matches `{quoted}`");
    Err(Finding::new(Cause::NoAnswer, "", message))
}

/// A match whose group 1 is blank holds no answer, and does not count.
fn last_group<'a>(text: &'a str, pattern: &Pattern) -> Option<&'a str> {
    let matches = pattern.regex().captures_iter(text);
    matches
        .filter_map(|groups| groups.get(1))
        .map(|group| group.as_str().trim())
        .filter(|answer| !answer.is_empty())
        .last()
}
