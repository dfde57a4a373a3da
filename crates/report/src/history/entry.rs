//! One cell in one run: a row of the history.

use serde::Serialize;

use super::changes::{Change, Kind};
use crate::compare::{CellFigures, Move, SideResults, Step};

/// With fewer errors than this share of the trials, nobody would speak of an outage.
const OUTAGE_SHARE: f64 = 0.1;

#[derive(Serialize)]
pub(super) struct Entry {
    pub(super) model: String,
    pub(super) condition: String,
    pub(super) run: String,
    pub(super) created_at: String,
    scoring: String,
    #[serde(flatten)]
    pub(super) figures: CellFigures,
    /// `None` where no earlier run has this cell, with any of its tasks.
    pub(super) against: Option<Against>,
    pub(super) changes: Vec<Change>,
    /// The cell's name.
    #[serde(skip)]
    pub(super) title: String,
    /// Its index in the run.
    #[serde(skip)]
    pub(super) cell: usize,
    /// Why the run is less than the whole suite, in words.
    #[serde(skip)]
    pub(super) gaps: Vec<String>,
    /// The index of the entry that it was held against.
    #[serde(skip)]
    pub(super) earlier: Option<usize>,
    #[serde(skip)]
    pub(super) step: Option<Step>,
}

/// The figures of an entry's step.
#[derive(Serialize)]
pub(super) struct Against {
    /// The earlier run.
    pub(super) run: String,
    /// New less earlier, among replies.
    diff: Option<f64>,
    diff_low: Option<f64>,
    diff_high: Option<f64>,
    p: Option<f64>,
    pub(super) p_adjusted: Option<f64>,
    /// The replies to the tasks that got one in both runs, and those that are the same.
    replies: u64,
    identical: u64,
}

impl Entry {
    pub(super) fn of(results: &SideResults<'_>, cell: usize) -> Self {
        let experiment = results.experiment();
        let side = results.side;
        let mut gaps = results.warnings("the run");
        gaps.extend(experiment.subset_notes("the run"));
        Self {
            model: experiment.model_of(cell).name.clone(),
            condition: experiment.condition_of(cell).name.clone(),
            run: side.run.name(),
            created_at: side.run.created_at.clone(),
            scoring: side.scoring.name.clone(),
            figures: results.figures_of(cell),
            against: None,
            changes: Vec::new(),
            title: experiment.cell_name(cell),
            cell,
            gaps,
            earlier: None,
            step: None,
        }
    }

    pub(super) fn is_of_same_cell(&self, other: &Self) -> bool {
        self.model == other.model && self.condition == other.condition
    }

    pub(super) fn set_step(&mut self, step: Step, earlier_run: &str) {
        let difference = step.among_replies.map(|moved| moved.difference);
        self.against = Some(Against {
            run: earlier_run.to_owned(),
            diff: difference.map(|found| found.interval.rate),
            diff_low: difference.map(|found| found.interval.low),
            diff_high: difference.map(|found| found.interval.high),
            p: difference.map(|found| found.p),
            p_adjusted: None,
            replies: step.replies.n,
            identical: step.replies.identical,
        });
        self.step = Some(step);
    }

    pub(super) fn has(&self, kind: Kind) -> bool {
        self.changes.iter().any(|change| change.kind == kind)
    }

    pub(super) fn has_moved(&self) -> bool {
        self.has(Kind::Fell) || self.has(Kind::Rose)
    }

    pub(super) fn among_replies(&self) -> Option<Move> {
        self.step.as_ref()?.among_replies
    }

    /// `None` where no reply can be compared with an earlier one.
    pub(super) fn identical_share(&self) -> Option<f64> {
        let replies = &self.step.as_ref()?.replies;
        (replies.n > 0).then(|| replies.identical as f64 / replies.n as f64)
    }

    pub(super) fn replies(&self) -> u64 {
        self.figures.usage.trials - self.figures.errors
    }

    /// Many trials got no reply: at least twice the share of `earlier`.
    pub(super) fn is_outage(&self, earlier: Option<&Self>) -> bool {
        let usual = earlier.map_or(0.0, Self::error_share);
        self.error_share() >= OUTAGE_SHARE.max(usual * 2.0)
    }

    /// A smoke test or an outage between two whole runs must not hide how those differ.
    pub(super) fn supersedes(&self, earlier: &Self) -> bool {
        let is_impaired = !self.gaps.is_empty() || self.is_outage(Some(earlier));
        !is_impaired || self.replies() >= earlier.replies()
    }

    fn error_share(&self) -> f64 {
        self.figures.errors as f64 / self.figures.usage.trials.max(1) as f64
    }
}
