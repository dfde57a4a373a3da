//! Whether failed trials were wrong, only misshapen, or never answered.

use crate::{Cell, Document, Report};

pub(super) fn write(report: &Report, document: &mut Document) {
    let mut table = report.table().figures([
        "no reply",
        "request refused",
        "representation only",
        "wrong in substance",
        "not judged",
    ]);
    for row in &report.rows {
        let counts = [
            row.failures.no_reply,
            row.failures.request_refused,
            row.failures.representation_only,
            row.failures.wrong_in_substance,
            row.failures.not_judged,
        ];
        if counts.iter().any(|trials| *trials > 0) {
            table.row(row.labels(), counts.map(Cell::from));
        }
    }
    document.section("Wrong, or only misshapen? Failed trials by kind", table);
}
