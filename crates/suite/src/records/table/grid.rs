//! A table as a header and rows of cells, whichever file it came from.

use calamine::CellErrorType;
use serde_json::{Number, Value};

pub(crate) struct Grid {
    pub(super) header: Row,
    /// Without the empty ones.
    pub(super) rows: Vec<Row>,
    pub(super) origin: Origin,
    /// Of the file as a whole.
    pub(super) warning: Option<String>,
}

pub(super) enum Origin {
    /// Semicolons between the cells hint at decimal commas.
    Delimited { has_semicolons: bool },
    /// `sheet` is set where the workbook has several.
    Workbook { sheet: Option<String> },
    /// Records of JSON or YAML, with the dotted path of each value as its title.
    Objects,
}

pub(super) struct Row {
    /// The line or the row where it starts, from 1.
    pub(super) number: usize,
    /// The row that a spreadsheet shows it in.
    pub(super) shown_number: usize,
    pub(super) cells: Vec<Cell>,
    /// One of its cells is merged with the one above.
    pub(super) is_joined_upwards: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub(super) text: String,
    pub(super) held: Held,
}

/// What the file says of a cell, beyond its text.
#[derive(Clone, Debug, Default)]
pub(super) enum Held {
    #[default]
    AsTyped,
    /// A spreadsheet holds it as a number.
    Number(Number),
    JsonString,
    /// Any other value of JSON.
    Json(Box<Value>),
    Flawed(Flaw),
}

/// Why a workbook's cell cannot be read. It does no harm in a column or a row that is passed over.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Flaw {
    #[error("this cell is merged with its neighbour; unmerge them, and fill in each")]
    MergedAcross,
    #[error("the formula gave {0}; mend it")]
    FailedFormula(CellErrorType),
    #[error("the formula has no stored result; open the workbook in a spreadsheet and save it")]
    UncomputedFormula,
}

static BLANK: Cell = Cell {
    text: String::new(),
    held: Held::AsTyped,
};

impl Grid {
    /// What stands above the header, which is the row of that index, is dropped.
    pub(super) fn of(mut rows: Vec<Row>, header_index: usize, origin: Origin) -> Self {
        rows.drain(..header_index);
        let header = rows.remove(0);
        // Files that were joined repeat their header.
        rows.retain(|row| !row.texts().eq(header.texts()));
        Self {
            header,
            rows,
            origin,
            warning: None,
        }
    }

    /// Each title that is not blank, with the index of its column.
    pub(super) fn titles(&self) -> impl Iterator<Item = (usize, &str)> {
        let titles = self.header.texts().map(str::trim).enumerate();
        titles.filter(|(_, title)| !title.is_empty())
    }

    pub(super) fn title(&self, index: usize) -> &str {
        self.header.cell(index).text.trim()
    }

    /// The cells below the header in the column of that index.
    pub(super) fn column(&self, index: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().map(move |row| row.cell(index))
    }

    /// The sheet that was read, where a workbook has several.
    pub(super) fn sheet(&self) -> Option<String> {
        match &self.origin {
            Origin::Workbook { sheet } => sheet.clone(),
            Origin::Delimited { .. } | Origin::Objects => None,
        }
    }

    /// How many cells a row may have. Only in CSV and TSV is a further one a mistake.
    pub(super) fn max_width(&self) -> Option<usize> {
        let is_delimited = matches!(self.origin, Origin::Delimited { .. });
        is_delimited.then_some(self.header.cells.len())
    }

    pub(super) fn is_of_objects(&self) -> bool {
        matches!(self.origin, Origin::Objects)
    }

    pub(super) fn has_semicolons(&self) -> bool {
        matches!(self.origin, Origin::Delimited { has_semicolons } if has_semicolons)
    }
}

impl Row {
    pub(super) fn new(number: usize, cells: Vec<Cell>) -> Self {
        Self {
            number,
            shown_number: number,
            cells,
            is_joined_upwards: false,
        }
    }

    /// A short row has blank cells at its end.
    pub(super) fn cell(&self, index: usize) -> &Cell {
        self.cells.get(index).unwrap_or(&BLANK)
    }

    pub(super) fn filled(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| !cell.is_blank())
    }

    pub(super) fn is_blank(&self) -> bool {
        self.filled().next().is_none()
    }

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
        Self {
            text,
            held: Held::AsTyped,
        }
    }

    /// A formula without a result is not blank, though it shows nothing.
    pub(super) fn is_blank(&self) -> bool {
        let is_formula = matches!(
            self.held,
            Held::Flawed(Flaw::FailedFormula(_) | Flaw::UncomputedFormula)
        );
        self.text.trim().is_empty() && !is_formula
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
