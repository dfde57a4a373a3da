//! How often the model was right at each level of its stated confidence.

use crate::wording::numbers::{percent, share_cell};
use crate::{Cell, Document, Report};

pub(super) fn write(report: &Report, document: &mut Document) {
    let titles = ["Brier score", "confidence", "mean", "right"];
    let mut table = report.table().figures(titles);
    for row in &report.rows {
        let Some(confidence) = &row.confidence else {
            continue;
        };
        for (index, bin) in confidence.bins.iter().enumerate() {
            // The score is of all the bins together, so it stands beside the first only.
            let brier = match index {
                0 => format!("{:.3} (n={})", confidence.brier, confidence.n),
                _ => String::new(),
            };
            let cells = [
                Cell::from(brier),
                format!("{:.1}–{:.1}", bin.from, bin.to).into(),
                format!("{}%", percent(bin.mean_confidence)).into(),
                share_cell(&bin.right),
            ];
            table.row(row.labels(), cells);
        }
    }
    document.section("Stated confidence against being right in substance", table);
}
