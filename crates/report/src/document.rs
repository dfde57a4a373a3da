//! Headings, paragraphs and tables: what every renderer for people starts from.

use crate::Interval;

#[derive(Default)]
pub struct Document(pub(crate) Vec<Block>);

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

pub(crate) struct Column {
    pub(crate) title: String,
    pub(crate) kind: ColumnKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ColumnKind {
    /// Says which row this is. These come first.
    Label,
    Figure,
    Text,
}

/// Pieces that stand on one line where there is room, and otherwise one under another.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Cell(pub(crate) Vec<String>);

impl<T: ToString> From<T> for Cell {
    fn from(text: T) -> Self {
        Self(vec![text.to_string()])
    }
}

impl Cell {
    /// `83.3% 20/24 (55.2–95.3)`.
    pub(crate) fn rate(passed: u64, n: u64, interval: Option<Interval>) -> Self {
        match interval {
            Some(Interval { rate, low, high }) => Self(vec![
                format!("{}%", percent(rate)),
                format!("{passed}/{n}"),
                format!("({}–{})", percent(low), percent(high)),
            ]),
            None => "0/0".into(),
        }
    }
    pub(crate) fn joined(&self) -> String {
        self.0.join(" ")
    }
}

/// To one decimal. Only a true 0 or 1 reads as `0` or `100`.
pub(crate) fn percent(fraction: f64) -> String {
    match fraction {
        0.0 => "0".to_owned(),
        1.0 => "100".to_owned(),
        _ => format!("{:.1}", (fraction * 100.0).clamp(0.1, 99.9)),
    }
}

impl Document {
    pub fn push(&mut self, block: Block) {
        self.0.push(block);
    }

    pub fn paragraph(&mut self, text: impl Into<String>) {
        self.push(Block::Paragraph(text.into()));
    }

    /// A table under a heading; nothing if it has no rows.
    pub fn section(&mut self, heading: impl Into<String>, table: Table) {
        if !table.rows.is_empty() {
            self.push(Block::Heading(heading.into()));
            self.push(Block::Table(table));
        }
    }
}

impl Table {
    pub fn new<T: ToString>(labels: impl IntoIterator<Item = T>) -> Self {
        Self {
            columns: Vec::new(),
            rows: Vec::new(),
        }
        .with(labels, ColumnKind::Label)
    }

    pub fn figures<T: ToString>(self, titles: impl IntoIterator<Item = T>) -> Self {
        self.with(titles, ColumnKind::Figure)
    }

    pub fn texts<T: ToString>(self, titles: impl IntoIterator<Item = T>) -> Self {
        self.with(titles, ColumnKind::Text)
    }

    fn with<T: ToString>(mut self, titles: impl IntoIterator<Item = T>, kind: ColumnKind) -> Self {
        self.columns.extend(titles.into_iter().map(|title| Column {
            title: title.to_string(),
            kind,
        }));
        self
    }

    pub fn row<T: ToString>(
        &mut self,
        labels: impl IntoIterator<Item = T>,
        rest: impl IntoIterator<Item = Cell>,
    ) {
        self.rows
            .push(labels.into_iter().map(Cell::from).chain(rest).collect());
    }

    /// A row's cells, with its labels blank where the row above has the same.
    pub(crate) fn shown(&self, index: usize) -> Vec<Cell> {
        let (labels, mut row) = (self.label_count(), self.rows[index].clone());
        if index > 0 && self.rows[index - 1][..labels] == row[..labels] {
            row[..labels].fill(Cell::default());
        }
        row
    }

    pub(crate) fn label_count(&self) -> usize {
        self.columns
            .iter()
            .filter(|column| column.kind == ColumnKind::Label)
            .count()
    }
}
