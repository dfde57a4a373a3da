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

pub struct Table {
    pub(crate) columns: Vec<Column>,
    pub(crate) rows: Vec<Vec<Cell>>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub struct Cell {
    /// They stand on one line where there is room, and otherwise one under another.
    pub(crate) pieces: Vec<String>,
}

pub(crate) struct Column {
    pub(crate) title: String,
    pub(crate) kind: ColumnKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColumnKind {
    /// Says which row this is. These come first.
    Label,
    /// Aligned to the right, and never wrapped.
    Figure,
    Text,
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
        };
        empty.with_columns(labels, ColumnKind::Label)
    }

    pub fn figures<T: ToString>(self, titles: impl IntoIterator<Item = T>) -> Self {
        self.with_columns(titles, ColumnKind::Figure)
    }

    pub fn texts<T: ToString>(self, titles: impl IntoIterator<Item = T>) -> Self {
        self.with_columns(titles, ColumnKind::Text)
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

    /// The rows, with their labels blank where the row above has the same.
    pub(crate) fn rows_without_repeated_labels(&self) -> impl Iterator<Item = Vec<Cell>> {
        let labels = self.label_count();
        self.rows.iter().enumerate().map(move |(index, row)| {
            let mut shown = row.clone();
            if index > 0 && self.rows[index - 1][..labels] == row[..labels] {
                shown[..labels].fill(Cell::default());
            }
            shown
        })
    }

    pub(crate) fn label_count(&self) -> usize {
        self.columns
            .iter()
            .filter(|column| column.kind == ColumnKind::Label)
            .count()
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
    pub(crate) fn joined(&self) -> String {
        self.pieces.join(" ")
    }
}
