//! A table as a header and rows of cells, whichever file it came from.

use serde_json::Number;

use crate::problems::LineMistake;

/// Titles and notes may stand above the header, in so many rows.
pub(super) const MAX_TITLE_ROWS: usize = 50;

pub(crate) struct Grid {
    pub(super) header: Row,
    /// Without the empty ones.
    pub(super) rows: Vec<Row>,
    /// Whether semicolons part the cells, which hints at decimal commas.
    pub(super) has_semicolons: bool,
    /// Of the file as a whole.
    pub(super) warning: Option<String>,
}

pub(super) struct Row {
    /// The line or the row where it starts, from 1.
    pub(super) number: usize,
    /// The row that a spreadsheet shows it in.
    pub(super) shown_number: usize,
    pub(super) cells: Vec<Cell>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub(super) text: String,
    /// Its value, where a spreadsheet holds it as a number.
    pub(super) number: Option<Number>,
}

impl Grid {
    /// The header is the first row that has the column `key`.
    pub(super) fn of(mut rows: Vec<Row>, key: &str) -> Option<Self> {
        rows.retain(|row| !row.cells.iter().all(Cell::is_blank));
        let title_rows = rows
            .iter()
            .take(MAX_TITLE_ROWS)
            .position(|row| row.has_title(key))?;
        rows.drain(..title_rows);
        let header = rows.remove(0);
        // Files that were joined repeat their header.
        rows.retain(|row| !row.texts().eq(header.texts()));
        Some(Self {
            header,
            rows,
            has_semicolons: false,
            warning: None,
        })
    }

    /// The cells below the header in the column of that index. A short row has none.
    pub(super) fn column(&self, index: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().filter_map(move |row| row.cells.get(index))
    }
}

impl Row {
    pub(super) fn has_title(&self, key: &str) -> bool {
        let key = normalized(key);
        self.texts().any(|text| normalized(text) == key)
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.text.as_str())
    }
}

impl Cell {
    pub(super) fn of_text(text: String) -> Self {
        Self { text, number: None }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }
}

/// A column's title as it is matched: `Ticket Text ` is `ticket_text`.
pub(super) fn normalized(title: &str) -> String {
    const BYTE_ORDER_MARK: char = '\u{feff}';
    let words: Vec<_> = title
        .split(|c: char| c.is_whitespace() || c == BYTE_ORDER_MARK)
        .filter(|word| !word.is_empty())
        .collect();
    words.join("_").to_lowercase()
}

pub(super) fn no_header(key: &str) -> LineMistake {
    LineMistake::at_start(format!(
        "no header row has the column `{key}`; add one, or rename the column that serves as it"
    ))
}
