//! What a model judge said, apart from the verdicts that it may count in.

use crate::figures::Metric;
use crate::wording::numbers::{agreement_cell, share_cell};
use crate::wording::standing;
use crate::{Document, Report};

pub(crate) fn write(report: &Report, document: &mut Document) {
    let agreement = match standing::judge_agreement(&report.scoring) {
        Some(agreement) => agreement_cell(agreement),
        None => "not measured".into(),
    };
    let titles = ["judged right", "no verdict", "agrees with labels"];
    let mut table = report.table().figures(titles);
    for row in &report.rows {
        let Some(rate) = row.rates.get(&Metric::Judge) else {
            continue;
        };
        let cells = [
            share_cell(&rate.share),
            rate.unscored.into(),
            agreement.clone(),
        ];
        table.row(row.labels(), cells);
    }

    let heading = if standing::judge_counts(&report.scoring) {
        "The judge's own verdicts"
    } else {
        "Unvalidated, and in no verdict: what the judge said"
    };
    document.section(heading, table);
}
