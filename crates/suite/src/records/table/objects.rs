//! Records of JSON or YAML that are not written as tasks, such as a log's → a grid.
//!
//! Each value that is no object is a cell, under its dotted path as the title.

use indexmap::IndexSet;
use serde_json::{Map, Value};

use super::Layout;
use super::grid::{Cell, Grid, Held, Origin, Row};
use crate::problems::LineMistake;
use crate::records::DottedPath;

/// A log may use ids as keys, each of which would be a column. Later ones are read only if mapped.
const MAX_FOUND_COLUMNS: usize = 200;
const MAX_CELLS: usize = 30_000_000;

/// Gathers a grid, record by record.
pub(crate) struct Gatherer {
    /// They have the first of the `titles`.
    mapped: Vec<DottedPath>,
    titles: IndexSet<String>,
    ignored: Vec<String>,
    rows: Vec<Row>,
    cell_count: usize,
}

impl Gatherer {
    pub(crate) fn new(layout: &Layout<'_>) -> Self {
        let mut titles = IndexSet::new();
        let mut ignored = Vec::new();
        for mapping in &layout.settings.columns {
            if mapping.is_ignored() {
                ignored.push(mapping.column.clone());
            } else {
                titles.insert(mapping.column.clone());
            }
        }
        Self {
            mapped: titles.iter().map(|title| DottedPath::new(title)).collect(),
            titles,
            ignored,
            rows: Vec::new(),
            cell_count: 0,
        }
    }

    pub(crate) fn add(&mut self, line: usize, record: Value) -> Result<(), LineMistake> {
        let selected = self.mapped.iter().map(|path| path.select(&record));
        let mut cells: Vec<_> = selected
            .map(|value| value.map(cell_of).unwrap_or_default())
            .collect();
        let Value::Object(fields) = record else {
            let message = "each record must be an object, such as {\"text\": \"…\"}";
            return Err(LineMistake::new(line, message));
        };
        self.add_fields("", fields, &mut cells);
        self.cell_count += cells.len();
        if self.cell_count > MAX_CELLS {
            let message = format!("the records have over {MAX_CELLS} values; keep fewer of them");
            return Err(LineMistake::new(line, message));
        }
        self.rows.push(Row::new(line, cells));
        Ok(())
    }

    /// A mapped path at which no record has anything gets no title, so it is reported as missing.
    pub(crate) fn finish(self) -> Grid {
        let mut titles: Vec<_> = self.titles.into_iter().map(Cell::of_text).collect();
        for (index, title) in titles.iter_mut().enumerate().take(self.mapped.len()) {
            let mut cells = self.rows.iter().map(|row| row.cell(index));
            if cells.all(|cell| matches!(cell.held, Held::AsTyped)) {
                title.text.clear();
            }
        }
        Grid {
            header: Row::new(1, titles),
            rows: self.rows,
            origin: Origin::Objects,
            warning: None,
        }
    }

    /// `prefix` is empty, or ends in a dot.
    fn add_fields(&mut self, prefix: &str, fields: Map<String, Value>, cells: &mut Vec<Cell>) {
        for (key, value) in fields {
            let title = format!("{prefix}{key}");
            let known_index = self.titles.get_index_of(&title);
            if known_index.is_some_and(|index| index < self.mapped.len()) {
                continue;
            }
            match value {
                Value::Object(inner) if has_parts(&inner) && !self.ignored.contains(&title) => {
                    self.add_fields(&(title + "."), inner, cells);
                }
                _ if known_index.is_none() && self.titles.len() >= MAX_FOUND_COLUMNS => {}
                value => {
                    let (index, _is_new) = self.titles.insert_full(title);
                    cells.resize(cells.len().max(index + 1), Cell::default());
                    cells[index] = cell_of(value);
                }
            }
        }
    }
}

/// An operator, such as `$any`, is one value.
fn has_parts(object: &Map<String, Value>) -> bool {
    !object.is_empty() && !object.keys().any(|key| key.starts_with('$'))
}

fn cell_of(value: Value) -> Cell {
    let (text, held) = match value {
        Value::String(text) => (text, Held::JsonString),
        Value::Null => (String::new(), Held::Json(Box::default())),
        other => (other.to_string(), Held::Json(Box::new(other))),
    };
    Cell { text, held }
}
