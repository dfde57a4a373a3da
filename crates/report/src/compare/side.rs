//! One side of a comparison: which cells it has, and each task's results there.

use std::collections::{BTreeMap, HashMap};

use repeval_core::text::count;
use repeval_core::{Cause, Status, Verdict};
use repeval_storage::{RunFile, Scoring, TaskFacets};

use crate::{CellFilter, Error, Metric};

/// A run under one scoring, narrowed to some of its cells.
pub struct Side<'a> {
    pub run: &'a RunFile,
    pub scoring: Scoring,
    pub filter: CellFilter,
}

/// For each task, `[passed, n]` by metric.
pub(super) type Results = BTreeMap<usize, BTreeMap<Metric, [u32; 2]>>;

pub(super) struct Loaded<'a> {
    pub(super) side: &'a Side<'a>,
    pub(super) tasks: HashMap<usize, TaskFacets>,
    pub(super) cells: BTreeMap<usize, Results>,
    pub(super) warnings: Vec<String>,
}

impl Side<'_> {
    pub(super) fn title(&self, cell: usize) -> String {
        let experiment = &self.run.experiment;
        let scoring = if self.scoring.is_post_hoc() {
            format!(", scoring {} (post hoc)", self.scoring.name)
        } else {
            String::new()
        };
        format!(
            "{}: {}{scoring}",
            self.run.name(),
            experiment.cell_name(cell)
        )
    }

    fn cells(&self) -> Result<Vec<usize>, Error> {
        let lacks = |what| Error::Usage(format!("the run {} has {what}", self.run.name()));
        self.filter.cells(&self.run.experiment).map_err(lacks)
    }
}

impl<'a> Loaded<'a> {
    pub(super) fn read(side: &'a Side<'a>, role: &str) -> Result<Self, Error> {
        let (run, mut tasks) = (side.run, HashMap::new());
        let mut cells: BTreeMap<_, _> = side
            .cells()?
            .into_iter()
            .map(|cell| (cell, Results::new()))
            .collect();
        let left_out = run
            .left_out()?
            .into_iter()
            .filter(|(cell, _)| cells.remove(cell).is_some());
        let mut warnings: Vec<_> = left_out
            .map(|(cell, _)| format!("compatibility was not established for {}", side.title(cell)))
            .collect();
        run.each_task_facets(side.scoring.id, |task| {
            tasks.insert(task.index, task);
            Ok::<_, Error>(())
        })?;
        let (mut pending, mut has_verifier_errors) = (0_u64, false);
        run.each_outcome(side.scoring.id, |outcome| {
            let Some(results) = cells.get_mut(&outcome.cell) else {
                return Ok(());
            };
            pending += u64::from(outcome.status == Status::Pending);
            has_verifier_errors |= outcome
                .findings
                .iter()
                .any(|finding| finding.cause == Cause::VerifierError);
            for metric in Metric::results().filter(|_| outcome.status != Status::Pending) {
                let verdict = metric.verdict(
                    &outcome,
                    run.experiment.condition_of(outcome.cell).repairs > 0,
                );
                if verdict != Verdict::NotApplicable {
                    let [passed, n] = results
                        .entry(outcome.task)
                        .or_default()
                        .entry(metric)
                        .or_default();
                    (*passed, *n) = (*passed + u32::from(verdict == Verdict::Pass), *n + 1);
                }
            }
            Ok::<_, Error>(())
        })?;
        warnings.extend((pending > 0).then(|| {
            format!(
                "the {role} side is unfinished, with {} pending",
                count(pending, "trial")
            )
        }));
        warnings.extend(
            run.shard
                .map(|shard| format!("the {role} side is only shard {shard}")),
        );
        warnings.extend(
            has_verifier_errors
                .then(|| format!("the verifier of the {role} side failed on some trials")),
        );
        Ok(Self {
            side,
            tasks,
            cells,
            warnings,
        })
    }
}
