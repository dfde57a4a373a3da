//! One side of a comparison, read into a record for each task and cell.

use std::collections::BTreeMap;

use repeval_core::text::count;
use repeval_core::{Cause, Experiment, Status};
use repeval_storage::{LeftOutCell, Outcome, RunFile, Scoring, TaskFacets};

use super::record::{CellRecord, Names, TaskRecord};
use crate::figures::Metric;
use crate::filter::NoMatch;
use crate::measure::Meter;
use crate::{Error, Filter, Measure};

/// A run under one scoring, narrowed to some of its cells and tasks.
pub struct Side<'a> {
    pub run: &'a RunFile,
    pub scoring: Scoring,
    pub filter: Filter,
}

/// A side, with its results read.
pub(crate) type SideResults<'a> = Results<&'a Side<'a>>;

/// With `()` for their side, results borrow nothing, and can be kept beside their run.
pub(crate) struct Results<S> {
    pub(crate) side: S,
    /// Each task's record has a tally for each.
    pub(super) meters: Vec<Meter>,
    /// The index in `meters` of the metric that the comparison is about.
    pub(super) main_meter: usize,
    pub(super) names: Names,
    /// Those that the filter picks, by index, as is `cells`.
    pub(super) tasks: BTreeMap<usize, TaskFacets>,
    pub(super) cells: BTreeMap<usize, CellRecord>,
    /// The runs that it has taken replies from.
    pub(super) reused_runs: Vec<String>,
    left_out: Vec<usize>,
    pending: u64,
    has_verifier_errors: bool,
}

impl Side<'_> {
    /// `cells` says in words which of them are meant.
    pub(super) fn title(&self, cells: &str) -> String {
        let mut title = format!("{}: {cells}", self.run.name());
        let of_tasks = self.filter.of_tasks(&self.run.experiment);
        if !of_tasks.is_empty() {
            title += &format!(", {of_tasks}");
        }
        if self.scoring.is_post_hoc() {
            title += &format!(", scoring {} (post hoc)", self.scoring.name);
        }
        title
    }

    pub(super) fn picks_nothing(&self, reason: NoMatch) -> Error {
        Error::SidePicksNothing {
            run: self.run.name(),
            reason,
        }
    }

    /// Of all that the scoring can have, and then of the other measures `asked` for.
    fn meters<'m>(&self, asked: impl Iterator<Item = &'m Measure>) -> Result<Vec<Meter>, Error> {
        let mut meters = Vec::new();
        for metric in Metric::results() {
            meters.push(Meter::new(&Measure::Rate(metric), self.run, &self.scoring)?);
        }
        meters.extend(Meter::all_graded(self.run, &self.scoring)?);
        for measure in asked {
            if meters.iter().all(|meter| meter.measure != *measure) {
                meters.push(Meter::new(measure, self.run, &self.scoring)?);
            }
        }
        Ok(meters)
    }

    pub(super) fn chosen_tasks(&self) -> Result<BTreeMap<usize, TaskFacets>, Error> {
        let all = self.run.task_facets(self.scoring.id)?;
        let of_tasks = self.filter.of_tasks(&self.run.experiment);
        let found = of_tasks.check_tasks(&all);
        found.map_err(|reason| self.picks_nothing(reason))?;
        let chosen = all.into_iter().filter(|task| of_tasks.admits(task));
        Ok(chosen.map(|task| (task.index, task)).collect())
    }
}

impl<S> Results<S> {
    pub(crate) fn with_side<T>(self, side: T) -> Results<T> {
        Results {
            side,
            meters: self.meters,
            main_meter: self.main_meter,
            names: self.names,
            tasks: self.tasks,
            cells: self.cells,
            reused_runs: self.reused_runs,
            left_out: self.left_out,
            pending: self.pending,
            has_verifier_errors: self.has_verifier_errors,
        }
    }
}

impl<'a> SideResults<'a> {
    /// `metric` is what the comparison is about. `others` are counted too.
    pub(crate) fn read(
        side: &'a Side<'a>,
        metric: &Measure,
        others: &[Measure],
    ) -> Result<Self, Error> {
        let reuses = side.run.reuses()?;
        let mut results = Self {
            side,
            meters: side.meters(others.iter().chain([metric]))?,
            main_meter: 0,
            names: Names::default(),
            tasks: side.chosen_tasks()?,
            cells: BTreeMap::new(),
            reused_runs: reuses.into_iter().map(|reuse| reuse.run).collect(),
            left_out: Vec::new(),
            pending: 0,
            has_verifier_errors: false,
        };
        results.main_meter = results.meter_index(metric).unwrap_or_default();
        results.choose_cells()?;
        side.run.each_outcome(side.scoring.id, |outcome| {
            results.add_trial(&outcome);
            Ok::<_, Error>(())
        })?;
        side.run.each_call_summary(|call| {
            if let Some(cell) = results.cells.get_mut(&call.cell) {
                cell.add_call(call);
            }
            Ok::<_, Error>(())
        })?;
        Ok(results)
    }

    /// Those that the filter picks, but for any that the preflight left out.
    fn choose_cells(&mut self) -> Result<(), Error> {
        let chosen = self.side.filter.cells(self.experiment());
        for cell in chosen.map_err(|reason| self.side.picks_nothing(reason))? {
            self.cells.insert(cell, CellRecord::default());
        }
        for LeftOutCell { cell, .. } in self.side.run.left_out()? {
            if self.cells.remove(&cell).is_some() {
                self.left_out.push(cell);
            }
        }
        Ok(())
    }

    fn add_trial(&mut self, outcome: &Outcome) {
        let Some(cell) = self.cells.get_mut(&outcome.cell) else {
            return;
        };
        if !self.tasks.contains_key(&outcome.task) {
            return;
        }
        if outcome.status == Status::Pending {
            self.pending += 1;
            return;
        }
        let mut findings = outcome.findings.iter();
        self.has_verifier_errors |= findings.any(|finding| finding.cause == Cause::VerifierError);

        let record = cell.tasks.entry(outcome.task);
        let record = record.or_insert_with(|| TaskRecord::new(self.meters.len()));
        record.add_trial(outcome, &self.meters, &mut self.names);
        record.consider_as_example(outcome, &self.meters[self.main_meter]);
    }

    pub(crate) fn experiment(&self) -> &'a Experiment {
        &self.side.run.experiment
    }

    pub(super) fn meter_index(&self, measure: &Measure) -> Option<usize> {
        let mut meters = self.meters.iter();
        meters.position(|meter| meter.measure == *measure)
    }

    pub(super) fn cell_title(&self, cell: usize) -> String {
        self.side.title(&self.experiment().cell_name(cell))
    }

    /// Why its figures cannot be trusted. `name` is what to call it, such as `the new side`.
    pub(crate) fn warnings(&self, name: &str) -> Vec<String> {
        let mut warnings = Vec::new();
        for cell in &self.left_out {
            let title = self.cell_title(*cell);
            warnings.push(format!("the preflight left out {title}"));
        }
        if self.pending > 0 {
            let trials = count(self.pending, "trial");
            warnings.push(format!("{name} is unfinished, with {trials} pending"));
        }
        if let Some(shard) = self.side.run.shard {
            warnings.push(format!("{name} is only shard {shard}"));
        }
        if self.has_verifier_errors {
            warnings.push(format!("the verifier of {name} failed on some trials"));
        }
        warnings
    }
}
