//! Partial credit: each row's graded metrics and own scores.

use std::collections::BTreeSet;

use crate::figures::Row;
use crate::measure::Graded;
use crate::wording::caveats;
use crate::wording::numbers::estimated_cell;
use crate::{Cell, Document, Measure, Report};

pub(super) fn write(report: &Report, document: &mut Document) {
    if let Some(lack) = caveats::lack_of_grades(report) {
        document.paragraph(lack);
    }
    let metrics = metrics(report);
    let mut table = report.table().figures(&metrics);
    for row in report.rows.iter().filter(|row| !row.metrics.is_empty()) {
        table.row(row.labels(), metrics.iter().map(|metric| cell(row, metric)));
    }
    document.section("Graded scores, with their 95% intervals", table);
}

pub(super) fn write_if_telling(report: &Report, document: &mut Document) {
    if !report.has_many_rows() && is_telling(report) {
        write(report, document);
    }
}

/// Where the labels have one field, partial credit says little that success does not.
pub(crate) fn is_telling(report: &Report) -> bool {
    let is_chosen =
        |metric: &Measure| matches!(metric, Measure::Own(_) | Measure::Graded(Graded::Majority));
    let is_telling = |row: &Row| row.fields.len() > 1 || row.metrics.keys().any(is_chosen);
    report.rows.iter().any(is_telling)
}

/// Those that some row has.
pub(crate) fn metrics(report: &Report) -> BTreeSet<&Measure> {
    report
        .rows
        .iter()
        .flat_map(|row| row.metrics.keys())
        .collect()
}

pub(crate) fn cell(row: &Row, metric: &Measure) -> Cell {
    match row.metrics.get(metric) {
        Some(figure) => estimated_cell(figure, metric),
        None => "n/a".into(),
    }
}
