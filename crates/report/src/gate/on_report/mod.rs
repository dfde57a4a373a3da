//! Holds one run against a gate. The rows are the report's, narrowed by the gate's filter.

mod calls;
mod trials;

use std::collections::{BTreeSet, HashMap};

use repeval_core::text::count;
use repeval_core::{Cause, Split};
use repeval_storage::RunFile;

use super::{Gate, GateResult, Gates, Subject};
use crate::clusters::ClusterNumbers;
use crate::figures::{Metric, Report};
use crate::wording::standing;
use crate::{Error, Filter, Measure};

/// One gate, and the part of a run that it is about.
struct Scope<'a> {
    gate: &'a Gate,
    allow_errors: bool,
    report: &'a Report,
    run: &'a RunFile,
    cells: BTreeSet<usize>,
    /// By the task's index.
    tasks: HashMap<usize, TaskInScope>,
}

struct TaskInScope {
    cluster: Option<u32>,
    split: Split,
}

impl Report {
    pub fn check(&self, gates: &Gates, run: &RunFile) -> Result<Vec<GateResult>, Error> {
        let mut results = Vec::new();
        for gate in &gates.all {
            results.push(Scope::new(gate, gates.allow_errors, self, run)?.check()?);
        }
        Ok(results)
    }
}

impl<'a> Scope<'a> {
    fn new(
        gate: &'a Gate,
        allow_errors: bool,
        report: &'a Report,
        run: &'a RunFile,
    ) -> Result<Self, Error> {
        let experiment = &run.experiment;
        let cells = gate.filter.cells(experiment);
        let cells = cells.map_err(|reason| gate.picks_nothing(reason))?;

        let of_tasks = gate.filter.of_tasks(experiment);
        let mut clusters = ClusterNumbers::new(&experiment.cluster);
        let mut tasks = HashMap::new();
        run.each_task_facets(report.scoring.id, |task| {
            if of_tasks.admits(&task) {
                let cluster = clusters.of(&task);
                let split = task.split;
                tasks.insert(task.index, TaskInScope { cluster, split });
            }
            Ok::<_, Error>(())
        })?;
        if tasks.is_empty() {
            let found = of_tasks.check_tasks(run.task_facets(report.scoring.id)?);
            found.map_err(|reason| gate.picks_nothing(reason))?;
        }
        Ok(Self {
            gate,
            allow_errors,
            report,
            run,
            cells: cells.into_iter().collect(),
            tasks,
        })
    }

    fn check(&self) -> Result<GateResult, Error> {
        let rows = match &self.gate.subject {
            Subject::Measure(measure) => self.check_measure(measure)?,
            Subject::Errors => self.check_errors()?,
            Subject::Latency(percent) => self.check_latency(*percent)?,
            Subject::Cost => vec![self.check_cost()?],
        };
        let mut result = self.gate.conclude(self.obstacles(), rows);
        result.notes = self.notes();
        Ok(result)
    }

    /// The index of the report's row. `None` for what the gate is not about, or a preflight.
    fn row_of(&self, cell: usize, task: usize) -> Option<usize> {
        let is_measured = self.tasks.get(&task)?.split == Split::Test;
        (is_measured && self.cells.contains(&cell)).then(|| self.report.row_of(cell, task))
    }

    /// The row's own, and what else the gate narrows it to.
    fn title(&self, row: usize) -> String {
        let title = self.report.rows[row].title();
        let further = self.further_filter();
        if further.is_empty() {
            return title;
        }
        format!("{title}, with {further},")
    }

    /// The part of the gate's filter that cuts through rows.
    fn further_filter(&self) -> Filter {
        let by = &self.report.breakdown.by;
        self.gate.filter.only(|dimension| !by.contains(dimension))
    }

    /// Why the figures can pass no gate, whatever they are.
    fn obstacles(&self) -> Vec<String> {
        let report = self.report;
        let mut obstacles = Vec::new();
        if report.counts.pending > 0 {
            let trials = count(report.counts.pending, "trial");
            obstacles.push(format!("the run is unfinished, with {trials} pending"));
        }
        if report.verifier_errors() > 0 {
            obstacles.push("the verifier failed on some trials".to_owned());
        }
        let is_on_judge = self.gate.subject == Subject::Measure(Measure::Rate(Metric::Judge));
        if is_on_judge && !standing::judge_counts(&report.scoring) {
            obstacles.push("the scoring has no validated judge".to_owned());
        }
        if let Some(shard) = report.shard {
            obstacles.push(format!(
                "this is only shard {shard}; merge the shards first"
            ));
        }
        if !report.left_out.is_empty() {
            let cells = count(report.left_out.len(), "cell");
            obstacles.push(format!("the preflight left out {cells}"));
        }
        obstacles
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = self.run.experiment.subset_notes("the run");
        let crashes = self.report.trials_with(Cause::TargetError);
        let errors = self.report.counts.errors.saturating_sub(crashes);
        if self.allow_errors && errors > 0 && matches!(self.gate.subject, Subject::Measure(_)) {
            let trials = count(errors, "trial");
            notes.push(format!("left out: the run's {trials} without a reply"));
        }
        notes
    }
}
