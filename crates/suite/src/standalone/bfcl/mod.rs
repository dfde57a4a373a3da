//! The data of the Berkeley Function Calling Leaderboard → ordinary tasks, for `init`.
//!
//! `folder` finds each category's files, `task` rewrites a question, and `answer` its possible
//! answers. A broken file is a mistake. A task that cannot be used is left out, with a warning.

mod answer;
mod folder;
mod task;

use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;

use self::folder::CategoryFiles;
use self::task::Unusable;
use super::read_records;
use crate::problems::{Log, Place};
use crate::records::{Keys, Layout, Record};
use crate::{Loaded, Problems};

#[derive(Default)]
pub struct BfclData {
    /// Each has at least one task.
    pub categories: Vec<BfclCategory>,
    /// The place, the id and the reason of each such task. The warnings list only the first ones.
    pub left_out: Vec<String>,
}

pub struct BfclCategory {
    pub name: &'static str,
    /// Its tasks have no labels, and any call will do.
    pub wants_any_call: bool,
    /// As the lines of a task file.
    pub tasks: Vec<Value>,
}

/// What the tasks of a category want of a reply.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    /// Those of its file of possible answers.
    ListedCalls,
    NoCall,
    AnyCall,
}

/// `folder` is laid out as the `data` of the package `bfcl-eval`.
pub fn load_bfcl(folder: &Path) -> Result<Loaded<BfclData>, Problems> {
    let log = Log::default();
    let data = read(folder, &log);
    log.finish(data)
}

fn read(folder: &Path, log: &Log) -> Option<BfclData> {
    let place = Place::file(&folder.to_string_lossy());
    let listing = log.check(&place, folder::list(folder))?;
    if !listing.other_categories.is_empty() {
        let names = listing.other_categories.join(", ");
        let message = format!("these categories are left out, as not single-turn Python: {names}");
        log.warn(&place, message);
    }

    let mut reader = Reader {
        data: BfclData::default(),
        log,
    };
    for files in &listing.categories {
        reader.add_category(files);
    }
    let data = reader.data;
    if data.categories.is_empty()
        && let Some(first) = data.left_out.first()
    {
        log.error(&place, format!("none of its tasks can be used: {first}"));
    }
    Some(data)
}

struct Reader<'a> {
    data: BfclData,
    log: &'a Log,
}

impl<'a> Reader<'a> {
    fn add_category(&mut self, files: &CategoryFiles) {
        let questions = self.records_by_id(&files.questions);
        let mut answers = match &files.answers {
            Some(path) => self.records_by_id(path),
            None => IndexMap::new(),
        };
        let mut tasks = Vec::new();
        for (id, mut question) in questions {
            let mut answer = answers.swap_remove(&id);
            match task::convert(&id, &mut question, files.wanted, answer.as_mut()) {
                Ok(task) => tasks.push(task),
                Err(reason) => self.leave_out(&id, &question.place, reason),
            }
        }
        for (id, answer) in answers {
            self.leave_out(&id, &answer.place, Unusable::NoQuestion);
        }
        if !tasks.is_empty() {
            self.data.categories.push(BfclCategory {
                name: files.name,
                wants_any_call: files.wanted == Wanted::AnyCall,
                tasks,
            });
        }
    }

    /// Of records that share an id, the first is kept.
    fn records_by_id(&mut self, path: &Path) -> IndexMap<String, Record<'a>> {
        let log = self.log;
        let mut by_id = IndexMap::new();
        let Some(records) = read_records(path, &Layout::of_tasks(None, &[]), log) else {
            return by_id;
        };
        if records.len() == 0 {
            let message = "the file is empty; copy it from the package again";
            log.error(records.place(), message);
        }
        for mut record in records.iter("a line", Keys::Any, log) {
            let Some(id) = record.require("id").name("id") else {
                continue;
            };
            if by_id.contains_key(&id) {
                self.leave_out(&id, &record.place, Unusable::RepeatedId);
            } else {
                by_id.insert(id, record);
            }
        }
        by_id
    }

    fn leave_out(&mut self, id: &str, place: &Place, reason: Unusable) {
        let message = format!("`{id}` is left out: {reason}");
        self.data.left_out.push(format!("{place}: {message}"));
        self.log.warn(place, message);
    }
}
