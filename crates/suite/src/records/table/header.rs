//! Finds the row of titles, below whatever headings and notes stand above it.

use std::cmp::Reverse;

use super::grid::{Row, normalized};
use super::layout::{Layout, Purpose};
use crate::problems::LineMistake;

/// Headings and notes may stand above the header, in so many rows.
pub(super) const MAX_TITLE_ROWS: usize = 50;
/// Titles that people often give to a column of input.
const INPUT_TITLES: [&str; 5] = ["text", "input", "message", "question", "prompt"];

#[derive(Clone, Copy)]
pub(super) struct Header {
    /// Among the rows that are not empty.
    pub(super) index: usize,
    /// How many of its titles mean something, which tells the better of two sheets or separators.
    pub(super) known: usize,
    pub(super) has_key: bool,
}

/// `rows` has no empty ones.
pub(super) fn find(rows: &[Row], layout: &Layout<'_>) -> Option<Header> {
    let searched = &rows[..rows.len().min(MAX_TITLE_ROWS)];
    let keyed = searched.iter().position(|row| row.has_title(layout.key));
    let mut index = match keyed {
        Some(index) if layout.goes_by_key() => index,
        None if layout.purpose == Purpose::Other => return None,
        _ => likeliest(searched, keyed, layout)?,
    };
    // Where titles are merged over several rows, the last has the most particular ones.
    while rows.get(index + 1).is_some_and(|row| row.is_joined_upwards) {
        index += 1;
    }
    Some(Header {
        index,
        known: known_titles(&rows[index], layout),
        has_key: rows[index].has_title(layout.key),
    })
}

pub(super) fn not_found(layout: &Layout<'_>) -> LineMistake {
    LineMistake::at_start(match layout.purpose {
        Purpose::Other => format!(
            "no header row has the column `{}`; add one, or rename the column that serves as it",
            layout.key
        ),
        _ => "the table has no header; give each column a title, above its first cell".to_owned(),
    })
}

/// The first of the rows that have the most known titles.
fn likeliest(rows: &[Row], keyed: Option<usize>, layout: &Layout<'_>) -> Option<usize> {
    let end = match keyed {
        Some(index) if !layout.has_mappings() => index + 1,
        _ => rows.len(),
    };
    let is_candidate = |index: &usize| {
        keyed == Some(*index)
            || rows[*index].texts().any(|title| layout.maps(title))
            || spans_the_table(&rows[*index], &rows[index + 1..])
    };
    (0..end)
        .filter(is_candidate)
        .max_by_key(|index| (known_titles(&rows[*index], layout), Reverse(*index)))
}

fn known_titles(row: &Row, layout: &Layout<'_>) -> usize {
    let is_known = |title: &&str| {
        layout.knows(title.trim()) || INPUT_TITLES.contains(&normalized(title).as_str())
    };
    row.texts().filter(is_known).count()
}

/// A heading fills few cells, and a header about as many as the rows `below` it.
fn spans_the_table(row: &Row, below: &[Row]) -> bool {
    let Some(next) = below.first() else {
        return true;
    };
    // As in "Owner:" beside a name.
    let ends_in_colon = |index| row.cell(index).text.trim().ends_with(':');
    if ends_in_colon(0) && !ends_in_colon(1) {
        return false;
    }
    // pandas and R write a first column of row numbers, without a title.
    let has_row_numbers = row.cell(0).is_blank() && !next.cell(0).is_blank();
    let width = row.filled().count() + usize::from(has_row_numbers);
    let usual_width = median(below.iter().map(|row| row.filled().count()));
    width * 3 > usual_width.max(next.filled().count()) * 2
}

/// 0 of no numbers.
pub(super) fn median(numbers: impl Iterator<Item = usize>) -> usize {
    let mut numbers = Vec::from_iter(numbers);
    numbers.sort_unstable();
    numbers.get(numbers.len() / 2).copied().unwrap_or(0)
}
