//! The fields that were most often wrong.

use crate::figures::Row;
use crate::wording::numbers::share_cell;
use crate::{Cell, Document, Report, Table};

/// A wide schema has too many fields to read, so a row shows its weakest.
const SHOWN_FIELDS: usize = 8;

pub(super) fn write(report: &Report, document: &mut Document) {
    let mut table = report.table().texts(["field"]).figures(["right"]);
    for row in &report.rows {
        add_weakest_fields(row, &mut table);
    }
    let heading = "Accuracy by field, among replies that hold JSON \
                   (fields that were always right are left out)";
    document.section(heading, table);
}

fn add_weakest_fields(row: &Row, table: &mut Table) {
    let mut fields: Vec<_> = row
        .fields
        .iter()
        .filter(|(_, share)| share.passed < share.n)
        .collect();
    fields.sort_by(|(_, a), (_, b)| a.rate().total_cmp(&b.rate()));

    for (pointer, share) in fields.iter().take(SHOWN_FIELDS) {
        let name = if pointer.is_empty() {
            "(whole)"
        } else {
            pointer
        };
        table.row(row.labels(), [name.into(), share_cell(share)]);
    }
    if fields.len() > SHOWN_FIELDS {
        let more = format!("({} more, none lower)", fields.len() - SHOWN_FIELDS);
        table.row(row.labels(), [more.into(), Cell::default()]);
    }
}
