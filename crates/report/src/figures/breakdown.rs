//! `--by`: which row of a table a trial belongs to, and which cluster.
//!
//! A row's key has two parts. The trial's cell gives the model, the condition and their tags,
//! and its task gives the rest. Each distinct part is stored once, so a row is known by two small
//! numbers.

use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;

use indexmap::IndexSet;
use repeval_core::{Experiment, Split};
use repeval_storage::{RunFile, ScoringId, TaskFacets};

use super::share::{Passes, Share, TaskPasses};
use super::{Dimension, View, check_tags_exist};
use crate::Error;
use crate::clusters::ClusterNumbers;
use crate::measure::Amount;
use crate::statistics::Counted;

/// No suite has so many tasks, so a higher index is damage, and must not be allocated for.
const MAX_TASKS: usize = u32::MAX as usize / 16;

/// A value for each dimension; `None` for a task without that group or tag.
pub(crate) type Key = Vec<Option<String>>;

/// Rows sort by cell, then in the suite's order of tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RowId {
    pub(super) cell_part: u32,
    pub(super) task_part: u32,
}

#[derive(Default)]
pub(crate) struct Breakdown {
    pub(crate) by: Vec<Dimension>,
    pub(crate) has_groups: bool,
    pub(crate) test_tasks: usize,
    /// For each cell, an index into `cell_parts`.
    cells: Vec<u32>,
    tasks: Vec<Option<TaskInfo>>,
    cell_parts: IndexSet<Key>,
    task_parts: IndexSet<Key>,
    decisions: IndexSet<String>,
    /// The ids that the column `task` writes as `FAMILY/ID`.
    shared_ids: HashSet<String>,
}

/// What the tables need of a task, in a few bytes.
#[derive(Clone, Copy)]
struct TaskInfo {
    /// An index into `task_parts`.
    part: u32,
    cluster: Option<u32>,
    /// An index into `decisions`.
    expected_decision: Option<u32>,
}

impl Breakdown {
    pub(super) fn new(run: &RunFile, scoring: ScoringId, view: &View) -> Result<Self, Error> {
        let experiment = &run.experiment;
        let mut breakdown = Self {
            by: view.dimensions(experiment),
            ..Self::default()
        };
        if breakdown.has_ambiguous_task_column(experiment) {
            breakdown.shared_ids = ids_in_several_families(run, scoring)?;
        }
        let mut clusters = ClusterNumbers::new(&experiment.cluster);
        let of_cells = experiment.cell_tag_names().into_iter();
        let mut tags: BTreeSet<String> = of_cells.map(str::to_owned).collect();
        run.each_task_facets(scoring, |task| {
            tags.extend(task.tags.keys().cloned());
            breakdown.add_task(task, &mut clusters);
            Ok::<_, Error>(())
        })?;
        check_tags_exist(&breakdown.by, &tags)?;

        if !view.asks_for_group() && !breakdown.has_groups {
            breakdown.by.retain(|by| *by != Dimension::Group);
        }
        for cell in 0..experiment.cells.len() {
            breakdown.add_cell(experiment, cell);
        }
        Ok(breakdown)
    }

    /// An id names a task only within its family.
    fn has_ambiguous_task_column(&self, experiment: &Experiment) -> bool {
        experiment.families.len() > 1
            && self.by.contains(&Dimension::Task)
            && !self.by.contains(&Dimension::Family)
    }

    fn add_task(&mut self, task: TaskFacets, clusters: &mut ClusterNumbers<'_>) {
        if task.split == Split::Test {
            self.has_groups |= task.group.is_some();
            self.test_tasks += 1;
        }

        let key = self
            .by
            .iter()
            .map(|by| self.task_value(&task, by))
            .collect();
        let mut info = TaskInfo {
            part: intern(&mut self.task_parts, key),
            cluster: clusters.of(&task),
            expected_decision: None,
        };
        if let Some(name) = task.expected_decision {
            info.expected_decision = Some(intern(&mut self.decisions, name));
        }
        if task.index < MAX_TASKS {
            self.tasks.resize(task.index, None);
            self.tasks.push(Some(info));
        }
    }

