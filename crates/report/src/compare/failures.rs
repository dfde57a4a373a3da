//! The tasks that did not succeed on one side, for a run that tries them again.

use std::collections::BTreeSet;

use repeval_core::{Experiment, Status};
use repeval_storage::{Detail, TaskFacets};

use super::Side;
use crate::{Dimension, Error};

/// Tasks are named as `FAMILY/ID`.
pub struct Failures {
    /// Those with any trial in the cells that were looked at.
    pub tried: BTreeSet<String>,
    /// Those of them with a trial that failed, got no reply or is still pending.
    pub failed: BTreeSet<String>,
    /// The names of the cells that were looked at.
    pub cells: Vec<String>,
    pub pending_trials: u64,
}

impl Side<'_> {
    /// `next` is the experiment that will try them.
    pub fn failures(&self, next: &Experiment) -> Result<Failures, Error> {
        let cells = self.cells_like_those_of(next)?;
        let tasks = self.chosen_tasks()?;
        let mut tried = BTreeSet::new();
        let mut failed = BTreeSet::new();
        let mut pending_trials = 0;
        let scoring = self.scoring.id;
        self.run
            .each_outcome_in(Detail::Verdicts, scoring, |trial| {
                if cells.contains(&trial.cell) && tasks.contains_key(&trial.task) {
                    tried.insert(trial.task);
                    pending_trials += u64::from(trial.status == Status::Pending);
                    if !trial.verdicts.success() {
                        failed.insert(trial.task);
                    }
                }
                Ok::<_, Error>(())
            })?;

        let name = |task: &TaskFacets| format!("{}/{}", task.family, task.id);
        let cell_name = |cell: &usize| self.run.experiment.cell_name(*cell);
        Ok(Failures {
            tried: tried.iter().map(|task| name(&tasks[task])).collect(),
            failed: failed.iter().map(|task| name(&tasks[task])).collect(),
            cells: cells.iter().map(cell_name).collect(),
            pending_trials,
        })
    }

    /// Those with a model that `next` runs, and of those, with a condition that it runs. Where it
    /// shares none, as when another model is to try, all count.
    fn cells_like_those_of(&self, next: &Experiment) -> Result<Vec<usize>, Error> {
        let experiment = &self.run.experiment;
        let chosen = self.filter.cells(experiment);
        let mut cells = chosen.map_err(|reason| self.picks_nothing(reason))?;
        let left_out = self.run.left_out()?;
        cells.retain(|cell| left_out.iter().all(|one| one.cell != *cell));

        for dimension in [Dimension::Model, Dimension::Condition] {
            let names = (0..next.cells.len()).map(|cell| dimension.of_cell(next, cell));
            let names: BTreeSet<_> = names.collect();
            let is_shared = |cell: &usize| names.contains(&dimension.of_cell(experiment, *cell));
            if cells.iter().any(is_shared) {
                cells.retain(is_shared);
            }
        }
        Ok(cells)
    }
}
