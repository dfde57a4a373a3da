//! A first look at a user's task file, for `init`.

use std::path::Path;

use indexmap::IndexSet;
use repeval_scorer::Contract;
use serde_json::Value;

use crate::files::Files;
use crate::problem::Log;
use crate::records::{Format, Layout, Records};
use crate::{Problems, tasks};

pub struct Survey {
    /// The keys of `input` that every task has, but for notes. Empty where it is no object.
    pub inputs: Vec<String>,
    /// The schema's top-level fields that no task has a label for.
    pub unlabelled: Vec<String>,
    /// Where columns that are named like the schema's fields were taken as labels: those fields, and the tasks as JSONL.
    pub converted: Option<(Vec<String>, String)>,
}

pub fn survey_tasks(path: &Path, contract: &Contract) -> Result<Survey, Problems> {
    let (log, (files, name)) = (Log::default(), Files::beside(path, true));
    let read = |layout: &Layout<'_>| {
        let records = Records::read(&files.place(&name), &name, &files, layout, &log)?;
        Some(
            records
                .texts()
                .filter_map(|(_, text)| serde_json::from_str(text).ok())
                .collect::<Vec<Value>>(),
        )
    };
    let keys = |task: &Value, part: &str| {
        task[part]
            .as_object()
            .map(|fields| fields.keys().cloned().collect::<Vec<_>>())
            .unwrap_or_default()
    };
    let inputs = |tasks: &[Value]| {
        let shared = tasks.iter().take(1).flat_map(|first| keys(first, "input"));
        shared
            .filter(|key| {
                !["note", "notes", "comment", "comments"].contains(&key.as_str())
                    && tasks.iter().all(|task| task["input"].get(key).is_some())
            })
            .collect::<Vec<_>>()
    };
    let layout = tasks::layout(Some(contract.shape()), &[]);
    let survey = read(&layout).and_then(|plain| {
        let is_table = matches!(Format::of(&name), Format::Delimited | Format::Workbook);
        // Left as input, such a column would show the model its answer.
        let labelled = if is_table {
            read(&Layout {
                fields_are_labels: true,
                ..layout.clone()
            })?
        } else {
            Vec::new()
        };
        let kept = inputs(&labelled);
        let taken: Vec<_> = inputs(&plain)
            .into_iter()
            .filter(|key| !kept.contains(key))
            .collect();
        let unlabelled = |tasks: &[Value]| {
            let fields: IndexSet<_> = contract.shape().property_names().into_iter().collect();
            fields
                .into_iter()
                .filter(|field| tasks.iter().all(|task| task["expect"].get(field).is_none()))
                .map(str::to_owned)
                .collect()
        };
        Some(match kept.is_empty() || taken.is_empty() {
            true => Survey {
                unlabelled: unlabelled(&plain),
                inputs: inputs(&plain),
                converted: None,
            },
            false => Survey {
                inputs: kept,
                unlabelled: unlabelled(&labelled),
                converted: Some((
                    taken,
                    labelled.iter().map(|task| format!("{task}\n")).collect(),
                )),
            },
        })
    });
    log.finish(survey).map(|(survey, _)| survey)
}
