//! `--by`: which row of a table a trial belongs to.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use indexmap::IndexSet;
use repeval_core::text::choose_from;
use repeval_core::{Cluster, Split};
use repeval_storage::{RunFile, ScoringId, TaskFacets};

use crate::Error;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dimension {
    Model,
    Condition,
    Family,
    Group,
    Task,
    Tag(String),
}

impl FromStr for Dimension {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let plain = [
            Self::Model,
            Self::Condition,
            Self::Family,
            Self::Group,
            Self::Task,
        ];
        let tag = text
            .trim()
            .strip_prefix("tags.")
            .filter(|name| !name.is_empty())
            .map(|name| Self::Tag(name.to_owned()));
        plain
            .into_iter()
            .find(|dimension| dimension.to_string() == text.trim())
            .or(tag)
            .ok_or_else(|| {
                choose_from(
                    text,
                    ["model", "condition", "family", "group", "task", "tags.NAME"],
                )
            })
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Model => "model",
            Self::Condition => "condition",
            Self::Family => "family",
            Self::Group => "group",
            Self::Task => "task",
            Self::Tag(name) => return write!(formatter, "tags.{name}"),
        })
    }
}

impl serde::Serialize for Dimension {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A value for each dimension; `None` for a task without that group or tag.
pub(crate) type Key = Vec<Option<String>>;

/// Rows sort by cell, then in the suite's order of tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RowId(u32, u32);

/// What the tables need of a task, in a few bytes.
#[derive(Clone, Copy)]
pub(crate) struct TaskInfo {
    part: u32,
    pub(crate) cluster: Option<u32>,
    /// Indexes [`Breakdown::decisions`].
    pub(crate) expected_decision: Option<u32>,
}

pub(crate) struct Breakdown {
    pub(crate) by: Vec<Dimension>,
    pub(crate) has_groups: bool,
    pub(crate) test_tasks: usize,
    pub(crate) decisions: IndexSet<String>,
    cells: Vec<u32>,
    tasks: Vec<Option<TaskInfo>>,
    cell_parts: IndexSet<Key>,
    task_parts: IndexSet<Key>,
}

impl Breakdown {
    /// Without `by`: model, condition, and group where tasks have one.
    pub(crate) fn new(run: &RunFile, scoring: ScoringId, by: &[Dimension]) -> Result<Self, Error> {
        let mut breakdown = Self {
            by: if by.is_empty() {
                vec![Dimension::Model, Dimension::Condition, Dimension::Group]
            } else {
                Vec::new()
            },
            has_groups: false,
            test_tasks: 0,
            decisions: IndexSet::new(),
            cells: Vec::new(),
            tasks: Vec::new(),
            cell_parts: IndexSet::new(),
            task_parts: IndexSet::new(),
        };
        for dimension in by {
            if !breakdown.by.contains(dimension) {
                breakdown.by.push(dimension.clone());
            }
        }
        let (mut clusters, mut tags) = (IndexSet::new(), BTreeSet::new());
        run.each_task_facets(scoring, |task| {
            tags.extend(task.tags.keys().cloned());
            breakdown.add_task(task, &run.experiment.cluster, &mut clusters);
            Ok::<_, Error>(())
        })?;
        for dimension in by {
            if let Dimension::Tag(name) = dimension
                && !tags.contains(name)
            {
                let hint = choose_from(name, tags.iter().map(String::as_str));
                return Err(Error::Usage(format!(
                    "--by: no task has the tag `{name}`: {hint}"
                )));
            }
        }
        if by.is_empty() && !breakdown.has_groups {
            breakdown.by.pop();
        }
        for cell in 0..run.experiment.cells.len() {
            let value = |dimension: &Dimension| match dimension {
                Dimension::Model => Some(run.experiment.model_of(cell).name.clone()),
                Dimension::Condition => Some(run.experiment.condition_of(cell).name.clone()),
                _ => None,
            };
            let part = breakdown
                .cell_parts
                .insert_full(breakdown.by.iter().map(value).collect())
                .0;
            breakdown.cells.push(part as u32);
        }
        Ok(breakdown)
    }

    fn add_task(&mut self, task: TaskFacets, cluster: &Cluster, clusters: &mut IndexSet<String>) {
        let value = |dimension: &Dimension| match dimension {
            Dimension::Model | Dimension::Condition => None,
            Dimension::Family => Some(task.family.clone()),
            Dimension::Group => task.group.clone(),
            Dimension::Task => Some(task.id.clone()),
            Dimension::Tag(name) => task.tags.get(name).cloned(),
        };
        let cluster = task.cluster(cluster).map(str::to_owned);
        let info = TaskInfo {
            part: self
                .task_parts
                .insert_full(self.by.iter().map(value).collect())
                .0 as u32,
            cluster: cluster.map(|name| clusters.insert_full(name).0 as u32),
            expected_decision: task
                .expected_decision
                .map(|name| self.decisions.insert_full(name).0 as u32),
        };
        if task.split == Split::Test {
            self.has_groups |= task.group.is_some();
            self.test_tasks += 1;
        }
        // No suite has so many tasks, so such an index is damage and must not be allocated for.
        if task.index < u32::MAX as usize / 16 {
            self.tasks.resize(task.index, None);
            self.tasks.push(Some(info));
        }
    }

    pub(crate) fn task(&self, index: usize) -> Option<TaskInfo> {
        self.tasks.get(index).copied().flatten()
    }

    pub(crate) fn row(&self, cell: usize, task: usize) -> RowId {
        RowId(
            self.cells[cell],
            self.task(task).map_or(0, |task| task.part),
        )
    }

    pub(crate) fn key(&self, RowId(cell, task): RowId) -> Key {
        let of_task = |index: usize| self.task_parts.get_index(task as usize)?[index].clone();
        self.cell_parts[cell as usize]
            .iter()
            .enumerate()
            .map(|(index, value)| value.clone().or_else(|| of_task(index)))
            .collect()
    }
}
