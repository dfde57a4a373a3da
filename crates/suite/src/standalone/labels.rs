//! Corrected labels for the tasks of a stored run, for `rescore`.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use repeval_core::text::nearest;
use repeval_core::{Family, Labels, Task, Verifier};
use repeval_scorer::Contract;
use serde_json::{Map, Value};

use super::read_records;
use crate::lint::LabelLint;
use crate::problems::Log;
use crate::records::{Layout, Purpose, Record, Records, respell, scalar_text};
use crate::{Loaded, Problems, tasks};

/// Reads a task file, or one with only `id`, `expect` and `decision`, for the tasks of one family.
///
/// `stored` has each task with its contract. A run of only some of a suite's tasks sets
/// `allow_others`. The labels are returned by their tasks' ids.
pub fn load_labels(
    path: &Path,
    family: &Family,
    stored: &[(Task, Arc<Contract>)],
    verifier: &Verifier,
    allow_others: bool,
) -> Result<Loaded<HashMap<String, Labels>>, Problems> {
    let stored: Vec<_> = stored
        .iter()
        .map(|(task, contract)| StoredTask { task, contract })
        .collect();
    // A table's columns are matched with the first task's input and schema.
    let example = stored.first();
    let inputs = example.map(StoredTask::input_keys).unwrap_or_default();
    let shape = example.map(|stored| stored.contract.shape());
    let layout = Layout {
        purpose: Purpose::Labels,
        settings: &family.sheet,
        ..Layout::of_tasks(shape, &inputs)
    };

    let log = Log::default();
    let corrector = Corrector {
        by_id: stored
            .iter()
            .map(|stored| (stored.task.id.as_str(), stored))
            .collect(),
        family,
        verifier,
        allow_others,
        log: &log,
    };
    let corrected = read_records(path, &layout, &log).map(|records| corrector.read(&records));
    log.finish(corrected)
}

struct StoredTask<'a> {
    task: &'a Task,
    contract: &'a Contract,
}

impl StoredTask<'_> {
    fn input_keys(&self) -> Vec<String> {
        match self.task.input.as_object() {
            Some(fields) => fields.keys().cloned().collect(),
            None => Vec::new(),
        }
    }
}

struct Corrector<'a> {
    /// In the run's order, so that a hint is always the same.
    by_id: IndexMap<&'a str, &'a StoredTask<'a>>,
    family: &'a Family,
    verifier: &'a Verifier,
    allow_others: bool,
    log: &'a Log,
}

