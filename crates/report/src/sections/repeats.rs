//! How many tasks passed in all their repeats, in some, and in none.

use repeval_core::text::count;

use crate::wording::numbers::share_cell;
use crate::{Document, Report};

pub(super) fn write(report: &Report, document: &mut Document) {
    let repeat_count = report.experiment.repeats;
    let all_pass = format!("all pass (pass^{repeat_count})");
    let titles = [&all_pass, "some", "none", "same output each time"];
    let mut table = report.table().figures(titles);
    for row in &report.rows {
        let Some(repeats) = &row.repeats else {
            continue;
        };
        let cells = [
            share_cell(&repeats.pass_all),
            repeats.pass_some.into(),
            repeats.pass_none.into(),
            share_cell(&repeats.same_output),
        ];
        table.row(row.labels(), cells);
    }
    let heading = format!("Tasks by how their {} went", count(repeat_count, "repeat"));
    document.section(heading, table);
}
