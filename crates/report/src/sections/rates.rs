//! The main table: each row's rates, errors and cost, and how to read them.

use repeval_core::{Agreement, Spending, Word};

use crate::figures::Metric;
use crate::wording::numbers::{agreement_cell, metric_cell};
use crate::wording::{caveats, standing};
use crate::{Block, Cell, Document, Report, Table};

pub(super) fn write(report: &Report, document: &mut Document) {
    document.push(Block::Table(table(report)));
    document.paragraph(caveats::legend(report));
    let notes = caveats::cell_notes(report);
    if !notes.is_empty() {
        document.list(notes);
    }
}

fn table(report: &Report) -> Table {
    let metrics = report.metrics();
    let judge_agreement = agreement_of_counting_judge(report);

    let mut titles: Vec<&str> = metrics.iter().copied().map(title).collect();
    if judge_agreement.is_some() {
        titles.push("judge agrees");
    }
    titles.extend(["errors", "cost"]);

    let mut table = report.table().figures(titles);
    for row in report.measured_rows() {
        let mut cells = Vec::new();
        for metric in &metrics {
            cells.push(metric_cell(row, *metric));
        }
        if let Some(agreement) = judge_agreement {
            cells.push(agreement_cell(agreement));
        }
        cells.push(row.counts.errors.into());
        cells.push(cost_cell(&row.spending));
        table.row(row.labels(), cells);
    }
    table
}

/// Rates that rest on a judge stand beside how far that judge can be trusted.
fn agreement_of_counting_judge(report: &Report) -> Option<&Agreement> {
    if !standing::judge_counts(&report.scoring) {
        return None;
    }
    standing::judge_agreement(&report.scoring)
}

fn title(metric: Metric) -> &'static str {
    match metric {
        Metric::SuccessRepaired => "repaired",
        other => other.as_str(),
    }
}

/// Each term of the sum is a piece of its own, so that a narrow table can stack them.
fn cost_cell(spending: &Spending) -> Cell {
    let stacked = spending.summary().replace(" + ", "\n+");
    Cell {
        pieces: stacked.lines().map(str::to_owned).collect(),
    }
}
