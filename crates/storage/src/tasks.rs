//! Reads a run's tasks: whole, or only what reports need to know of them.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use repeval_core::{Cluster, Labels, Schema, Setup, Split, Task};
use rusqlite::{Connection, params};

use crate::columns::{Columns, Statements};
use crate::{Error, Result, RunFile, ScoringId};

/// Keeps memory flat when every task has a setup of its own.
const CACHED_SETUPS: usize = 256;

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
    pub fn of(index: usize, task: Task) -> Self {
        Self {
            index,
            family: task.family,
            id: task.id,
            group: task.group,
            split: task.split,
            tags: task.tags,
            expected_decision: task.labels.decision,
        }
    }

    /// The name of the task's cluster; `None` where each task is its own.
    pub fn cluster(&self, by: &Cluster) -> Option<&str> {
        match by {
            Cluster::Task => None,
            Cluster::Family => Some(&self.family),
            Cluster::Tag(name) => self.tags.get(name).map(String::as_str),
        }
    }
}

/// Hashes of what a task is made of under one condition and scoring, to tell what changed between
/// two runs. They are comparable only within one process.
#[derive(Clone, Copy, Debug)]
pub struct TaskContent {
    pub input: u64,
    pub labels: u64,
    pub prompt: u64,
    pub schema: u64,
}

impl RunFile {
    /// Each task in order, with its index, a schema that it is judged by, and the labels of
    /// `scoring`.
    pub fn each_task<E: From<Error>>(
        &self,
        scoring: ScoringId,
        mut visit: impl FnMut(usize, Task, Arc<Schema>) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = format!(
            "SELECT id, {TASK_COLUMNS}, (SELECT setup FROM prompt WHERE prompt.task = id)
             FROM task JOIN label ON label.task = id AND label.scoring = ?
             ORDER BY id"
        );
        let mut setups = Setups::default();
        self.database.each(&sql, [scoring], read_task_row, |row| {
            let setup = self
                .database
                .read(|connection| setups.get(connection, row.setup))?;
            visit(row.index, row.task, setup.schema.clone())
        })
    }

    /// In order of their indexes.
    pub fn each_task_facets<E: From<Error>>(
        &self,
        scoring: ScoringId,
        visit: impl FnMut(TaskFacets) -> Result<(), E>,
    ) -> Result<(), E> {
        let sql = r#"
            SELECT id, family, name, "group", split, tags, decision
            FROM task JOIN label ON label.task = id AND label.scoring = ?
            ORDER BY id"#;
        self.database.each(sql, [scoring], read_facets, visit)
    }

    /// All at once, in order of their indexes.
    pub fn task_facets(&self, scoring: ScoringId) -> Result<Vec<TaskFacets>> {
        let mut tasks = Vec::new();
        self.each_task_facets(scoring, |task| {
            tasks.push(task);
            Ok::<_, Error>(())
        })?;
        Ok(tasks)
    }

    /// The text of a task's contract under the suite's first condition.
    pub fn first_schema(&self, task: usize) -> Result<String> {
        let sql = "
            SELECT text
            FROM prompt
            JOIN setup ON setup.id = prompt.setup
            JOIN schema ON hash = schema_hash
            WHERE task = ? AND condition = ?";
        let first = self.experiment.conditions.first();
        let condition = first.map(|condition| &condition.name);
        let text = self
            .database
            .maybe_one(sql, params![task, condition], |row| row.get())?;
        Ok(text.unwrap_or_default())
    }

    /// `FAMILY/ID`.
    pub fn task_name(&self, index: usize) -> Result<String> {
        let sql = "SELECT family || '/' || name FROM task WHERE id = ?";
        let name = self.database.maybe_one(sql, [index], |row| row.get())?;
        Ok(name.unwrap_or_default())
    }

