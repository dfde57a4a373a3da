//! A task's `expect`, `expect_calls` and `decision`.

use std::sync::Arc;

use repeval_core::{Condition, Label, Labels, Prompt, Schema};
use repeval_scorer::{Shape, known_part, label_within};
use serde_json::{Map, Value};

use crate::records::{Record, RespellError, respell};

pub(crate) const EMPTY_EXPECT: &str =
    "`expect` is empty, so no value is judged here; label a field, or leave `expect` out";

/// One condition's schema knows none of a task's labels, though another's does.
#[derive(Debug, thiserror::Error)]
#[error(
    "under `{condition}` the schema has none of this task's labelled fields, so any answer would \
     pass there; label one that it has"
)]
pub(super) struct UnjudgedCondition {
    condition: String,
}

/// A label has nothing at the place where an answer in text stands.
#[derive(Debug, thiserror::Error)]
#[error(
    "an answer in text gives only {0}, for which this task has no label, so any answer would pass; \
     label it"
)]
pub(crate) struct UnjudgedText(String);

/// `at` is the place of an answer in text.
pub(crate) fn check_reaches(expect: &Value, at: &str) -> Result<(), UnjudgedText> {
    match label_within(expect, at) {
        Some(_) => Ok(()),
        None => Err(UnjudgedText(at.to_owned())),
    }
}

/// The record's labels, with `kept` standing for those that it does not mention.
pub(crate) fn read(record: &mut Record<'_>, kept: &Labels) -> Labels {
    let decision = if record.has("decision") {
        record.name("decision")
    } else {
        kept.decision.clone()
    };
    let expect = if record.has("expect_calls") {
        record.take("expect_calls")
    } else if record.has("expect") {
        record.take("expect")
    } else {
        kept.expect.clone()
    };
    let expect = expect.and_then(|expect| checked(expect, record));
    let draft = match record.name("draft") {
        Some(mark) => record.check(mark.parse()),
        None => kept.draft.clone(),
    };
    Labels {
        expect,
        decision,
        draft,
    }
}

/// `expect`, if it is well formed and judges something.
fn checked(expect: Value, record: &Record<'_>) -> Option<Value> {
    record.check(Label::parse(&expect))?;
    // An `expect` without keys judges nothing, and must not count as a pass.
    if expect.as_object().is_some_and(Map::is_empty) {
        record.warn(EMPTY_EXPECT);
        return None;
    }
    Some(expect)
}

/// Respells the labels for the schemas of `prompts`.
pub(super) fn respell_for(labels: &mut Labels, prompts: &[Prompt]) -> Result<(), RespellError> {
    let mut schemas: Vec<_> = prompts.iter().map(|prompt| &prompt.setup.schema).collect();
    schemas.dedup_by_key(|schema| Arc::as_ptr(schema));
    let shapes: Vec<_> = schemas
        .into_iter()
        .map(|schema| Shape::of(&schema.value))
        .collect();
    respell(labels, &shapes)
}

/// Drops `expect` if no condition's schema knows any of it. It is a mistake if only some know none.
pub(super) fn drop_if_unknown(
    labels: &mut Labels,
    prompts: &[Prompt],
    conditions: &[Condition],
) -> Result<(), UnjudgedCondition> {
    let unjudged: Vec<_> = conditions
        .iter()
        .zip(prompts)
        .filter(|(_, prompt)| are_all_unknown(labels, &prompt.setup.schema))
        .map(|(condition, _)| condition)
        .collect();
    let Some(first) = unjudged.first() else {
        return Ok(());
    };
    if unjudged.len() < conditions.len() {
        return Err(UnjudgedCondition {
            condition: first.name.clone(),
        });
    }
    labels.expect = None;
    Ok(())
}

/// Where every label is skipped, nothing is judged, and that must not count as a pass.
pub(crate) fn are_all_unknown(labels: &Labels, schema: &Schema) -> bool {
    let Some(Ok(label)) = labels.expect.as_ref().map(Label::parse) else {
        return false;
    };
    known_part(label, &Shape::of(&schema.value)).is_none()
}
