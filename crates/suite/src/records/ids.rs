//! Ids for tasks that have none, and tasks that come twice.

use std::collections::HashMap;

use repeval_core::Hasher;
use serde_json::Value;

use super::Converted;
use crate::problems::{Log, Place};

/// Among a million tasks, two share so many digits about once in 500 files, which is reported.
const ID_DIGITS: usize = 12;
/// What a task is asked with. Its id must not change with its labels, its tags or its position.
const ASKED_KEYS: [&str; 6] = [
    "input",
    "messages",
    "attachments",
    "documents",
    "tools",
    "schema",
];
const LABEL_KEYS: [&str; 3] = ["expect", "expect_calls", "decision"];

/// Tells tasks apart by what they ask.
pub(super) struct Identifier<'a> {
    /// The file has no ids, so each task gets one.
    pub(super) gives_ids: bool,
    /// Duplicates are expected, so they need no word, and the first one's labels hold.
    pub(super) skips_duplicates: bool,
    pub(super) file: &'a Place,
    pub(super) log: &'a Log,
}

impl Identifier<'_> {
    /// Leaves out each task that asks what an earlier one does.
    pub(super) fn distinct(&self, tasks: Vec<Converted>) -> Vec<Converted> {
        let mut distinct: Vec<Converted> = Vec::new();
        let mut index_by_hash = HashMap::new();
        for mut task in tasks {
            let hash = hash_of_question(&task.value);
            if let Some(&index) = index_by_hash.get(&hash) {
                self.report_duplicate(&task, &distinct[index]);
                continue;
            }
            if self.gives_ids
                && let Some(fields) = task.value.as_object_mut()
            {
                // The letter keeps a spreadsheet from taking it for a number.
                let id = format!("t-{}", &hash[..ID_DIGITS]);
                fields.insert("id".to_owned(), id.into());
            }
            index_by_hash.insert(hash, distinct.len());
            distinct.push(task);
        }
        distinct
    }

    fn report_duplicate(&self, task: &Converted, first: &Converted) {
        let place = self.file.at(task.line);
        let same = format!("this has the same input as {}", self.file.at(first.line));
        let differs = |key: &&str| task.value[*key] != first.value[*key];
        match (LABEL_KEYS.iter().any(differs), self.skips_duplicates) {
            (true, false) => {
                let message = format!("{same}, but other labels; mend one, or take one out");
                self.log.error(&place, message);
            }
            (true, true) => {
                let message = format!("{same}, but other labels, which are passed over");
                self.log.warn_of("duplicates", "labels", &place, message);
            }
            (false, false) => {
                let message = format!("{same}, so it is passed over");
                self.log.warn_of("duplicates", "input", &place, message);
            }
            (false, true) => {}
        }
    }
}

/// Ids are made of it, so it must never change.
fn hash_of_question(task: &Value) -> String {
    let mut asked: Value = ASKED_KEYS.iter().map(|key| task[*key].clone()).collect();
    asked.sort_all_objects();
    Hasher::default().json(&asked).hex()
}
