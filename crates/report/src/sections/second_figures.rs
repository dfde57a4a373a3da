//! Success among replies and among valid outputs, for the rows where some trial was neither.

use crate::figures::Metric;
use crate::wording::numbers::share_cell;
use crate::{Document, Report};

pub(super) fn write(report: &Report, document: &mut Document) {
    let titles = ["success among replies", "among valid outputs"];
    let mut table = report.table().figures(titles);
    for row in &report.rows {
        // An imported verdict says nothing of validity.
        let kept = if row.rates.contains_key(&Metric::Structure) {
            row.success_among_valid.n
        } else {
            row.success_among_replies.n
        };
        if kept < row.finished_trials() {
            let cells = [
                share_cell(&row.success_among_replies),
                share_cell(&row.success_among_valid),
            ];
            table.row(row.labels(), cells);
        }
    }
    document.section("Success among only some of the trials", table);
}