    fn task_value(&self, task: &TaskFacets, dimension: &Dimension) -> Option<String> {
        if *dimension == Dimension::Task && self.shared_ids.contains(&task.id) {
            return Some(format!("{}/{}", task.family, task.id));
        }
        dimension.of_task(task).map(str::to_owned)
    }

    fn add_cell(&mut self, experiment: &Experiment, cell: usize) {
        let values = self.by.iter().map(|by| by.of_cell(experiment, cell));
        let key = values.map(|value| value.map(str::to_owned)).collect();
        let part = intern(&mut self.cell_parts, key);
        self.cells.push(part);
    }

    fn task(&self, index: usize) -> Option<TaskInfo> {
        self.tasks.get(index).copied().flatten()
    }

    pub(super) fn row(&self, cell: usize, task: usize) -> RowId {
        RowId {
            cell_part: self.cells[cell],
            task_part: self.task_part(task),
        }
    }

    pub(super) fn task_part(&self, task: usize) -> u32 {
        self.task(task).map_or(0, |task| task.part)
    }

    /// As many as there are cells, unless the rows pool some.
    pub(crate) fn cell_part_count(&self) -> usize {
        self.cell_parts.len()
    }

    /// Every task's index is below this.
    pub(super) fn task_count(&self) -> usize {
        self.tasks.len()
    }

    pub(super) fn key(&self, row: RowId) -> Key {
        let mut key = self.cell_parts[row.cell_part as usize].clone();
        if let Some(task_part) = self.task_parts.get_index(row.task_part as usize) {
            for (value, of_task) in key.iter_mut().zip(task_part) {
                if value.is_none() {
                    value.clone_from(of_task);
                }
            }
        }
        key
    }

    /// A number for the decision that a task expects, which [`Self::decision_name`] reads.
    pub(super) fn expected_decision(&self, task: usize) -> Option<u32> {
        self.task(task)?.expected_decision
    }

    pub(super) fn decision_name(&self, decision: u32) -> &str {
        &self.decisions[decision as usize]
    }

    /// `None` where each task is its own.
    pub(super) fn cluster_of(&self, task: u32) -> Option<u32> {
        self.task(task as usize)?.cluster
    }

    /// A task's passes, with the cluster that the task is in.
    pub(super) fn counted(&self, task: u32, passes: Passes) -> Counted {
        passes.in_cluster(self.cluster_of(task))
    }

    /// The rate over `counts`. A task that is listed several times, as when a row has it in several
    /// cells, is still one cluster.
    pub(super) fn share(&self, counts: impl IntoIterator<Item = TaskPasses>) -> Share {
        let mut counts: Vec<TaskPasses> = counts.into_iter().collect();
        counts.sort_by_key(|count| count.task);
        let amounts = counts
            .iter()
            .map(|count| (count.task, Amount::new(count.passes.passed, count.passes.n)));
        Share::of(&self.by_task(amounts))
    }

    /// One count for each task, in its cluster. The amounts of a task must stand together.
    pub(super) fn by_task(&self, amounts: impl Iterator<Item = (u32, Amount)>) -> Vec<Counted> {
        let mut amounts = amounts.peekable();
        let mut tasks = Vec::new();
        while let Some((task, mut sum)) = amounts.next() {
            while let Some((_, more)) = amounts.next_if(|(next, _)| *next == task) {
                sum += more;
            }
            tasks.push(sum.in_cluster(self.cluster_of(task)));
        }
        tasks
    }
}

fn ids_in_several_families(run: &RunFile, scoring: ScoringId) -> Result<HashSet<String>, Error> {
    let mut seen = HashSet::new();
    let mut shared = HashSet::new();
    run.each_task_facets(scoring, |task| {
        shared.extend(seen.replace(task.id));
        Ok::<_, Error>(())
    })?;
    Ok(shared)
}

/// The index of `value` in `set`, to which it is added if it is new.
fn intern<T: Hash + Eq>(set: &mut IndexSet<T>, value: T) -> u32 {
    let (index, _) = set.insert_full(value);
    index as u32
}
