//! What a report is asked to show of a run.

use indexmap::IndexSet;
use repeval_core::Experiment;

use super::Dimension;
use crate::{ExportTable, Format, Measure};

#[derive(Clone, Default)]
pub struct View {
    /// Empty for the default columns.
    pub by: Vec<Dimension>,
    /// What the leaderboard ranks by. Without one it is success, and only where cells are several.
    pub metric: Option<Measure>,
    /// The report is then only the leaderboard's figures, with a column for each value of this.
    pub pivot: Option<Dimension>,
}

#[derive(Debug, thiserror::Error)]
pub enum ViewError {
    #[error("--metric {metric}: no finished trial of this run has it; {hint}")]
    NoSuchFigure { metric: Measure, hint: String },

    #[error("one task cannot tell cells apart, so {0} takes no `task`; try family or a tag")]
    RanksByTask(&'static str),

    #[error("a pivoted table has no {0} form: use --format md, latex or text")]
    NoPivotIn(Format),

    #[error(
        "the table `{table}` needs graded scores, which this scoring of an earlier release lacks; \
         `repeval rescore {run}` adds one that has them, and `--scoring latest` then reads it"
    )]
    NoGradesFor { table: ExportTable, run: String },
}

impl View {
    pub fn by(by: &[Dimension]) -> Self {
        Self {
            by: by.to_vec(),
            ..Self::default()
        }
    }

    /// `None` where there is nothing to rank, and nobody asks.
    pub(super) fn ranked_by(&self, experiment: &Experiment) -> Option<Measure> {
        let is_wanted = self.pivot.is_some() || experiment.cells.len() > 1;
        let by_default = is_wanted.then_some(Measure::SUCCESS);
        self.metric.clone().or(by_default)
    }

    pub(super) fn check(&self) -> Result<(), ViewError> {
        let Some(pivot) = &self.pivot else {
            return Ok(());
        };
        if *pivot == Dimension::Task || self.by.contains(&Dimension::Task) {
            return Err(ViewError::RanksByTask("a pivoted table"));
        }
        Ok(())
    }

    /// The columns of the rows: those asked for, each once, or else the default ones. Those end in
    /// `group`, which stays only if some task has one.
    pub(super) fn dimensions(&self, experiment: &Experiment) -> Vec<Dimension> {
        let mut asked = self.by.clone();
        if self.by.is_empty() {
            asked = vec![Dimension::Model, Dimension::Condition];
        }
        if let Some(pivot) = &self.pivot {
            // With a row for each model, a tag of the models would leave one figure in each row.
            asked.retain(|by| self.by.contains(by) || !pivot.is_tag_of(by, experiment));
            asked.push(pivot.clone());
        }
        if self.by.is_empty() {
            asked.push(Dimension::Group);
        }
        IndexSet::<Dimension>::from_iter(asked)
            .into_iter()
            .collect()
    }

    /// Whether `group` is a column even if no task has one.
    pub(super) fn asks_for_group(&self) -> bool {
        self.by.contains(&Dimension::Group) || self.pivot == Some(Dimension::Group)
    }
}
