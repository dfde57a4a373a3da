//! Corrected labels for the tasks of a stored run.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use repeval_core::text::nearest;
use repeval_core::{Family, Labels, Task, Verifier};
use repeval_scorer::Contract;
use serde_json::{Value, json};

use crate::files::Files;
use crate::problem::Log;
use crate::records::{Layout, Records, respell};
use crate::{Problem, Problems, lint, tasks};

/// Reads a task file, or one with only `id`, `expect` and `decision`, for the tasks of one family.
///
/// `stored` has each task with its contract. A run of only some of a suite's tasks sets `allow_others`.
pub fn load_labels(
    path: &Path,
    family: &Family,
    stored: &[(Task, Arc<Contract>)],
    verifier: &Verifier,
    allow_others: bool,
) -> Result<(HashMap<String, Labels>, Vec<Problem>), Problems> {
    let (log, (files, name)) = (Log::default(), Files::beside(path, true));
    let inputs: Vec<_> = stored
        .iter()
        .take(1)
        .filter_map(|(task, _)| task.input.as_object())
        .flat_map(|input| input.keys().cloned())
        .collect();
    let layout = Layout {
        fields_are_labels: true,
        ..tasks::layout(
            stored.first().map(|(_, contract)| contract.shape()),
            &inputs,
        )
    };
    let records = Records::read(&files.place(&name), &name, &files, &layout, &log);
    let by_id: HashMap<_, _> = stored
        .iter()
        .map(|entry| (entry.0.id.as_str(), entry))
        .collect();
    let read = |records: Records| {
        if records.len() == 0 && records.is_whole {
            log.error(records.place(), "the file has no labels");
        }
        let mut corrected = HashMap::new();
        for mut record in
            (0..records.len()).filter_map(|index| records.get(index, "a task", &tasks::KEYS, &log))
        {
            let Some(id) = record.require("id").name("id") else {
                continue;
            };
            let Some((task, contract)) = by_id.get(id.as_str()) else {
                if !allow_others {
                    let hint = nearest(&id, by_id.keys().copied())
                        .map_or(String::new(), |id| format!("; did you mean `{id}`?"));
                    record.error(format!("the run has no task `{id}` in this family{hint}"));
                }
                continue;
            };
            if record
                .take("input")
                .is_some_and(|input| input != task.input && !input.to_string().contains("\"$"))
            {
                log.warn(
                    &record.place,
                    "this `input` is not the one that was sent; only the labels are taken",
                );
            }
            let mut labels = tasks::labels(
                &mut record,
                &Labels {
                    expect: task
                        .labels
                        .expect
                        .clone()
                        .filter(|_| records.label_columns.is_none()),
                    ..task.labels.clone()
                },
            );
            if let Some(columns) = &records.label_columns {
                labels.expect =
                    with_columns(task.labels.expect.clone(), columns, labels.expect.as_ref());
            }
            record.check(respell(&mut labels, &[contract.shape()]));
            let mut task = Task {
                labels,
                ..task.clone()
            };
            if family.skip_unknown_labels
                && tasks::has_only_unknown_labels(&task.labels, contract.schema())
            {
                task.labels.expect = None;
            }
            lint::labels(
                family,
                &task,
                &[contract],
                Some(verifier),
                &record.place,
                &log,
            );
            if corrected.insert(id.clone(), task.labels).is_some() {
                record.error(format!("the id `{id}` is used twice; keep one"));
            }
        }
        corrected
    };
    let corrected = records.map(read);
    log.finish(corrected)
}

/// A table replaces only the labels that it has columns for, and an empty cell takes one away.
fn with_columns(
    kept: Option<Value>,
    columns: &[Vec<String>],
    row: Option<&Value>,
) -> Option<Value> {
    columns
        .iter()
        .fold(kept, |labels, path| replaced(labels, path, row))
}

fn replaced(labels: Option<Value>, path: &[String], row: Option<&Value>) -> Option<Value> {
    let Some((key, rest)) = path.split_first() else {
        return row.cloned();
    };
    let mut labels = labels.filter(Value::is_object).unwrap_or(json!({}));
    match replaced(
        labels.get(key).cloned(),
        rest,
        row.and_then(|row| row.get(key)),
    ) {
        Some(label) => labels[key] = label,
        None => drop(labels.as_object_mut()?.shift_remove(key)),
    }
    Some(labels).filter(|labels| *labels != json!({}))
}
