//! One side of a comparison: which cells it has, and each task's results there.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use repeval_core::text::count;
use repeval_core::{Cause, Condition, Model, Status, Verdict};
use repeval_storage::{LeftOutCell, Outcome, RunFile, Scoring, TaskFacets};

use crate::figures::{Metric, Passes};
use crate::{CellFilter, Error};

/// A run under one scoring, narrowed to some of its cells.
pub struct Side<'a> {
    pub run: &'a RunFile,
    pub scoring: Scoring,
    pub filter: CellFilter,
}

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Role {
    Base,
    New,
}

/// The finished trials of one task in one cell.
pub(super) type TaskResults = BTreeMap<Metric, Passes>;

/// By the task's index.
type CellResults = BTreeMap<usize, TaskResults>;

/// A side, with its results read.
pub(super) struct LoadedSide<'a> {
    side: &'a Side<'a>,
    /// By index, as is `cells`.
    tasks: HashMap<usize, TaskFacets>,
    cells: BTreeMap<usize, CellResults>,
    pub(super) warnings: Vec<String>,
}

/// One cell of a loaded side.
#[derive(Clone, Copy)]
pub(super) struct SideCell<'a> {
    pub(super) side: &'a Side<'a>,
    /// Among the experiment's cells.
    pub(super) index: usize,
    tasks: &'a HashMap<usize, TaskFacets>,
    results: &'a CellResults,
}

/// A task that has finished trials in a cell.
#[derive(Clone, Copy)]
pub(super) struct FinishedTask<'a> {
    pub(super) facets: &'a TaskFacets,
    pub(super) results: &'a TaskResults,
}

impl Side<'_> {
    fn title(&self, cell: usize) -> String {
        let cell_name = self.run.experiment.cell_name(cell);
        let mut title = format!("{}: {cell_name}", self.run.name());
        if self.scoring.is_post_hoc() {
            title += &format!(", scoring {} (post hoc)", self.scoring.name);
        }
        title
    }

    fn chosen_cells(&self) -> Result<Vec<usize>, Error> {
        let cells = self.filter.cells(&self.run.experiment);
        cells.map_err(|unknown| Error::SideOnUnknownName {
            run: self.run.name(),
            unknown,
        })
    }
}

impl<'a> LoadedSide<'a> {
    pub(super) fn read(side: &'a Side<'a>, role: Role) -> Result<Self, Error> {
        let mut loaded = Self {
            side,
            tasks: HashMap::new(),
            cells: BTreeMap::new(),
            warnings: Vec::new(),
        };
        loaded.read_cells()?;
        side.run.each_task_facets(side.scoring.id, |task| {
            loaded.tasks.insert(task.index, task);
            Ok::<_, Error>(())
        })?;
        loaded.read_results(role)?;
        Ok(loaded)
    }

    /// Those that the filter picks, but for any that the preflight left out.
    fn read_cells(&mut self) -> Result<(), Error> {
        for cell in self.side.chosen_cells()? {
            self.cells.insert(cell, CellResults::new());
        }
        for LeftOutCell { cell, .. } in self.side.run.left_out()? {
            let was_chosen = self.cells.remove(&cell).is_some();
            if was_chosen {
                let title = self.side.title(cell);
                let warning = format!("compatibility was not established for {title}");
                self.warnings.push(warning);
            }
        }
        Ok(())
    }

    fn read_results(&mut self, role: Role) -> Result<(), Error> {
        let run = self.side.run;
        let mut pending = 0_u64;
        let mut has_verifier_errors = false;
        run.each_outcome(self.side.scoring.id, |outcome| {
            let Some(results) = self.cells.get_mut(&outcome.cell) else {
                return Ok(());
            };
            has_verifier_errors |= outcome
                .findings
                .iter()
                .any(|finding| finding.cause == Cause::VerifierError);
            if outcome.status == Status::Pending {
                pending += 1;
            } else {
                add_finished(results, &outcome, run);
            }
            Ok::<_, Error>(())
        })?;

        let side = format!("the {role} side");
        let warnings = &mut self.warnings;
        if pending > 0 {
            let trials = count(pending, "trial");
            warnings.push(format!("{side} is unfinished, with {trials} pending"));
        }
        if let Some(shard) = run.shard {
            warnings.push(format!("{side} is only shard {shard}"));
        }
        if has_verifier_errors {
            warnings.push(format!("the verifier of {side} failed on some trials"));
        }
        Ok(())
    }

    pub(super) fn cells(&self) -> impl ExactSizeIterator<Item = SideCell<'_>> {
        self.cells.iter().map(|(&index, results)| SideCell {
            side: self.side,
            index,
            tasks: &self.tasks,
            results,
        })
    }

    /// The titles of the cells whose indexes are not among `paired`.
    pub(super) fn titles_except(&self, paired: impl Iterator<Item = usize>) -> Vec<String> {
        let paired: BTreeSet<usize> = paired.collect();
        self.cells()
            .filter(|cell| !paired.contains(&cell.index))
            .map(SideCell::title)
            .collect()
    }
}

fn add_finished(results: &mut CellResults, outcome: &Outcome, run: &RunFile) {
    let task = results.entry(outcome.task).or_default();
    for metric in Metric::results() {
        let verdict = metric.verdict(outcome, &run.experiment);
        if verdict != Verdict::NotApplicable {
            *task.entry(metric).or_default() += Passes::of_one(verdict == Verdict::Pass);
        }
    }
}

impl<'a> SideCell<'a> {
    pub(super) fn title(self) -> String {
        self.side.title(self.index)
    }

    pub(super) fn model(self) -> &'a Model {
        self.side.run.experiment.model_of(self.index)
    }

    pub(super) fn condition(self) -> &'a Condition {
        self.side.run.experiment.condition_of(self.index)
    }

    pub(super) fn finished_task_count(self) -> usize {
        self.results.len()
    }

    /// In the suite's order.
    pub(super) fn finished_tasks(self) -> impl Iterator<Item = FinishedTask<'a>> {
        self.results.iter().filter_map(|(index, results)| {
            let facets = self.tasks.get(index)?;
            Some(FinishedTask { facets, results })
        })
    }
}
