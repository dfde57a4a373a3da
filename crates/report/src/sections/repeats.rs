//! How many tasks passed in all their repeats, in some, and in none, and the same for fewer.

use repeval_core::text::count;

use crate::figures::Dimension;
use crate::wording::numbers::{fraction_cell, share_cell};
use crate::{Document, Report};

/// `export --table repeats` has every k.
const MAX_SHOWN_K: usize = 10;

pub(super) fn write(report: &Report, document: &mut Document) {
    let repeat_count = report.experiment.repeats;
    if repeat_count == 1 {
        return;
    }
    let all_pass = format!("all pass (pass^{repeat_count})");
    let any_passes = format!("any passes (pass@{repeat_count})");
    let titles = [
        &all_pass,
        "some",
        "none",
        &any_passes,
        "same output each time",
    ];
    let mut table = report.table().figures(titles);
    for row in &report.rows {
        let Some(repeats) = &row.repeats else {
            continue;
        };
        let cells = [
            share_cell(&repeats.pass_all),
            repeats.pass_some.into(),
            repeats.pass_none.into(),
            share_cell(&repeats.pass_any),
            share_cell(&repeats.same_output),
        ];
        table.row(row.labels(), cells);
    }
    let mut heading = format!("Tasks by how their {} went", count(repeat_count, "repeat"));
    if pools_cells(report) {
        heading += " (a task counts in each cell, but is one cluster)";
    }
    document.section(heading, table);
}

/// With two repeats, the other tables have all of it.
pub(super) fn write_each_k(report: &Report, document: &mut Document) {
    if report.experiment.repeats <= 2 || report.breakdown.by.contains(&Dimension::Task) {
        return;
    }
    let titles = ["k", "all pass (pass^k)", "any passes (pass@k)"];
    let mut table = report.table().figures(titles);
    for row in &report.rows {
        let each_k = row.repeats.iter().flat_map(|one| one.draws.each_k());
        for at_k in each_k.take(MAX_SHOWN_K) {
            let figures = [&at_k.pass_all, &at_k.pass_any].map(fraction_cell);
            table.row(row.labels(), [at_k.k.into()].into_iter().chain(figures));
        }
    }
    document.section("The chance that k repeats of a task pass", table);
}

pub(super) fn write_each_k_of_few_rows(report: &Report, document: &mut Document) {
    if !report.has_many_rows() {
        write_each_k(report, document);
    }
}

fn pools_cells(report: &Report) -> bool {
    report.breakdown.cell_part_count() < report.experiment.cells.len()
}
