//! The leaderboard's figures with one dimension across the top, and a caption that makes the table
//! stand alone.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use repeval_core::text::count;

use crate::figures::{Contest, Entry, Leaderboard, labels};
use crate::statistics::FEW_CLUSTERS;
use crate::wording::caveats;
use crate::wording::numbers::{NO_FIGURE, compact_cell};
use crate::wording::{field_name, legend};
use crate::{Cell, Dimension, Measure, Report, Table};

pub(crate) struct Pivoted {
    pub(crate) table: Table,
    pub(crate) winners: Vec<Position>,
    description: String,
    /// What a winner's mark means; `None` where there is nothing to win.
    meaning_of_mark: Option<String>,
}

pub(crate) struct Position {
    pub(crate) row: usize,
    pub(crate) column: usize,
}

impl Report {
    /// `None` unless the view has a pivot.
    pub(crate) fn pivoted(&self) -> Option<Pivoted> {
        let board = self.leaderboard.as_ref()?;
        let across = board
            .by
            .iter()
            .position(|by| Some(by) == self.pivot.as_ref())?;
        let mut pivoted = Pivoted {
            table: Table::new(row_titles(board, across)),
            winners: Vec::new(),
            description: describe(self, board, &board.by[across]),
            meaning_of_mark: meaning_of_mark(self, board),
        };
        if let Some(subset) = caveats::subset(self) {
            pivoted.description += &format!(" {subset}");
        }
        pivoted.fill(board, across);
        Some(pivoted)
    }
}

impl Pivoted {
    /// `mark` names how a winner is set off, as at the start of a sentence.
    pub(crate) fn caption(&self, mark: &str) -> String {
        let description = &self.description;
        match &self.meaning_of_mark {
            None => description.clone(),
            Some(meaning) if self.winners.is_empty() => {
                format!("{description} No figure is {meaning}.")
            }
            Some(meaning) => format!("{description} {mark} marks a figure that is {meaning}."),
        }
    }

    fn fill(&mut self, board: &Leaderboard, across: usize) {
        let mut entries: Vec<(&Contest, &Entry)> = Vec::new();
        for contest in &board.contests {
            entries.extend(contest.entries.iter().map(|entry| (contest, entry)));
        }
        entries.sort_by_key(|(_, entry)| entry.order_in_suite());

        let titles = entries.iter().map(|(_, entry)| labels(&entry.key)[across]);
        let titles: IndexSet<&str> = titles.collect();
        let mut rows = IndexMap::<Vec<&str>, Vec<Cell>>::new();
        for (contest, entry) in entries {
            let mut key = labels(&entry.key);
            let column = titles.get_index_of(key.remove(across)).unwrap_or_default();
            let slot = rows.entry(key);
            if contest.is_won_by(entry) {
                self.winners.push(Position {
                    row: slot.index(),
                    column: self.table.columns.len() + column,
                });
            }
            let cells = slot.or_insert_with(|| vec![NO_FIGURE.into(); titles.len()]);
            cells[column] = compact_cell(&entry.figure, &board.metric);
        }

        self.table = self.table.clone().figures(titles);
        for (key, cells) in rows {
            self.table.row(key, cells);
        }
    }
}

fn row_titles(board: &Leaderboard, across: usize) -> Vec<Dimension> {
    let mut by = board.by.clone();
    by.remove(across);
    by
}

fn describe(report: &Report, board: &Leaderboard, across: &Dimension) -> String {
    let experiment = &report.experiment;
    let cluster = &experiment.cluster;
    let units: BTreeSet<_> = board.entries().filter_map(|one| one.figure.unit).collect();
    let mut sentences = vec![
        format!(
            "{}, by {across}, on the suite {}.",
            describe_metric(&board.metric),
            experiment.name
        ),
        format!(
            "n = {} trials for each figure ({} in all, {} each).",
            trials(board),
            count(board.tasks, "task"),
            count(experiment.repeats, "repeat"),
        ),
        format!(
            "In parentheses: 95% Wilson intervals on an effective sample size{}.",
            legend::clustered_by(&units, cluster)
        ),
    ];
    sentences.extend(legend::of_narrow_rows(&units, cluster));
    sentences.extend(reservations(report, board));
    sentences.join(" ")
}

fn describe_metric(metric: &Measure) -> String {
    match metric {
        Measure::Rate(rate) => format!("Rate of {rate} in percent, with errors as failures"),
        Measure::Graded(graded) => format!("The metric {graded} in percent"),
        Measure::Own(name) => format!("Mean of the score {name}"),
        Measure::Field(pointer) => format!(
            "Accuracy at {} in percent, among replies that hold an answer",
            field_name(pointer)
        ),
    }
}

/// `24`, or `12 to 24`.
fn trials(board: &Leaderboard) -> String {
    let fewest = board.entries().map(|one| one.trials).min().unwrap_or(0);
    let most = board.entries().map(|one| one.trials).max().unwrap_or(0);
    if fewest == most {
        return most.to_string();
    }
    format!("{fewest} to {most}")
}

/// What the head of a report would warn of, where it bears on these figures.
fn reservations(report: &Report, board: &Leaderboard) -> Vec<String> {
    let mut sentences = Vec::new();
    let cut_off = report.trials_with(repeval_core::Cause::Truncated);
    if cut_off > 0 {
        let replies = count(cut_off, "reply");
        sentences.push(format!("The cap on output tokens cut off {replies}."));
    }
    let mut clusters = board.entries().map(|entry| entry.figure.clusters);
    if clusters.any(|clusters| (1..FEW_CLUSTERS).contains(&clusters)) {
        sentences.push(format!(
            "Some rest on fewer than {FEW_CLUSTERS} clusters, and are rough."
        ));
    }
    if board.tasks_left_out > 0 {
        let tasks = count(board.tasks_left_out, "task");
        sentences.push(format!(
            "This leaves out {tasks} that some cell has not finished."
        ));
    }
    if let Some(shard) = report.shard {
        sentences.push(format!("This is only shard {shard} of the plan."));
    }
    if report.verifier_errors() > 0 {
        sentences.push("The verifier failed on some trials.".to_owned());
    }
    if report.scoring.is_post_hoc() {
        sentences.push(format!("The scoring {} is post hoc.", report.scoring.name));
    }
    sentences.extend(legend::of_scoring(report));
    if report.scoring.basis.review.is_some() {
        sentences.push("No figure is corrected for the trials that nobody reviewed.".to_owned());
    }
    sentences
}

fn meaning_of_mark(report: &Report, board: &Leaderboard) -> Option<String> {
    let within = legend::within(board, report);
    board.has_ranks().then(|| {
        format!("above all others beyond chance{within} (paired tests, Holm's correction, 5%)")
    })
}