    /// By the task's index.
    pub fn task_contents(
        &self,
        scoring: ScoringId,
        condition: &str,
    ) -> Result<BTreeMap<usize, TaskContent>> {
        // Without a prompt the base is empty, and SQLite takes a part of that to be NULL.
        let sql = "
            SELECT task.id,
                   input || documents || coalesce(extras, ''),
                   coalesce(expect, '') || coalesce(decision, ''),
                   preamble || tools
                     || coalesce(CAST(substr(bytes, 1, head) AS TEXT), '')
                     || middle
                     || coalesce(CAST(substr(bytes, length(bytes) - tail + 1, tail) AS TEXT), ''),
                   schema_hash
            FROM task
            JOIN label ON label.task = task.id AND label.scoring = ?
            JOIN prompt ON prompt.task = task.id AND prompt.condition = ?
            JOIN setup ON setup.id = prompt.setup
            JOIN base ON base.id = prompt.base";
        let contents = self.database.all(sql, params![scoring, condition], |row| {
            let index = row.get()?;
            let content = TaskContent {
                input: hash_column(row)?,
                labels: hash_column(row)?,
                prompt: hash_column(row)?,
                schema: hash_column(row)?,
            };
            Ok((index, content))
        })?;
        Ok(contents.into_iter().collect())
    }
}

struct TaskRow {
    index: usize,
    task: Task,
    setup: i64,
}

fn read_task_row(row: &mut Columns<'_>) -> rusqlite::Result<TaskRow> {
    Ok(TaskRow {
        index: row.get()?,
        task: read_task(row)?,
        setup: row.get()?,
    })
}

fn read_facets(row: &mut Columns<'_>) -> rusqlite::Result<TaskFacets> {
    Ok(TaskFacets {
        index: row.get()?,
        family: row.get()?,
        id: row.get()?,
        group: row.get()?,
        split: row.word()?,
        tags: row.json()?,
        expected_decision: row.get()?,
    })
}

fn hash_column(row: &mut Columns<'_>) -> rusqlite::Result<u64> {
    let mut hasher = DefaultHasher::new();
    row.raw()?.as_bytes()?.hash(&mut hasher);
    Ok(hasher.finish())
}

/// The columns of `task` and `label` that [`read_task`] reads.
pub(crate) const TASK_COLUMNS: &str = r#"
    family, name, "group", split, tags, input, documents, tools_withheld, extras,
    expect, decision, draft"#;

/// Those that [`read_labels`] reads.
pub(crate) const LABEL_COLUMNS: &str = "expect, decision, draft";

pub(crate) fn read_task(row: &mut Columns<'_>) -> rusqlite::Result<Task> {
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
        labels: read_labels(row)?,
    })
}

pub(crate) fn read_labels(row: &mut Columns<'_>) -> rusqlite::Result<Labels> {
    Ok(Labels {
        expect: row.maybe_json()?,
        decision: row.get()?,
        draft: row
            .get::<Option<String>>()?
            .and_then(|mark| mark.parse().ok()),
    })
}

/// The setups that were read lately. A setup is the part of a prompt that tasks share.
#[derive(Default)]
pub(crate) struct Setups {
    by_id: HashMap<i64, Arc<Setup>>,
}

impl Setups {
    pub(crate) fn get(&mut self, connection: &Connection, id: i64) -> rusqlite::Result<Arc<Setup>> {
        if let Some(setup) = self.by_id.get(&id) {
            return Ok(setup.clone());
        }
        let sql = "
            SELECT preamble, text, tools
            FROM setup JOIN schema ON hash = schema_hash
            WHERE id = ?";
        let setup = connection.one(sql, [id], |row| {
            Ok(Arc::new(Setup {
                preamble: row.json()?,
                schema: Arc::new(Schema::new(row.json()?)),
                tools: row.json()?,
            }))
        })?;
        if self.by_id.len() == CACHED_SETUPS {
            self.by_id.clear();
        }
        self.by_id.insert(id, setup.clone());
        Ok(setup)
    }
}
