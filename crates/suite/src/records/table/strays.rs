//! Rows of a working sheet that are no tasks: totals, headings and footnotes.

use super::columns::Column;
use super::grid::{Cell, Flaw, Grid, Held, Row};
use super::layout::{Layout, Purpose, letters};
use crate::records::spelling::Habits;

const TOTAL_WORDS: [&str; 11] = [
    "total",
    "totals",
    "subtotal",
    "grandtotal",
    "sum",
    "average",
    "mean",
    "count",
    "summe",
    "gesamt",
    "totaal",
];

#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub(super) enum Stray {
    #[error("this row looks like a total, so it is passed over")]
    Total,
    #[error("this row looks like a heading or a footnote, so it is passed over")]
    Note,
    #[error("this row has no input, so it is passed over")]
    NoInput,
}

/// For each row, why it is no task, if it is none.
pub(super) fn find(grid: &Grid, columns: &[Column<'_>], layout: &Layout<'_>) -> Vec<Option<Stray>> {
    if layout.purpose == Purpose::Other {
        return vec![None; grid.rows.len()];
    }
    let indexes = |is_wanted: &dyn Fn(&Column<'_>) -> bool| -> Vec<_> {
        let wanted = columns.iter().filter(|column| is_wanted(column));
        wanted.map(|column| column.index).collect()
    };
    let sieve = Sieve {
        id: indexes(&|column| column.is_under("id")).first().copied(),
        inputs: indexes(&|column| column.is_under("input") || column.is_under("attachments")),
        labels: indexes(&|column| column.is_label() || column.is_under("decision")),
        trusts_ids: layout.goes_by_key(),
        is_of_objects: grid.is_of_objects(),
    };
    let mut strays: Vec<_> = grid.rows.iter().map(|row| sieve.stray(row)).collect();
    if sieve.id.is_none() && !sieve.labels.is_empty() && !grid.is_of_objects() {
        mark_footnotes(&grid.rows, &mut strays);
    }
    strays
}

/// The columns that tell a task from another row, by their indexes.
struct Sieve {
    id: Option<usize>,
    inputs: Vec<usize>,
    labels: Vec<usize>,
    /// Any row with an id is a task.
    trusts_ids: bool,
    is_of_objects: bool,
}

impl Sieve {
    fn stray(&self, row: &Row) -> Option<Stray> {
        let lacks = |indexes: &[usize]| indexes.iter().all(|index| row.cell(*index).is_blank());
        let lacks_input = !self.inputs.is_empty() && lacks(&self.inputs);
        if self.is_of_objects {
            // With a label, an empty text may be meant, but not a key that is absent or null.
            let is_text = |index: &usize| matches!(row.cell(*index).held, Held::JsonString);
            let is_meant = self.inputs.iter().any(is_text) && !lacks(&self.labels);
            return (lacks_input && !is_meant).then_some(Stray::NoInput);
        }
        let is_lone_cell = row.filled().count() == 1;
        if is_lone_cell && row.filled().any(is_merged_across) {
            return Some(Stray::Note);
        }
        match self.id.map(|index| row.cell(index)) {
            Some(id) if id.is_blank() && is_total(row) => Some(Stray::Total),
            Some(id) if id.is_blank() && is_lone_cell => Some(Stray::Note),
            Some(id) if id.is_blank() => lacks_input.then_some(Stray::NoInput),
            Some(_) if self.trusts_ids => None,
            Some(id) if says_total(id) && is_total(row) => Some(Stray::Total),
            // With a label, it may be meant to try an empty input.
            Some(_) => (lacks_input && lacks(&self.labels)).then_some(Stray::NoInput),
            None if is_total(row) => Some(Stray::Total),
            None if is_lone_cell && row.filled().any(is_a_rule) => Some(Stray::Note),
            None => lacks_input.then_some(Stray::NoInput),
        }
    }
}

/// Without ids, a footnote differs from a task that has no label yet only by where it stands: at
/// the end, below a total or an empty row.
fn mark_footnotes(rows: &[Row], strays: &mut [Option<Stray>]) {
    let is_lone_cell = |row: &Row| row.filled().count() == 1;
    let Some(last_full) = rows.iter().rposition(|row| !is_lone_cell(row)) else {
        return;
    };
    let is_set_apart = |index: &usize| {
        let follows_a_gap = rows[*index].shown_number > rows[index - 1].shown_number + 1;
        follows_a_gap || strays[index - 1] == Some(Stray::Total)
    };
    if let Some(first) = (last_full + 1..rows.len()).find(is_set_apart) {
        strays[first..].fill(Some(Stray::Note));
    }
}

/// One cell says so, and any other is a figure.
fn is_total(row: &Row) -> bool {
    let mut words = row.filled().filter(|cell| !is_figure(cell));
    words.next().is_some_and(says_total) && words.next().is_none()
}

/// As `Total:` or `Sum (12 invoices)`.
fn says_total(cell: &Cell) -> bool {
    let word = cell.text.split('(').next().unwrap_or_default();
    TOTAL_WORDS.contains(&letters(word).as_str())
}

fn is_figure(cell: &Cell) -> bool {
    let amount = cell.text.trim().trim_end_matches('%');
    // A cell that is filled and shows nothing is a formula without a result.
    amount.is_empty() || Habits::default().number(amount).is_some()
}

/// As `-----`, or the end of a code fence.
fn is_a_rule(cell: &Cell) -> bool {
    let text = cell.text.trim();
    text.len() >= 3 && text.chars().all(|character| "-=_*`".contains(character))
}

fn is_merged_across(cell: &Cell) -> bool {
    matches!(cell.held, Held::Flawed(Flaw::MergedAcross))
}