impl Corrector<'_> {
    fn read(&self, records: &Records) -> HashMap<String, Labels> {
        if records.len() == 0 && records.is_whole {
            self.log.error(records.place(), "the file has no labels");
        }
        let mut corrected = HashMap::new();
        for mut record in records.iter("a task", tasks::KEYS, self.log) {
            let Some(stored) = self.task_of(&mut record, records.has_made_ids) else {
                continue;
            };
            self.warn_of_other_input(&mut record, stored.task);
            warn_of_other_keys(&mut record, stored.task);
            let labels = match &records.outline {
                Some(table) => labels_of_row(&mut record, &stored.task.labels, &table.label_paths),
                None => tasks::labels::read(&mut record, &stored.task.labels),
            };
            let labels = self.fit(labels, stored, &record);
            let id = &stored.task.id;
            let earlier = corrected.insert(id.clone(), labels);
            if earlier.is_some() {
                record.error(format!("the id `{id}` is used twice; keep one"));
            }
        }
        corrected
    }

    fn task_of(&self, record: &mut Record<'_>, is_made_id: bool) -> Option<&StoredTask<'_>> {
        let id = record.require("id").name("id")?;
        let stored = self.by_id.get(id.as_str()).copied();
        if stored.is_none() && is_made_id {
            record.warn("the run has no task with this row's input, so its labels are passed over");
        } else if stored.is_none() && !self.allow_others {
            let hint = match nearest(&id, self.by_id.keys().copied()) {
                Some(known) => format!("; did you mean `{known}`?"),
                None => String::new(),
            };
            record.error(format!("the run has no task `{id}` in this family{hint}"));
        } else if stored.is_none() {
            record.warn(
                "the run has only some of the suite's tasks, and not this one, so its labels are \
                 passed over",
            );
        }
        stored
    }

    fn warn_of_other_input(&self, record: &mut Record<'_>, sent: &Task) {
        let Some(input) = record.take("input") else {
            return;
        };
        // An input with an operator, such as `$file`, never equals what was sent for it.
        if input != sent.input && !input.to_string().contains("\"$") {
            let message = "this `input` is not the one that was sent; only the labels are taken";
            self.log.warn(&record.place, message);
        }
    }

    /// Reads and checks the labels in the light of the task's schema, as a suite's are.
    fn fit(&self, mut labels: Labels, stored: &StoredTask<'_>, record: &Record<'_>) -> Labels {
        let contract = stored.contract;
        if let Err(error) = respell(&mut labels, &[contract.shape()]) {
            record.error(error);
        }
        if self.family.skip_unknown_labels
            && tasks::labels::are_all_unknown(&labels, contract.schema())
        {
            labels.expect = None;
        }
        let task = Task {
            labels,
            ..stored.task.clone()
        };
        let lint = LabelLint {
            family: self.family,
            contracts: &[contract],
            verifier: Some(self.verifier),
            place: &record.place,
            log: self.log,
        };
        lint.check(&task);
        if let Some(expect) = &task.labels.expect {
            for at in self.family.text_answers.values() {
                record.check(tasks::labels::check_reaches(expect, at));
            }
        }
        task.labels
    }
}

/// Of keys that look as if they would be taken, and are not.
fn warn_of_other_keys(record: &mut Record<'_>, stored: &Task) {
    let group = record.name("group");
    let tags = record.object("tags");
    let has_other_tags = tags
        .iter()
        .any(|(name, value)| scalar_text(value).as_ref() != stored.tags.get(name));
    if has_other_tags || (group.is_some() && group != stored.group) {
        record.warn("this `group` or these `tags` are not the run's; only the labels are taken");
    }
    if !record.has("expect_calls") {
        return;
    }
    if stored.extras.functions.is_empty() {
        record.error("this task is not answered by tool calls; label it with `expect`");
    } else if record.has("expect") {
        record.warn("`expect` is passed over beside `expect_calls`; keep one");
    }
}

/// A table replaces only the labels that it has `columns` for, and an empty cell takes one away.
fn labels_of_row(row: &mut Record<'_>, stored: &Labels, columns: &[Vec<String>]) -> Labels {
    let kept = Labels {
        expect: None,
        ..stored.clone()
    };
    let given = tasks::labels::read(row, &kept);
    let mut expect = stored.expect.clone();
    let lies_in_another = |path: &&Vec<String>| {
        let mut others = columns.iter().filter(|other| other != path);
        others.any(|other| path.starts_with(other))
    };
    for path in columns.iter().filter(|path| !lies_in_another(path)) {
        expect = replaced(expect, path, given.expect.as_ref());
    }
    Labels { expect, ..given }
}

/// `old`, but at `path` with what `new` has there. An object that is left empty is dropped.
fn replaced(old: Option<Value>, path: &[String], new: Option<&Value>) -> Option<Value> {
    let Some((key, rest)) = path.split_first() else {
        return new.cloned();
    };
    let mut fields = match old {
        Some(Value::Object(fields)) => fields,
        _ => Map::new(),
    };
    let old_field = fields.get(key).cloned();
    let new_field = new.and_then(|new| new.get(key));
    if let Some(field) = replaced(old_field, rest, new_field) {
        fields.insert(key.clone(), field);
    } else {
        fields.shift_remove(key);
    }
    if fields.is_empty() {
        return None;
    }
    Some(fields.into())
}
