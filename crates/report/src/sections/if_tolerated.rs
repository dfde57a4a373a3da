//! How far success would rise if one cause were tolerated.

use repeval_core::Layer;

use crate::figures::Metric;
use crate::wording::numbers::{metric_cell, share_cell};
use crate::{Document, Report};

pub(super) fn write(report: &Report, document: &mut Document) {
    let mut table =
        report
            .table()
            .texts(["cause"])
            .figures(["success", "if tolerated", "unchecked"]);
    table.may_leave_out("success");
    let mut has_unchecked = false;
    for row in &report.rows {
        for cause in &row.causes {
            // Only causes of form: tolerating a wrong answer diagnoses nothing.
            if cause.kind.layer == Some(Layer::Semantics) {
                continue;
            }
            let Some(if_tolerated) = &cause.success_if_tolerated else {
                continue;
            };
            let cells = [
                cause.kind.name().into(),
                metric_cell(row, Metric::Success),
                share_cell(if_tolerated),
                cause.unchecked_if_tolerated.into(),
            ];
            has_unchecked |= cause.unchecked_if_tolerated > 0;
            table.row(row.labels(), cells);
        }
    }
    let heading = "Diagnostic, not a result: success if one cause were tolerated";
    document.section(heading, table);
    if has_unchecked {
        document.paragraph(
            "The unchecked trials would pass only because no label covers what they got wrong in \
             form. Their content may be wrong too.",
        );
    }
}
