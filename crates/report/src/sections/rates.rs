//! The main table: each row's rank, rates, errors and cost, and how to read them.

use repeval_core::{Agreement, Word};

use super::leaderboard;
use crate::figures::{Entry, Leaderboard, Metric, Row};
use crate::wording::numbers::{NO_FIGURE, agreement_cell, estimated_cell, metric_cell, ranks_cell};
use crate::wording::{caveats, legend, standing};
use crate::{Block, Cell, Document, Measure, Report, Table};

const ERRORS: &str = "errors";
const COST: &str = "cost";
/// Among many rows, further notes on cells are left to the methods.
const BRIEF_NOTES: usize = 3;

/// How a rate other than success is written.
type LayerCell = fn(&Row, Metric) -> Cell;

/// The main table while its columns are added.
struct MainTable<'a> {
    table: Table,
    rows: Vec<&'a Row>,
    /// One for each row where the table is the leaderboard too, and else none.
    entries: Vec<&'a Entry>,
}

pub(super) fn write(report: &Report, document: &mut Document) {
    write_table(report, metric_cell, document);
    document.paragraph(legend::of_rates(report));
    write_notes(caveats::cell_notes(report), document);
}

/// So that a row fits on a line, each layer is a bare percentage.
pub(super) fn write_briefly(report: &Report, document: &mut Document) {
    let bare = |row: &Row, layer| metric_cell(row, layer).first_piece();
    write_table(report, bare, document);
    document.paragraph(legend::of_rates_with("Success", report));
    let mut notes = caveats::cell_notes(report);
    if report.has_many_rows() && notes.len() > BRIEF_NOTES + 1 {
        let more = notes.split_off(BRIEF_NOTES).len();
        notes.push(format!(
            "The whole report has {more} more such notes, under Methods."
        ));
    }
    write_notes(notes, document);
}

/// The counts and intervals that [`write_briefly`] leaves out.
pub(super) fn write_layers(report: &Report, document: &mut Document) {
    let layers = layers(report);
    if layers.is_empty() {
        return;
    }
    let mut table = report.table().figures(layers.iter().copied().map(title));
    for row in report.measured_rows() {
        table.row(
            row.labels(),
            layers.iter().map(|one| metric_cell(row, *one)),
        );
    }
    document.section("Each layer, with passed/trials and its 95% interval", table);
}

fn write_table(report: &Report, layer_cell: LayerCell, document: &mut Document) {
    let board = leaderboard::in_main_table(report);
    if board.is_some_and(Leaderboard::has_ranks) {
        document.heading(leaderboard::HEADING);
    } else if leaderboard::is_apart(report) {
        document.heading("Rates");
    }
    document.push(Block::Table(table(report, board, layer_cell)));
    if let Some(board) = board {
        leaderboard::write_notes(board, report, document);
    }
}

fn write_notes(notes: Vec<String>, document: &mut Document) {
    if !notes.is_empty() {
        document.list(notes);
    }
}

fn table(report: &Report, board: Option<&Leaderboard>, layer_cell: LayerCell) -> Table {
    let mut main = match board {
        Some(board) => MainTable::ranked(report, board),
        None => MainTable::unranked(report),
    };
    main.push(title(Metric::Success), |row| {
        metric_cell(row, Metric::Success)
    });
    let layers = layers(report);
    for &layer in &layers {
        main.push(title(layer), |row| layer_cell(row, layer));
    }
    if let Some(agreement) = agreement_of_counting_judge(report) {
        main.push("judge agrees", |_| agreement_cell(agreement));
        // The legend has it too.
        main.table.may_leave_out("judge agrees");
    }
    if legend::units(report).len() > 1 {
        main.push("clusters", |row| clusters_cell(row, report));
    }
    main.push(ERRORS, |row| row.counts.errors.into());
    main.push(COST, |row| row.spending.summary().into());

    for spare in layers.into_iter().rev().map(title).chain([COST, ERRORS]) {
        main.table.may_leave_out(spare);
    }
    main.table
}

impl<'a> MainTable<'a> {
    fn empty(report: &Report) -> Self {
        Self {
            table: report.table(),
            rows: Vec::new(),
            entries: Vec::new(),
        }
    }

    fn unranked(report: &'a Report) -> Self {
        let mut main = Self::empty(report);
        for row in report.measured_rows() {
            main.add_row(row);
        }
        main
    }

    fn ranked(report: &'a Report, board: &'a Leaderboard) -> Self {
        let mut main = Self::empty(report);
        for contest in &board.contests {
            main.table.start_part();
            for entry in &contest.entries {
                if let Some(row) = report.row_of_entry(entry) {
                    main.add_row(row);
                    main.entries.push(entry);
                }
            }
        }
        if board.has_ranks() {
            let ranks = main.entries.iter().map(|entry| ranks_cell(entry.ranks));
            main.table.insert_figures(0, leaderboard::RANK, ranks);
        }
        if let Some(title) = title_of_ranked_figure(board) {
            let figures = main
                .entries
                .iter()
                .map(|one| estimated_cell(&one.figure, &board.metric));
            main.table.push_figures(&title, figures);
        }
        main
    }

    fn add_row(&mut self, row: &'a Row) {
        self.table.row(row.labels(), []);
        self.rows.push(row);
    }

    fn push(&mut self, title: &str, cell: impl Fn(&Row) -> Cell) {
        self.table
            .push_figures(title, self.rows.iter().map(|row| cell(row)));
    }
}

/// `None` where it is the very figure that the column of success has.
pub(crate) fn title_of_ranked_figure(board: &Leaderboard) -> Option<String> {
    let metric = &board.metric;
    if board.tasks_left_out > 0 {
        return Some(format!("{metric} on shared tasks"));
    }
    match metric {
        Measure::Rate(Metric::Success) => None,
        // A layer has a column under its plain name already.
        Measure::Rate(_) => Some(format!("ranked by {metric}")),
        _ => Some(metric.to_string()),
    }
}

fn clusters_cell(row: &Row, report: &Report) -> Cell {
    match row.success() {
        Some(rate) => legend::clusters(rate.clusters, rate.unit, &report.experiment.cluster).into(),
        None => NO_FIGURE.into(),
    }
}

/// The results beside success.
fn layers(report: &Report) -> Vec<Metric> {
    let mut metrics = report.metrics();
    metrics.retain(|metric| *metric != Metric::Success);
    metrics
}

/// Rates that rest on a judge stand beside how far that judge can be trusted.
fn agreement_of_counting_judge(report: &Report) -> Option<&Agreement> {
    if !standing::judge_counts(&report.scoring) {
        return None;
    }
    standing::judge_agreement(&report.scoring)
}

pub(crate) fn title(metric: Metric) -> &'static str {
    match metric {
        Metric::SuccessRepaired => "repaired",
        other => other.as_str(),
    }
}
