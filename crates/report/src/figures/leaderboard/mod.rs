//! Ranks the cells, on the tasks that every one of them finished.
//!
//! The columns that cells give, such as the model, say who competes. Those that tasks give, such as
//! the group, part the tasks into contests, and ranks hold within a contest.

mod tally;

use std::collections::BTreeSet;

use repeval_core::Experiment;
use repeval_core::text::choose_from;
use repeval_storage::RunFile;
use serde_json::{Value, json};

pub(super) use self::tally::LeaderboardTally;
use super::breakdown::{Breakdown, Key, RowId};
use super::{Dimension, Estimated, Report, View, ViewError, labels};
use crate::statistics::RankRange;
use crate::{Error, Measure};

/// Every pair is compared on every task, so more rivals than this are sorted but not ranked.
pub(crate) const MAX_RIVALS: usize = 1000;

pub(crate) struct Leaderboard {
    pub(crate) metric: Measure,
    pub(crate) by: Vec<Dimension>,
    /// How many compete in each contest.
    pub(crate) rivals: usize,
    /// Those that every cell finished.
    pub(crate) tasks: usize,
    pub(crate) tasks_left_out: usize,
    /// In the suite's order.
    pub(crate) contests: Vec<Contest>,
}

pub(crate) struct Contest {
    /// The highest figure first.
    pub(crate) entries: Vec<Entry>,
}

pub(crate) struct Entry {
    pub(super) id: RowId,
    pub(crate) key: Key,
    pub(crate) figure: Estimated,
    /// The finished trials of the contest's tasks.
    pub(crate) trials: u64,
    /// `None` where the figure is undefined, or the rivals are too many.
    pub(crate) ranks: Option<RankRange>,
}

impl Report {
    pub(super) fn rank(
        &self,
        ranking: LeaderboardTally,
        run: &RunFile,
    ) -> Result<Leaderboard, Error> {
        if !ranking.has_figures && self.counts.replied > 0 {
            return Err(self.lack_of(ranking.meter.measure).into());
        }
        let by = Leaderboard::dimensions(&self.breakdown, &self.experiment);
        if by == self.breakdown.by {
            return Ok(ranking.sum_up(&self.breakdown));
        }
        let its_own = Breakdown::new(run, self.scoring.id, &View::by(&by))?;
        Ok(ranking.sum_up(&its_own))
    }

    fn lack_of(&self, metric: Measure) -> ViewError {
        let fields = self.rows.iter().flat_map(|row| row.fields.keys());
        let fields = fields.map(|field| Measure::Field(field.clone()));
        let graded = self.rows.iter().flat_map(|row| row.metrics.keys().cloned());
        let rates = self.metrics().into_iter().map(Measure::Rate);
        let known = rates.chain(graded).chain(fields);
        let names: BTreeSet<String> = known.map(|known| known.to_string()).collect();
        ViewError::NoSuchFigure {
            hint: choose_from(&metric.to_string(), names.iter().map(String::as_str)),
            metric,
        }
    }
}

impl Leaderboard {
    /// The columns of a report's rows, changed as far as ranking needs: one task tells no cells
    /// apart, there must be someone to rank, and groups ask different things.
    pub(super) fn dimensions(rows: &Breakdown, experiment: &Experiment) -> Vec<Dimension> {
        let mut by = rows.by.clone();
        by.retain(|dimension| *dimension != Dimension::Task);
        if !by.iter().any(|dimension| dimension.is_of_cells(experiment)) {
            by.splice(..0, [Dimension::Model, Dimension::Condition]);
        }
        if rows.has_groups && !by.contains(&Dimension::Group) {
            by.push(Dimension::Group);
        }
        by
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.contests.iter().flat_map(|contest| &contest.entries)
    }

    /// The labels that say who an entry is, without those of its contest.
    pub(crate) fn rival<'a>(&self, entry: &'a Entry, experiment: &Experiment) -> Vec<&'a str> {
        let labelled = self.by.iter().zip(labels(&entry.key));
        let of_cells = labelled.filter(|(by, _)| by.is_of_cells(experiment));
        of_cells.map(|(_, label)| label).collect()
    }

    /// Such as `group control`. `None` for the only contest.
    pub(crate) fn title_of(&self, contest: &Contest, experiment: &Experiment) -> Option<String> {
        if self.contests.len() == 1 {
            return None;
        }
        let labelled = self.by.iter().zip(labels(&contest.entries.first()?.key));
        let of_tasks = labelled.filter(|(by, _)| !by.is_of_cells(experiment));
        let names: Vec<String> = of_tasks
            .map(|(by, label)| format!("{by} {label}"))
            .collect();
        Some(names.join(", "))
    }

    /// Those that tell no rivals apart come last, so that easy controls do not look like the result.
    pub(crate) fn most_telling_first(&self) -> Vec<&Contest> {
        let mut contests = Vec::from_iter(&self.contests);
        contests.sort_by_key(|contest| contest.is_level());
        contests
    }

    pub(crate) fn has_ranks(&self) -> bool {
        self.rivals > 1 && self.entries().any(|entry| entry.ranks.is_some())
    }
}

impl Contest {
    /// Only one that is shown to be better than every other.
    pub(crate) fn winner(&self) -> Option<&Entry> {
        let mut ranked = self.entries.iter().filter(|entry| entry.ranks.is_some());
        let first = ranked.next()?;
        let has_rival = ranked.next().is_some();
        (has_rival && first.ranks?.high == 1).then_some(first)
    }

    pub(crate) fn is_level(&self) -> bool {
        let mut neighbours = self.entries.windows(2);
        neighbours.all(|pair| pair[0].figure.value == pair[1].figure.value)
    }

    pub(crate) fn is_won_by(&self, entry: &Entry) -> bool {
        self.winner().is_some_and(|winner| winner.id == entry.id)
    }

    /// Each entry, with its figures as programs get them.
    pub(crate) fn as_json(&self) -> impl Iterator<Item = (&Entry, Value)> {
        self.entries.iter().map(|entry| {
            let mut figures = json!(entry.figure);
            figures["rank_low"] = json!(entry.ranks.map(|ranks| ranks.low));
            figures["rank_high"] = json!(entry.ranks.map(|ranks| ranks.high));
            figures["trials"] = json!(entry.trials);
            figures["winner"] = json!(self.is_won_by(entry));
            (entry, figures)
        })
    }
}

impl Entry {
    /// Sorts the entries as the rows of a report are: by cell, and then in the order of tasks.
    pub(crate) fn order_in_suite(&self) -> impl Ord + use<> {
        self.id
    }
}
