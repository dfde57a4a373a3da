//! What a history takes from a comparison: one cell alone, and against itself in an earlier run.

use std::collections::BTreeSet;

use serde::Serialize;

use super::paired::{Arm, Counting, Paired};
use super::record::CellRecord;
use super::replies::Replies;
use super::side::Results;
use super::usage::SideUsage;
use super::{SideResults, setups};
use crate::clusters::ClusterNumbers;
use crate::figures::Estimated;
use crate::statistics::{Counted, Difference};

/// One cell of one run, over all its finished trials.
#[derive(Serialize)]
pub(crate) struct CellFigures {
    /// The main metric. As in a report, a trial without a reply has not passed.
    #[serde(flatten)]
    pub(crate) estimate: Estimated,
    pub(crate) errors: u64,
    /// The replies that were taken over from another run.
    pub(crate) reused: u64,
    #[serde(flatten)]
    pub(crate) usage: SideUsage,
    pub(crate) returned_models: BTreeSet<String>,
    pub(crate) fingerprints: BTreeSet<String>,
    pub(crate) upstreams: BTreeSet<String>,
}

/// A cell against itself in an earlier run, on the tasks that both have finished.
pub(crate) struct Step {
    /// `None` if no task is judged on a reply in both.
    pub(crate) among_replies: Option<Move>,
    pub(crate) replies: Replies,
    pub(crate) setup_differences: Vec<String>,
    pub(crate) tasks_gone: usize,
    pub(crate) tasks_added: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub(crate) from: f64,
    pub(crate) to: f64,
    pub(crate) difference: Difference,
}

impl<S> Results<S> {
    pub(crate) fn cell_indexes(&self) -> Vec<usize> {
        self.cells.keys().copied().collect()
    }

    /// Frees the memory of a cell that nothing more will be compared with.
    pub(crate) fn forget_cell(&mut self, cell: usize) {
        self.cells.remove(&cell);
    }
}

impl SideResults<'_> {
    pub(crate) fn figures_of(&self, cell: usize) -> CellFigures {
        let record = &self.cells[&cell];
        let tasks = || record.tasks.values();
        let meter = &self.meters[self.main_meter];
        CellFigures {
            estimate: meter.estimate(&self.counts_of(record)).into(),
            errors: tasks().map(|task| u64::from(task.errors)).sum(),
            reused: tasks().map(|task| u64::from(task.calls.reused)).sum(),
            usage: SideUsage::of(tasks()),
            returned_models: record.returned_models.clone(),
            fingerprints: record.fingerprints.clone(),
            upstreams: record.upstreams.clone(),
        }
    }

    fn counts_of(&self, cell: &CellRecord) -> Vec<Counted> {
        let mut clusters = ClusterNumbers::new(&self.experiment().cluster);
        let mut counts = Vec::new();
        for (task, record) in &cell.tasks {
            let amount = record.tallies[self.main_meter].all();
            counts.push(amount.in_cluster(clusters.of(&self.tasks[task])));
        }
        counts
    }
}

impl Step {
    /// `None` if the two share no finished task.
    pub(crate) fn of<'a>(
        base: &'a SideResults<'a>,
        base_cell: usize,
        new: &'a SideResults<'a>,
        new_cell: usize,
    ) -> Option<Self> {
        let base_arm = Arm::lone(base, base_cell);
        let new_arm = Arm::lone(new, new_cell);
        let paired = Paired::of(base_arm, new_arm, Some(Vec::new())).ok()?;
        // One damaged run must not end the history of all.
        let setup_differences = setups::differences(&paired)
            .map(|found| found.lines)
            .unwrap_or_else(|error| vec![format!("not known, since {error}")]);
        Some(Self {
            among_replies: Move::among_replies(&paired),
            replies: Replies::of(&paired),
            setup_differences,
            tasks_gone: paired.only_in_base,
            tasks_added: paired.only_in_new,
        })
    }
}

impl Move {
    fn among_replies(paired: &Paired<'_>) -> Option<Self> {
        let results = paired.new.results;
        let measure = &results.meters[results.main_meter].measure;
        let counts = paired.counts(&paired.whole(), measure, Counting::Replies)?;
        let meter = paired.meter(measure)?;
        Some(Self {
            from: meter.estimate(&counts.base)?.interval.rate,
            to: meter.estimate(&counts.new)?.interval.rate,
            difference: counts.difference()?,
        })
    }
}
