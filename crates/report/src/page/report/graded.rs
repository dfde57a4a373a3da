//! Partial credit, in the order of the leaderboard.

use super::{Part, table_of_lines};
use crate::page::Piece;
use crate::sections::graded;
use crate::wording::caveats;
use crate::{Graded, Measure, Report};

const HEADING: &str = "Partial credit";

/// Folded away where it says little that success does not.
pub(super) fn pieces(report: &Report, parts: &[Part<'_>]) -> Vec<Piece> {
    let metrics = graded::metrics(report);
    if metrics.is_empty() {
        return Vec::from_iter(caveats::lack_of_grades(report).map(Piece::Guide));
    }
    let mut table = table_of_lines(report);
    for metric in &metrics {
        table = table.figures([metric]);
        table.explain_last(meaning(metric));
    }
    for part in parts {
        part.add_to(&mut table, |line| {
            let cells = metrics.iter().map(|metric| graded::cell(line.row, metric));
            cells.collect()
        });
    }
    if graded::is_telling(report) {
        return vec![Piece::heading(HEADING), Piece::table(table)];
    }
    vec![Piece::folded(HEADING, vec![Piece::table(table)])]
}

fn meaning(metric: &Measure) -> &'static str {
    match metric {
        Measure::Graded(Graded::FieldAccuracy) => "a trial's values that are right",
        Measure::Graded(Graded::Precision) => "right, of those given",
        Measure::Graded(Graded::Recall) => "right, of those wanted",
        Measure::Graded(Graded::F1) => "both in one",
        Measure::Graded(Graded::Majority) => "the repeats' vote is right",
        _ => "the suite's own score",
    }
}
