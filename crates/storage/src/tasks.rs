//! Reads a run's tasks: whole, or only what reports need to know of them.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use std::sync::Arc;

use repeval_core::{Cluster, Labels, Schema, Split, Task};
use rusqlite::params;

use crate::columns::Columns;
use crate::trials::Setups;
use crate::{Error, Result, RunFile, ScoringId};

/// What rates can be broken down by.
#[derive(Clone, Debug)]
pub struct TaskFacets {
    pub index: usize,
    pub family: String,
    pub id: String,
    pub group: Option<String>,
    pub split: Split,
    pub tags: BTreeMap<String, String>,
    pub expected_decision: Option<String>,
}

impl TaskFacets {
    /// The name of the task's cluster; `None` where each task is its own.
    pub fn cluster(&self, by: &Cluster) -> Option<&str> {
        match by {
            Cluster::Task => None,
            Cluster::Family => Some(&self.family),
            Cluster::Tag(name) => self.tags.get(name).map(String::as_str),
        }
    }
}

/// Hashes of what a task is made of under one condition and scoring, to tell what changed between two runs.
#[derive(Clone, Copy, Debug)]
pub struct TaskContent {
    pub input: u64,
    pub labels: u64,
    pub prompt: u64,
    pub schema: u64,
}

impl RunFile {
    /// In order of their indexes.
    pub fn each_task_facets<E: From<Error>>(
        &self,
        scoring: ScoringId,
        visit: impl FnMut(TaskFacets) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = r#"SELECT id, family, name, "group", split, tags, decision FROM task
                     JOIN label ON label.task = id AND label.scoring = ? ORDER BY id"#;
        let facets = |row: &mut Columns<'_>| {
            Ok(TaskFacets {
                index: row.get()?,
                family: row.get()?,
                id: row.get()?,
                group: row.get()?,
                split: row.word()?,
                tags: row.json()?,
                expected_decision: row.get()?,
            })
        };
        self.each(sql, [scoring.0], facets, visit)
    }

    /// The text of a task's contract under the suite's first condition.
    pub fn first_schema(&self, task: usize) -> Result<String> {
        let sql = "SELECT text FROM prompt JOIN setup ON setup.id = prompt.setup JOIN schema ON hash = schema_hash
               WHERE task = ? AND condition = ?";
        let first = self
            .experiment
            .conditions
            .first()
            .map(|condition| &condition.name);
        Ok(self
            .all(sql, params![task, first], |row| row.get())?
            .pop()
            .unwrap_or_default())
    }

    /// `FAMILY/ID`.
    pub fn task_name(&self, index: usize) -> Result<String> {
        Ok(self
            .all(
                "SELECT family || '/' || name FROM task WHERE id = ?",
                [index],
                |row| row.get(),
            )?
            .pop()
            .unwrap_or_default())
    }

    /// By the task's index. The hashes are comparable only within one process.
    pub fn task_contents(
        &self,
        scoring: ScoringId,
        condition: &str,
    ) -> Result<BTreeMap<usize, TaskContent>> {
        let sql = "SELECT task.id, input || documents || coalesce(extras, ''), coalesce(expect, '') || coalesce(decision, ''),
                          preamble || tools || CAST(substr(bytes, 1, head) AS TEXT) || middle || CAST(substr(bytes, length(bytes) - tail + 1, tail) AS TEXT),
                          schema_hash
                   FROM task JOIN label ON label.task = task.id AND label.scoring = ?
                   JOIN prompt ON prompt.task = task.id AND prompt.condition = ? JOIN setup ON setup.id = prompt.setup JOIN base ON base.id = prompt.base";
        let content = |row: &mut Columns<'_>| {
            let task = row.get()?;
            let mut hash = || {
                row.raw().and_then(|text| {
                    Ok(BuildHasherDefault::<DefaultHasher>::new().hash_one(text.as_bytes()?))
                })
            };
            Ok((
                task,
                TaskContent {
                    input: hash()?,
                    labels: hash()?,
                    prompt: hash()?,
                    schema: hash()?,
                },
            ))
        };
        Ok(self
            .all(sql, params![scoring.0, condition], content)?
            .into_iter()
            .collect())
    }
}

pub(crate) const TASK_COLUMNS: &str = r#"family, name, "group", split, tags, input, documents, tools_withheld, extras, expect, decision"#;

impl RunFile {
    /// Each task in order, with its index, a schema that it is judged by, and the labels of `scoring`.
    pub fn each_task<E: From<Error>>(
        &self,
        scoring: ScoringId,
        mut visit: impl FnMut(usize, Task, Arc<Schema>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let sql = format!(
            "SELECT id, {TASK_COLUMNS}, (SELECT setup FROM prompt WHERE prompt.task = id) FROM task
             JOIN label ON label.task = id AND label.scoring = ? ORDER BY id"
        );
        let mut setups = Setups::default();
        let read =
            |row: &mut Columns<'_>| Ok((row.get()?, task(row)?, setups.get(self, row.get()?)?));
        self.each(&sql, [scoring.0], read, |(index, task, setup)| {
            visit(index, task, setup.schema.clone())
        })
    }
}

pub(crate) fn task(row: &mut Columns<'_>) -> rusqlite::Result<Task> {
    Ok(Task {
        family: row.get()?,
        id: row.get()?,
        group: row.get()?,
        split: row.word()?,
        tags: row.json()?,
        input: row.json()?,
        documents: row.json()?,
        tools_withheld: row.get()?,
        extras: row.maybe_json()?.unwrap_or_default(),
        labels: labels(row)?,
    })
}

pub(crate) fn labels(row: &mut Columns<'_>) -> rusqlite::Result<Labels> {
    Ok(Labels {
        expect: row.maybe_json()?,
        decision: row.get()?,
    })
}
