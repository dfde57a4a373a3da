//! The leaderboard as a table of its own. Most often its ranks are a column of the main table.

use crate::figures::{Leaderboard, labels};
use crate::wording::legend;
use crate::wording::numbers::{estimated_cell, ranks_cell};
use crate::{Block, Document, Measure, Report, Table};

pub(crate) const HEADING: &str = "Leaderboard";
pub(crate) const RANK: &str = "rank";

/// Where the main table has other rows than the leaderboard has.
pub(super) fn write_if_apart(report: &Report, document: &mut Document) {
    if !is_apart(report) {
        return;
    }
    if shown(report).is_some_and(|board| board.tasks > 0) {
        document.heading(HEADING);
    }
    write_without_heading(report, document);
}

pub(crate) fn write_without_heading(report: &Report, document: &mut Document) {
    let Some(board) = shown(report) else {
        return;
    };
    if board.tasks > 0 {
        document.push(Block::Table(table(board)));
    }
    write_notes(board, report, document);
}

pub(crate) fn is_apart(report: &Report) -> bool {
    shown(report).is_some() && in_main_table(report).is_none()
}

pub(crate) fn in_main_table(report: &Report) -> Option<&Leaderboard> {
    shown(report).filter(|board| board.by == report.breakdown.by && board.tasks > 0)
}

pub(super) fn write_notes(board: &Leaderboard, report: &Report, document: &mut Document) {
    let sentences = legend::of_leaderboard(board, report);
    if !sentences.is_empty() {
        document.paragraph(sentences.join(" "));
    }
}

/// Without rivals, it has something to add only about another metric than success.
fn shown(report: &Report) -> Option<&Leaderboard> {
    let board = report.leaderboard.as_ref();
    board.filter(|board| board.rivals > 1 || board.metric != Measure::SUCCESS)
}

fn table(board: &Leaderboard) -> Table {
    let mut table = Table::new(&board.by).figures([&board.metric]);
    for contest in &board.contests {
        table.start_part();
        for entry in &contest.entries {
            table.row(
                labels(&entry.key),
                [estimated_cell(&entry.figure, &board.metric)],
            );
        }
    }
    if board.has_ranks() {
        table.insert_figures(0, RANK, board.entries().map(|one| ranks_cell(one.ranks)));
    }
    table
}
