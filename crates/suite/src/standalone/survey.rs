//! A first look at a user's task file, for `init`.

use std::path::Path;

use indexmap::IndexSet;
use repeval_scorer::Contract;
use serde_json::Value;

use super::read_records;
use crate::Problems;
use crate::files::paths;
use crate::problems::Log;
use crate::records::{Format, Layout};

/// Inputs of these names are for people, and are not put in the prompt.
const NOTE_KEYS: [&str; 4] = ["note", "notes", "comment", "comments"];

pub struct Survey {
    /// The keys of `input` that every task has, but for notes. Empty where it is no object.
    pub inputs: Vec<String>,
    /// The schema's top-level fields that no task has a label for.
    pub unlabelled: Vec<String>,
    /// Set where columns that are named like the schema's fields were taken as labels.
    pub converted: Option<Conversion>,
}

/// A table, rewritten so that its labels are marked as such.
pub struct Conversion {
    /// Those that became labels.
    pub columns: Vec<String>,
    /// All tasks.
    pub jsonl: String,
}

pub fn survey_tasks(path: &Path, contract: &Contract) -> Result<Survey, Problems> {
    let log = Log::default();
    let survey = survey(path, contract, &log);
    Ok(log.finish(survey)?.value)
}

fn survey(path: &Path, contract: &Contract, log: &Log) -> Option<Survey> {
    let mut layout = Layout::of_tasks(Some(contract.shape()), &[]);
    let as_written = Survey::of(&read_tasks(path, &layout, log)?, contract);
    if !Format::of(&paths::file_name(path)).is_table() {
        return Some(as_written);
    }

    // Left as input, a column that is named like a field would show the model its answer.
    layout.fields_are_labels = true;
    let tasks = read_tasks(path, &layout, log)?;
    let mut relabelled = Survey::of(&tasks, contract);
    let mut columns = as_written.inputs.clone();
    columns.retain(|key| !relabelled.inputs.contains(key));
    if columns.is_empty() || relabelled.inputs.is_empty() {
        return Some(as_written);
    }
    let jsonl = tasks.iter().map(|task| format!("{task}\n")).collect();
    relabelled.converted = Some(Conversion { columns, jsonl });
    Some(relabelled)
}

/// A record that is not JSON is passed over: loading the suite reports it.
fn read_tasks(path: &Path, layout: &Layout<'_>, log: &Log) -> Option<Vec<Value>> {
    let records = read_records(path, layout, log)?;
    let tasks = records
        .texts()
        .filter_map(|record| serde_json::from_str(record.json).ok());
    Some(tasks.collect())
}

impl Survey {
    fn of(tasks: &[Value], contract: &Contract) -> Self {
        Self {
            inputs: shared_inputs(tasks),
            unlabelled: unlabelled_fields(tasks, contract),
            converted: None,
        }
    }
}

fn shared_inputs(tasks: &[Value]) -> Vec<String> {
    let Some(first) = tasks.first().and_then(|task| task["input"].as_object()) else {
        return Vec::new();
    };
    first
        .keys()
        .filter(|key| !NOTE_KEYS.contains(&key.as_str()))
        .filter(|key| tasks.iter().all(|task| task["input"].get(key).is_some()))
        .cloned()
        .collect()
}

fn unlabelled_fields(tasks: &[Value], contract: &Contract) -> Vec<String> {
    let fields: IndexSet<_> = contract.shape().property_names().into_iter().collect();
    fields
        .into_iter()
        .filter(|field| tasks.iter().all(|task| task["expect"].get(field).is_none()))
        .map(str::to_owned)
        .collect()
}
