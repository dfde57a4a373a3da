//! Tables → records.
//!
//! `delimited` and `workbook` read a file into a [`Grid`]. `columns` decides from the header and a
//! [`Layout`] what each column means, and `cells` gives each label the type that its schema wants.

mod cells;
mod columns;
pub(super) mod delimited;
mod grid;
mod layout;
pub(super) mod workbook;
mod workbook_cells;

use serde_json::{Map, Value};

use self::cells::CellError;
use self::columns::Column;
pub(super) use self::grid::Grid;
use self::grid::{Cell, Row};
pub(crate) use self::layout::Layout;
use super::Converted;
use crate::problems::{Log, Place};

pub(super) struct Table {
    pub(super) records: Vec<Converted>,
    /// For each column of labels, the keys that lead to it in `expect`.
    pub(super) label_columns: Vec<Vec<String>>,
    /// No row was left out.
    pub(super) is_whole: bool,
}

/// A row with a mistake is logged and left out.
pub(super) fn read(grid: Grid, layout: &Layout<'_>, place: &Place, log: &Log) -> Table {
    if let Some(warning) = &grid.warning {
        log.warn(place, warning);
    }
    let columns = columns::read(&grid, layout, &place.at(grid.header.number), log);
    let reader = RowReader {
        columns: &columns,
        width: grid.header.cells.len(),
        file: place,
        log,
    };
    let records: Vec<_> = grid
        .rows
        .iter()
        .filter_map(|row| reader.read(row))
        .collect();
    Table {
        is_whole: records.len() == grid.rows.len(),
        records,
        label_columns: columns.iter().filter_map(Column::label_path).collect(),
    }
}

struct RowReader<'a> {
    columns: &'a [Column<'a>],
    /// The number of the header's cells, empty ones included.
    width: usize,
    file: &'a Place,
    log: &'a Log,
}

impl RowReader<'_> {
    fn read(&self, row: &Row) -> Option<Converted> {
        if !row.cells.iter().skip(self.width).all(Cell::is_blank) {
            let message = format!(
                "this row has more cells than the header's {}; put quotes around text that holds \
                 the separator",
                self.width
            );
            self.error(row, message);
            return None;
        }
        let mut record = Map::new();
        let mut is_sound = true;
        for column in self.columns {
            if let Err(error) = fill(&mut record, column, row) {
                self.error(row, format!("column `{}`: {error}", column.title));
                is_sound = false;
            }
        }
        if !is_sound {
            return None;
        }
        Some(Converted {
            line: row.number,
            value: record.into(),
        })
    }

    fn error(&self, row: &Row, mut message: String) {
        // Cells of several lines put a row's line ahead of the number that a spreadsheet shows.
        if row.shown_number != row.number {
            message += &format!(" (row {} in a spreadsheet)", row.shown_number);
        }
        self.log.error(&self.file.at(row.number), message);
    }
}

/// Puts into `record` what `row` has in `column`.
fn fill(record: &mut Map<String, Value>, column: &Column<'_>, row: &Row) -> Result<(), CellError> {
    match column.value_in(row)? {
        Some(value) => put(record, &column.path, value),
        None => Ok(()),
    }
}

/// Makes the objects on the way to `path`, where nothing else may stand.
fn put(record: &mut Map<String, Value>, path: &[String], value: Value) -> Result<(), CellError> {
    let (last, parents) = path.split_last().expect("every column has a key");
    let mut holder = record;
    for key in parents {
        let child = holder.entry(key).or_insert_with(|| Map::new().into());
        holder = child.as_object_mut().ok_or(CellError::PlaceTaken)?;
    }
    match holder.insert(last.clone(), value) {
        Some(_) => Err(CellError::PlaceTaken),
        None => Ok(()),
    }
}
