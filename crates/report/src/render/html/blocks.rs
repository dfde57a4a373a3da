//! A document as `blocks.html` reads it.

use serde::{Serialize, Serializer};

use crate::document::{Block, Cell, Column, ColumnKind, Document, Picture, Table};

const MOST_ROWS_AT_ONCE: usize = 24;

#[derive(Serialize)]
#[serde(tag = "kind", content = "content", rename_all = "snake_case")]
enum BlockView<'a> {
    Heading(&'a str),
    Paragraph(&'a str),
    Warning(&'a str),
    Verbatim(&'a str),
    List(&'a [String]),
    Table(TableView<'a>),
}

/// The labels of a row share its first column, which stays in view when the table is scrolled.
#[derive(Serialize)]
struct TableView<'a> {
    label_title: String,
    columns: Vec<ColumnView<'a>>,
    parts: Vec<PartView<'a>>,
    /// Whether it scrolls within the height of the window, below its headings.
    is_long: bool,
}

#[derive(Serialize)]
struct ColumnView<'a> {
    title: &'a str,
    hint: Option<&'a str>,
    is_figure: bool,
}

#[derive(Serialize)]
struct PartView<'a> {
    title: Option<&'a str>,
    rows: Vec<RowView<'a>>,
}

#[derive(Serialize)]
struct RowView<'a> {
    labels: Vec<String>,
    cells: Vec<CellView<'a>>,
}

#[derive(Serialize)]
struct CellView<'a> {
    text: &'a str,
    /// Such as a rate's counts and its interval.
    details: &'a [String],
    link: Option<&'a str>,
    picture: Option<Picture>,
}

impl Serialize for Document {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.blocks.iter().map(BlockView::of))
    }
}

impl<'a> BlockView<'a> {
    fn of(block: &'a Block) -> Self {
        match block {
            Block::Heading(text) => Self::Heading(text),
            Block::Paragraph(text) => Self::Paragraph(text),
            Block::Warning(text) => Self::Warning(text),
            Block::Verbatim(text) => Self::Verbatim(text),
            Block::List(items) => Self::List(items),
            Block::Table(table) => Self::Table(TableView::of(table)),
        }
    }
}

impl<'a> TableView<'a> {
    fn of(table: &'a Table) -> Self {
        let is_label = |index: &usize| table.columns[*index].kind == ColumnKind::Label;
        let (mut labels, mut others): (Vec<_>, Vec<_>) =
            (0..table.columns.len()).partition(is_label);
        if labels.is_empty() && !others.is_empty() {
            labels.push(others.remove(0));
        }

        let mut parts: Vec<PartView<'a>> = Vec::new();
        for (index, row) in table.rows.iter().enumerate() {
            let row = RowView {
                labels: labels.iter().map(|column| row[*column].joined()).collect(),
                cells: others
                    .iter()
                    .map(|column| CellView::of(&row[*column]))
                    .collect(),
            };
            match parts.last_mut() {
                Some(part) if !table.has_break_before(index) => part.rows.push(row),
                _ => parts.push(PartView {
                    title: table.part_titles.get(&index).map(String::as_str),
                    rows: vec![row],
                }),
            }
        }
        let titles: Vec<_> = labels
            .iter()
            .map(|index| &*table.columns[*index].title)
            .collect();
        Self {
            label_title: titles.join(" × "),
            columns: others
                .iter()
                .map(|index| ColumnView::of(&table.columns[*index]))
                .collect(),
            parts,
            is_long: table.rows.len() > MOST_ROWS_AT_ONCE,
        }
    }
}

impl<'a> ColumnView<'a> {
    fn of(column: &'a Column) -> Self {
        Self {
            title: &column.title,
            hint: column.hint,
            is_figure: column.kind == ColumnKind::Figure,
        }
    }
}

impl<'a> CellView<'a> {
    fn of(cell: &'a Cell) -> Self {
        let on_page = cell.on_page.as_deref();
        Self {
            text: cell.pieces.first().map_or("", String::as_str),
            details: cell.pieces.get(1..).unwrap_or_default(),
            link: on_page.and_then(|extras| extras.link.as_deref()),
            picture: on_page.and_then(|extras| extras.picture),
        }
    }
}
