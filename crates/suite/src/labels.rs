//! Corrected labels for the tasks of a stored run.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use repeval_core::text::nearest;
use repeval_core::{Family, Labels, Task, Verifier};
use repeval_scorer::Contract;

use crate::files::Files;
use crate::problem::Log;
use crate::records::Records;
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
    let layout = tasks::layout(stored.first().map(|(_, contract)| contract.shape()), &inputs);
    let records = Records::read(&files.place(&name), &name, &files, &layout, &log);
    let by_id: HashMap<_, _> = stored.iter().map(|entry| (entry.0.id.as_str(), entry)).collect();
    let read = |records: Records| {
        if records.len() == 0 {
            log.error(records.place(), "the file has no labels");
        }
        let mut corrected = HashMap::new();
        for mut record in (0..records.len()).filter_map(|index| records.get(index, "a task", &tasks::KEYS, &log)) {
            let Some(id) = record.require("id").name("id") else { continue };
            let Some((task, contract)) = by_id.get(id.as_str()) else {
                if !allow_others {
                    let hint = nearest(&id, by_id.keys().copied())
                        .map_or(String::new(), |id| format!("; did you mean `{id}`?"));
                    record.error(format!("the run has no task `{id}` in this family{hint}"));
                }
                continue;
            };
            if record.take("input").is_some_and(|input| input != task.input && !input.to_string().contains("\"$")) {
                log.warn(&record.place, "this `input` is not the one that was sent; only the labels are taken");
            }
            let mut task = Task { labels: tasks::labels(&mut record, &task.labels), ..task.clone() };
            if family.skip_unknown_labels {
                tasks::drop_idle_labels(&mut task.labels, [&**contract.schema()].into_iter());
            }
            lint::labels(family, &task, &[contract], Some(verifier), &record.place, &log);
            if corrected.insert(id.clone(), task.labels).is_some() {
                record.error(format!("the id `{id}` is used twice; keep one"));
            }
        }
        corrected
    };
    let corrected = records.map(read);
    log.finish(corrected)
}
