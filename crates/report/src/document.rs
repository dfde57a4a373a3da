//! Headings, paragraphs and tables: what every renderer for people starts from.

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
    /// The titles of the columns that plain text may leave out to fit, the least needed first.
    pub(crate) spare: Vec<String>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Cell {
    /// Such as a rate, its counts and its interval. The HTML page sets them apart.
    pub(crate) pieces: Vec<String>,
}

#[derive(Clone)]
pub(crate) struct Column {
    pub(crate) title: String,
    pub(crate) kind: ColumnKind,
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
            let title = title.to_string();
            self.columns.push(Column { title, kind });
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

    /// The rows, with their labels blank where the row above has the same.
    pub(crate) fn rows_without_repeated_labels(&self) -> impl Iterator<Item = Vec<Cell>> {
        self.rows.iter().enumerate().map(|(index, row)| {
            let mut shown = row.clone();
            if self.repeats_labels(index) {
                for label in self.label_indexes() {
                    shown[label] = Cell::default();
                }
            }
            shown
        })
    }

    fn label_indexes(&self) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(|index| self.columns[*index].kind == ColumnKind::Label)
    }
}

impl<T: ToString> From<T> for Cell {
    fn from(text: T) -> Self {
        Self {
            pieces: vec![text.to_string()],
        }
    }
}

impl Cell {
    /// Such as a rate without its counts and its interval.
    pub(crate) fn first_piece(mut self) -> Self {
        self.pieces.truncate(1);
        self
    }

    pub(crate) fn joined(&self) -> String {
        self.pieces.join(" ")
    }
}
