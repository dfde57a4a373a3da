//! Headings, paragraphs and tables: what every renderer for people starts from.

use std::collections::BTreeMap;

use serde::Serialize;

#[derive(Default)]
pub struct Document {
    pub(crate) blocks: Vec<Block>,
}

pub enum Block {
    Heading(String),
    Paragraph(String),
    /// Something that the reader must know before trusting the figures.
    Warning(String),
    List(Vec<String>),
    /// Text to show as it is.
    Verbatim(String),
    Table(Table),
}

#[derive(Clone)]
pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<Vec<Cell>>,
    /// The indexes of the rows that start a new part of the table, in order.
    pub(crate) breaks: Vec<usize>,
    /// By the index of a part's first row. Only a page shows them.
    pub(crate) part_titles: BTreeMap<usize, String>,
    /// The titles of the columns that plain text may leave out to fit, the least needed first.
    pub(crate) spare: Vec<String>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Cell {
    /// Such as a rate, its counts and its interval. The HTML page sets them apart.
    pub(crate) pieces: Vec<String>,
    pub(crate) on_page: Option<Box<PageExtras>>,
}

/// What a cell has only on an HTML page.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct PageExtras {
    pub(crate) link: Option<String>,
    pub(crate) picture: Option<Picture>,
}

/// Each number runs from 0 to 1.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "kind", content = "content", rename_all = "snake_case")]
pub(crate) enum Picture {
    /// A dot within its interval.
    Range {
        low: f64,
        value: f64,
        high: f64,
        is_difference: bool,
    },
    Bar(f64),
    /// How bad the figure is.
    Shade(f64),
}

#[derive(Clone)]
pub(crate) struct Column {
    pub(crate) title: String,
    pub(crate) kind: ColumnKind,
    /// What the title means. Only a page shows it.
    pub(crate) hint: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColumnKind {
    /// Says which row this is.
    Label,
    /// Aligned to the right, and never wrapped.
    Figure,
    Text,
    /// Text whose end may be cut off where a line is too short for it.
    Excerpt,
}

impl Document {
    pub fn push(&mut self, block: Block) {
        self.blocks.push(block);
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.push(Block::Paragraph(text.into()));
    }

    pub(crate) fn heading(&mut self, text: impl Into<String>) {
        self.push(Block::Heading(text.into()));
    }

    pub(crate) fn warning(&mut self, text: impl Into<String>) {
        self.push(Block::Warning(text.into()));
    }

    pub(crate) fn list(&mut self, items: Vec<String>) {
        self.push(Block::List(items));
    }

    /// A table under a heading; nothing if it has no rows.
    pub fn section(&mut self, heading: impl Into<String>, table: Table) {
        if !table.rows.is_empty() {
            self.heading(heading);
            self.push(Block::Table(table));
        }
    }
}

impl Table {
    /// Starts with the columns that say which row is which.
    pub fn new<T: ToString>(labels: impl IntoIterator<Item = T>) -> Self {
        let empty = Self {
            columns: Vec::new(),
            rows: Vec::new(),
            breaks: Vec::new(),
            part_titles: BTreeMap::new(),
            spare: Vec::new(),
        };
        empty.with_columns(labels, ColumnKind::Label)
    }

    pub fn figures<T: ToString>(self, titles: impl IntoIterator<Item = T>) -> Self {
        self.with_columns(titles, ColumnKind::Figure)
    }

    pub fn texts<T: ToString>(self, titles: impl IntoIterator<Item = T>) -> Self {
        self.with_columns(titles, ColumnKind::Text)
    }

    pub(crate) fn excerpts<T: ToString>(self, titles: impl IntoIterator<Item = T>) -> Self {
        self.with_columns(titles, ColumnKind::Excerpt)
    }

    fn with_columns<T: ToString>(
        mut self,
        titles: impl IntoIterator<Item = T>,
        kind: ColumnKind,
    ) -> Self {
        for title in titles {
            self.columns.push(Column {
                title: title.to_string(),
                kind,
                hint: None,
            });
        }
        self
    }

    pub fn row<T: ToString>(
        &mut self,
        labels: impl IntoIterator<Item = T>,
        rest: impl IntoIterator<Item = Cell>,
    ) {
        let labels = labels.into_iter().map(Cell::from);
        self.rows.push(labels.chain(rest).collect());
    }

    /// Adds a column after the others, with a cell for each row that the table has.
    pub(crate) fn push_figures(&mut self, title: &str, cells: impl IntoIterator<Item = Cell>) {
        self.insert_figures(self.columns.len(), title, cells);
    }

    pub(crate) fn insert_figures(
        &mut self,
        index: usize,
        title: &str,
        cells: impl IntoIterator<Item = Cell>,
    ) {
        let column = Column {
            title: title.to_owned(),
            kind: ColumnKind::Figure,
            hint: None,
        };
        self.columns.insert(index, column);
        for (row, cell) in self.rows.iter_mut().zip(cells) {
            row.insert(index, cell);
        }
    }

    /// The next row starts a new part.
    pub(crate) fn start_part(&mut self) {
        let next = self.rows.len();
        if next > 0 && self.breaks.last() != Some(&next) {
            self.breaks.push(next);
        }
    }

    pub(crate) fn start_titled_part(&mut self, title: &str) {
        self.start_part();
        self.part_titles.insert(self.rows.len(), title.to_owned());
    }

    /// Says what the last column's title means.
    pub(crate) fn explain_last(&mut self, hint: &'static str) {
        if let Some(column) = self.columns.last_mut() {
            column.hint = Some(hint);
        }
    }

    pub(crate) fn has_break_before(&self, row: usize) -> bool {
        self.breaks.binary_search(&row).is_ok()
    }

    /// Lets plain text leave a column out to fit, after those that were named before it.
    pub(crate) fn may_leave_out(&mut self, title: &str) {
        self.spare.push(title.to_owned());
    }

    /// Whether the row above has the same labels, so that they need not be shown again.
    pub(crate) fn repeats_labels(&self, row: usize) -> bool {
        let is_as_above = |column: usize| self.rows[row - 1][column] == self.rows[row][column];
        row > 0 && self.label_indexes().all(is_as_above)
    }

    fn label_indexes(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|index| self.columns[*index].kind == ColumnKind::Label)
    }
}

impl<T: ToString> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::of_pieces(vec![text.to_string()])
    }
}

impl Picture {
    pub(crate) fn range(low: f64, value: f64, high: f64) -> Self {
        Self::Range {
            low,
            value,
            high,
            is_difference: false,
        }
    }

    /// Of two fractions, so from -1 to 1, with no change in the middle.
    pub(crate) fn difference(low: f64, value: f64, high: f64) -> Self {
        let position = |difference: f64| (difference + 1.0) / 2.0;
        Self::Range {
            low: position(low),
            value: position(value),
            high: position(high),
            is_difference: true,
        }
    }
}

impl Cell {
    pub(crate) fn of_pieces(pieces: Vec<String>) -> Self {
        Self {
            pieces,
            on_page: None,
        }
    }

    pub(crate) fn linked_to(mut self, address: String) -> Self {
        self.on_page.get_or_insert_default().link = Some(address);
        self
    }

    pub(crate) fn with(mut self, picture: Picture) -> Self {
        self.on_page.get_or_insert_default().picture = Some(picture);
        self
    }

    /// Such as a rate without its counts and its interval.
    pub(crate) fn first_piece(mut self) -> Self {
        self.pieces.truncate(1);
        self
    }

    pub(crate) fn joined(&self) -> String {
        self.pieces.join(" ")
    }
}
