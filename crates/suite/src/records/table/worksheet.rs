//! One sheet of a workbook → its rows, as a spreadsheet shows them.

use std::collections::BTreeMap;
use std::io::Cursor;

use calamine::{DataRef, Dimensions, Xlsx, XlsxError};

use super::grid::{Cell, Flaw, Grid, Held, Row};
use super::workbook_cells::cell_of;
use crate::files::MIB;
use crate::problems::LineMistake;

/// Of what it unpacks to. A workbook is compressed, so its size on disk says little.
pub(super) const MAX_BYTES: usize = 512 * MIB;
/// As many as Excel has.
const MAX_COLUMNS: usize = 16_384;

pub(super) type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// By their numbers.
type Rows = BTreeMap<usize, Row>;

/// Counts the bytes that the cells of all sheets take.
#[derive(Default)]
pub(super) struct Room {
    used: usize,
}

impl Room {
    fn put(&mut self, cell: Cell, row: &mut Row, column: u32) -> Result<(), LineMistake> {
        let column = (column as usize).min(MAX_COLUMNS);
        // The empty cells to its left take memory too.
        let new_cells = (column + 1).saturating_sub(row.cells.len());
        self.used += cell.text.len() + new_cells.max(1) * size_of::<Cell>();
        if self.used > MAX_BYTES {
            return Err(too_large(row.number));
        }
        row.cells
            .resize(row.cells.len() + new_cells, Cell::default());
        row.cells[column] = cell;
        Ok(())
    }
}

/// Without the empty ones.
pub(super) fn read_rows(
    workbook: &mut Workbook<'_>,
    name: &str,
    room: &mut Room,
) -> Result<Vec<Row>, LineMistake> {
    let mut rows = stored_rows(workbook, name, room)?;
    let merged = workbook.merge_cells_by_sheet_name(name);
    for range in merged.map_err(unreadable)? {
        spread(range, &mut rows, room)?;
    }
    Ok(rows.into_values().filter(|row| !row.is_blank()).collect())
}

fn stored_rows(
    workbook: &mut Workbook<'_>,
    name: &str,
    room: &mut Room,
) -> Result<Rows, LineMistake> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let mut rows = Rows::new();
    while let Some((stored, style_id)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        let style = reader.styles().get(style_id);
        let format = style.and_then(|style| style.number_format.as_ref());
        let format_code = format.map_or("", |format| &format.format_code);
        let cell = cell_of(stored.get_value(), format_code);
        if !cell.text.is_empty() {
            let (row, column) = stored.get_position();
            room.put(cell, row_at(&mut rows, row), column)?;
        }
    }
    Ok(rows)
}

/// `index` counts from 0.
fn row_at(rows: &mut Rows, index: u32) -> &mut Row {
    let number = index as usize + 1;
    rows.entry(number)
        .or_insert_with(|| Row::new(number, Vec::new()))
}

/// A merged cell holds its value only in its first place. Down a column, the value is each row's.
/// Across columns, nothing says whose it is.
fn spread(range: Dimensions, rows: &mut Rows, room: &mut Room) -> Result<(), LineMistake> {
    let (top, column) = range.start;
    let (bottom, last_column) = range.end;
    let first_number = top as usize + 1;
    let Some(first_row) = rows.get_mut(&first_number) else {
        return Ok(());
    };
    let mut cell = first_row.cell(column as usize).clone();
    if last_column != column {
        cell.held = Held::Flawed(Flaw::MergedAcross);
        return room.put(cell, first_row, column);
    }
    let below = rows.range_mut(first_number + 1..);
    for (_, row) in below.take_while(|(number, _)| **number <= bottom as usize + 1) {
        row.is_joined_upwards = true;
        room.put(cell.clone(), row, column)?;
    }
    Ok(())
}

/// A formula without a result would pass for an empty cell. Only those below a title matter.
pub(super) fn mark_formulas(
    workbook: &mut Workbook<'_>,
    name: &str,
    grid: &mut Grid,
    room: &mut Room,
) -> Result<(), LineMistake> {
    let mut rows: Rows = grid.rows.drain(..).map(|row| (row.number, row)).collect();
    let mut reader = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    while let Some(stored) = reader.next_cell_with_formula().map_err(unreadable)? {
        let flaw = match stored.value {
            DataRef::Error(error) => Flaw::FailedFormula(error),
            DataRef::Empty if stored.formula.is_some() => Flaw::UncomputedFormula,
            _ => continue,
        };
        let (row, column) = stored.pos;
        let is_below_header = row as usize >= grid.header.number;
        if is_below_header && !grid.title(column as usize).is_empty() {
            let cell = Cell {
                text: String::new(),
                held: Held::Flawed(flaw),
            };
            room.put(cell, row_at(&mut rows, row), column)?;
        }
    }
    grid.rows = rows.into_values().collect();
    Ok(())
}

pub(super) fn too_large(row: usize) -> LineMistake {
    let message = format!(
        "the workbook unpacks to over {} MiB; split it, or save it as CSV",
        MAX_BYTES / MIB
    );
    LineMistake::new(row, message)
}

pub(super) fn unreadable(error: XlsxError) -> LineMistake {
    LineMistake::at_start(format!(
        "this is not an xlsx workbook that can be read ({error}); save it as .xlsx or CSV"
    ))
}
