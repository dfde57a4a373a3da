//! A first look at a user's file of tasks, for `init`.

use std::path::Path;

use indexmap::IndexSet;
use repeval_core::{ColumnMapping, SheetSettings};
use repeval_scorer::Contract;
use serde_json::Value;

use super::read_records;
use crate::Problems;
use crate::problems::Log;
use crate::records::{ColumnUse, Layout, Outline, Purpose, Records, Unread};

/// Inputs of these names are for people, and are not put in the prompt.
const NOTE_KEYS: [&str; 4] = ["note", "notes", "comment", "comments"];

#[derive(Clone)]
pub struct Survey {
    /// What was made of each. Records that are written as tasks have none.
    pub columns: Vec<ColumnUse>,
    /// Those under which a suite reads the file in the same way.
    pub settings: SheetSettings,
    /// The keys of `input` for a prompt to show. Empty where it is to show the input whole.
    pub inputs: Vec<String>,
    /// The schema's top-level fields that no task has a label for.
    pub unlabelled: Vec<String>,
    /// The file has no ids, so each task's is made from its input.
    pub has_made_ids: bool,
    /// How many records are left out, since an earlier one has their input.
    pub duplicates: usize,
}

/// `given` is what the user has said of the file. The rest is guessed.
pub fn survey_tasks(
    path: &Path,
    contract: Option<&Contract>,
    given: &SheetSettings,
) -> Result<Survey, Problems> {
    let layout = Layout {
        purpose: Purpose::Survey,
        settings: given,
        ..Layout::of_tasks(contract.map(Contract::shape), &[])
    };
    let log = Log::default();
    let survey = read_records(path, &layout, &log).map(|records| {
        check_has_tasks(&records, &log);
        Survey::of(&records, contract, given)
    });
    // Its warnings come when the finished suite is loaded.
    Ok(log.finish(survey)?.value)
}

fn check_has_tasks(records: &Records, log: &Log) {
    let is_empty = records.len() == 0 && records.is_whole;
    let Some(Outline { columns, .. }) = &records.outline else {
        if is_empty {
            let message = "the file is empty; add a record for each task";
            log.error(records.place(), message);
        }
        return;
    };
    if columns.is_empty() {
        let message = "the file is empty; add a row of titles, and below it a row for each task";
        log.error(records.place(), message);
    } else if keys_under("input", columns).next().is_none() {
        let titles: Vec<_> = columns.iter().map(|each| each.title.as_str()).collect();
        let message = format!(
            "no column is clearly the input; name it with --map input.text=COLUMN, as one of: {}",
            titles.join(", ")
        );
        log.error(records.place(), message);
    } else if is_empty {
        let message = "no row has an input; add a row for each task, or name another column with \
            --map input.text=COLUMN";
        log.error(records.place(), message);
    }
}

impl Survey {
    fn of(records: &Records, contract: Option<&Contract>, given: &SheetSettings) -> Self {
        // A record that is not JSON is passed over: loading the suite reports it.
        let tasks: Vec<Value> = records
            .texts()
            .filter_map(|record| serde_json::from_str(record.json).ok())
            .collect();
        let (columns, settings, inputs) = match &records.outline {
            Some(outline) => (
                outline.columns.clone(),
                settings_for(outline, given),
                mapped_inputs(&outline.columns),
            ),
            None => (Vec::new(), given.clone(), shared_inputs(&tasks)),
        };
        Self {
            columns,
            settings,
            inputs,
            unlabelled: unlabelled_fields(&tasks, contract),
            has_made_ids: records.has_made_ids,
            duplicates: records.duplicates,
        }
    }
}

pub(super) fn settings_for(outline: &Outline, given: &SheetSettings) -> SheetSettings {
    let mut columns = Vec::new();
    // A sheet of drafts says in its own titles how it is read.
    for column in outline.columns.iter().filter(|_| !outline.is_of_drafts) {
        let key = match &column.key {
            Ok(key) => key,
            // A log's other fields are many, and get no warning.
            Err(Unread::Unmapped | Unread::Bookkeeping) if outline.is_log => continue,
            Err(Unread::HasParts) => continue,
            Err(_) => ColumnMapping::IGNORE,
        };
        columns.push(ColumnMapping {
            key: key.to_owned(),
            column: column.title.clone(),
        });
    }
    SheetSettings {
        name: outline.sheet.clone(),
        columns,
        blank: given.blank,
        skip_duplicates: given.skip_duplicates || outline.is_log,
    }
}

/// For each column whose place is at or below `top`, the next key, if there is one.
fn keys_under<'a>(top: &str, columns: &'a [ColumnUse]) -> impl Iterator<Item = Option<&'a str>> {
    let places = columns.iter().flat_map(|column| &column.key);
    places.filter_map(move |place| {
        let mut keys = place.split('.');
        (keys.next() == Some(top)).then(|| keys.next())
    })
}

fn mapped_inputs(columns: &[ColumnUse]) -> Vec<String> {
    let keys: IndexSet<_> = keys_under("input", columns).flatten().collect();
    keys.into_iter().map(str::to_owned).collect()
}

/// The keys that every task's input has, but for notes.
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

fn unlabelled_fields(tasks: &[Value], contract: Option<&Contract>) -> Vec<String> {
    let names = contract.map(|contract| contract.shape().property_names());
    let fields: IndexSet<_> = names.into_iter().flatten().collect();
    fields
        .into_iter()
        .filter(|field| tasks.iter().all(|task| task["expect"].get(field).is_none()))
        .map(str::to_owned)
        .collect()
}
