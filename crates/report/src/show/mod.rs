//! What `show` prints: one trial in full, or a list to choose from.

mod calls;
mod conversation;
mod grades;
mod list;
mod repair;
mod trial;

use repeval_core::{Extras, Function, Score};
use repeval_storage::{RunFile, TrialRecord};
use serde_json::Value;

pub(crate) use self::conversation::{TurnKind, conversation, input_of};
pub use self::list::list_trials;
pub(crate) use self::trial::describe_finding;
pub use self::trial::{Bodies, show_trial};
use crate::document::{Block, Document};

/// `None` where the reply held no JSON.
pub(crate) fn parsed_output(score: &Score) -> Option<Value> {
    serde_json::from_str(score.output.as_deref()?).ok()
}

/// The output, if it was read from an answer in text.
pub(crate) fn answer_in_text(run: &RunFile, record: &TrialRecord) -> Option<Value> {
    let family = run.experiment.family(&record.trial.task.family)?;
    record.trial.form(family, &run.experiment).text_at?;
    parsed_output(&record.score)
}

/// The task's tools that were sent under another name than their own.
pub(crate) fn renamed_tools(extras: &Extras) -> impl Iterator<Item = &Function> {
    let functions = extras.functions.iter();
    functions.filter(|function| function.wire_name != function.spec.name)
}

fn write_verbatim(document: &mut Document, heading: impl Into<String>, text: String) {
    document.heading(heading);
    document.push(Block::Verbatim(text));
}
