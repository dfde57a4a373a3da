//! For each expected decision, those that were stated.

use crate::figures::{Decided, NO_VALUE};
use crate::{Document, Report};

pub(super) fn write(report: &Report, document: &mut Document) {
    let mut table = report.table().texts(["expected", "stated"]);
    for row in &report.rows {
        for same_expected in row.decisions.chunk_by(|a, b| a.expected == b.expected) {
            let expected = &same_expected[0].expected;
            let stated: Vec<String> = same_expected.iter().map(stated_with_count).collect();
            table.row(row.labels(), [expected.into(), stated.join(", ").into()]);
        }
    }
    document.section("Stated against expected decisions", table);
}

fn stated_with_count(decided: &Decided) -> String {
    let stated = decided.stated.as_deref().unwrap_or(NO_VALUE);
    format!("{stated} {}", decided.trials)
}
