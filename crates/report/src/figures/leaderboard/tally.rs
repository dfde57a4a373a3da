//! Adds up the metric for each task in each cell, and ranks by it at the end.

use std::collections::BTreeMap;

use repeval_core::{Experiment, Status};
use repeval_storage::Outcome;

use super::{Contest, Entry, Leaderboard, MAX_RIVALS};
use crate::figures::breakdown::{Breakdown, RowId};
use crate::measure::{Amount, Meter, Tallied};
use crate::statistics::{Counted, rank_ranges};

pub(in crate::figures) struct LeaderboardTally {
    pub(in crate::figures) meter: Meter,
    /// For each cell, by the task's index. It is empty for a cell without trials.
    cells: Vec<Vec<TaskInCell>>,
    /// Whether the metric applies to any trial.
    pub(in crate::figures) has_figures: bool,
}

#[derive(Clone, Default)]
struct TaskInCell {
    tallied: Tallied,
    finished: u32,
    has_pending: bool,
}

/// The cells that one rival pools, by their part of a row's id.
type Rivals<'a> = BTreeMap<u32, Vec<&'a [TaskInCell]>>;

impl LeaderboardTally {
    pub(in crate::figures) fn new(meter: Meter, experiment: &Experiment) -> Self {
        Self {
            meter,
            cells: vec![Vec::new(); experiment.cells.len()],
            has_figures: false,
        }
    }

    pub(in crate::figures) fn add(&mut self, outcome: &Outcome, rows: &Breakdown) {
        let tasks = &mut self.cells[outcome.cell];
        tasks.resize(rows.task_count(), TaskInCell::default());
        let Some(task) = tasks.get_mut(outcome.task) else {
            return;
        };
        if outcome.status == Status::Pending {
            task.has_pending = true;
            return;
        }
        task.finished += 1;
        self.meter.add(outcome, &mut task.tallied);
        self.has_figures = self.has_figures || self.meter.amount(outcome).is_some();
    }

    /// `breakdown` is by the leaderboard's own dimensions.
    pub(in crate::figures) fn sum_up(self, breakdown: &Breakdown) -> Leaderboard {
        let mut rivals = Rivals::new();
        for (cell, tasks) in self.cells_with_trials() {
            let part = breakdown.row(cell, 0).cell_part;
            rivals.entry(part).or_default().push(tasks);
        }

        let mut tasks_by_contest = BTreeMap::<u32, Vec<usize>>::new();
        let mut tasks_left_out = 0;
        for task in (0..breakdown.task_count()).filter(|task| self.is_planned(*task)) {
            let shared = tasks_by_contest
                .entry(breakdown.task_part(task))
                .or_default();
            if self.is_finished_everywhere(task) {
                shared.push(task);
            } else {
                tasks_left_out += 1;
            }
        }

        let contests = tasks_by_contest
            .iter()
            .map(|(part, tasks)| self.contest(*part, tasks, &rivals, breakdown));
        Leaderboard {
            metric: self.meter.measure.clone(),
            by: breakdown.by.clone(),
            rivals: rivals.len(),
            tasks: tasks_by_contest.values().map(Vec::len).sum(),
            tasks_left_out,
            contests: contests.collect(),
        }
    }

    fn cells_with_trials(&self) -> impl Iterator<Item = (usize, &[TaskInCell])> {
        let cells = self.cells.iter().map(Vec::as_slice).enumerate();
        cells.filter(|(_, tasks)| !tasks.is_empty())
    }

    fn is_planned(&self, task: usize) -> bool {
        self.cells_with_trials()
            .any(|(_, tasks)| tasks[task].has_pending || tasks[task].finished > 0)
    }

    fn is_finished_everywhere(&self, task: usize) -> bool {
        self.cells_with_trials()
            .all(|(_, tasks)| !tasks[task].has_pending && tasks[task].finished > 0)
    }

    fn contest(
        &self,
        task_part: u32,
        tasks: &[usize],
        rivals: &Rivals<'_>,
        breakdown: &Breakdown,
    ) -> Contest {
        let mut entries = Vec::new();
        let mut of_defined = Vec::new();
        for (&cell_part, cells) in rivals {
            let id = RowId {
                cell_part,
                task_part,
            };
            let (entry, counted) = self.entry(id, cells, tasks, breakdown);
            if entry.figure.value.is_some() {
                of_defined.push(self.meter.scale.as_fractions(&counted).into_owned());
            }
            entries.push(entry);
        }
        if rivals.len() <= MAX_RIVALS {
            let defined = entries.iter_mut().filter(|one| one.figure.value.is_some());
            for (entry, ranks) in defined.zip(rank_ranges(&of_defined)) {
                entry.ranks = Some(ranks);
            }
        }
        let value = |entry: &Entry| entry.figure.value.unwrap_or(f64::NEG_INFINITY);
        entries.sort_by(|a, b| value(b).total_cmp(&value(a)));
        Contest { entries }
    }

    /// Without its ranks yet, and with the count of each task that they will come from.
    fn entry(
        &self,
        id: RowId,
        cells: &[&[TaskInCell]],
        tasks: &[usize],
        breakdown: &Breakdown,
    ) -> (Entry, Vec<Counted>) {
        let mut counted = Vec::with_capacity(tasks.len());
        let mut trials = 0;
        for &task in tasks {
            let mut of_task = Amount::default();
            for cell in cells {
                of_task += cell[task].tallied.all();
                trials += u64::from(cell[task].finished);
            }
            counted.push(of_task.in_cluster(breakdown.cluster_of(task as u32)));
        }
        let entry = Entry {
            id,
            key: breakdown.key(id),
            figure: self.meter.estimate(&counted).into(),
            trials,
            ranks: None,
        };
        (entry, counted)
    }
}
