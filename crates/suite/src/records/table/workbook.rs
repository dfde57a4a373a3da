//! An xlsx workbook → a grid.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

use super::grid::{Cell, Grid, Row, no_header};
use super::workbook_cells::cell_of;
use crate::files::MIB;
use crate::problems::LineMistake;

/// Of what it unpacks to. A workbook is compressed, so its size on disk says little.
const MAX_BYTES: usize = 512 * MIB;
/// As many as Excel has.
const MAX_COLUMNS: usize = 16_384;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

struct Sheet {
    name: String,
    grid: Grid,
}

/// The first visible sheet that has the column `key`.
pub(crate) fn read(bytes: &[u8], key: &str) -> Result<Grid, LineMistake> {
    check_unpacked_size(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheet = find_sheet(&mut workbook, key)?;
    check_merged_cells(&mut workbook, &sheet)?;
    check_formulas(&mut workbook, &sheet)?;
    Ok(sheet.grid)
}

/// Comes before the shared strings are read, which happens all at once. An archive that is damaged
/// is left to the reader.
fn check_unpacked_size(bytes: &[u8]) -> Result<(), LineMistake> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else {
        return Ok(());
    };
    let mut room = MAX_BYTES as u64;
    for index in 0..archive.len() {
        let Ok(part) = archive.by_index(index) else {
            continue;
        };
        // The size that a part states is quick to read, but need not be true.
        if part.size() > room {
            return Err(too_large(1));
        }
        let size = io::copy(&mut part.take(room + 1), &mut io::sink()).unwrap_or(0);
        room = room.checked_sub(size).ok_or_else(|| too_large(1))?;
    }
    Ok(())
}

/// Later sheets are read too, to warn of one that could have been meant.
fn find_sheet(workbook: &mut Workbook<'_>, key: &str) -> Result<Sheet, LineMistake> {
    let mut found: Option<Sheet> = None;
    let mut room = MAX_BYTES;
    for name in visible_sheets(workbook) {
        let rows = read_rows(workbook, &name, &mut room)?;
        let Some(grid) = Grid::of(rows, key) else {
            continue;
        };
        match &mut found {
            None => found = Some(Sheet { name, grid }),
            Some(first) => {
                first.grid.warning = Some(format!(
                    "only the sheet `{}` is read, though `{name}` has the same column `{key}`",
                    first.name
                ));
            }
        }
    }
    found.ok_or_else(|| no_header(key))
}

fn visible_sheets(workbook: &Workbook<'_>) -> Vec<String> {
    workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible)
        .map(|sheet| sheet.name.clone())
        .collect()
}

/// `room` is how many more bytes the cells of all sheets may take.
fn read_rows(
    workbook: &mut Workbook<'_>,
    name: &str,
    room: &mut usize,
) -> Result<Vec<Row>, LineMistake> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let mut rows = Vec::new();
    while let Some((stored, style_id)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        let style = reader.styles().get(style_id);
        let format = style.and_then(|style| style.number_format.as_ref());
        let format_code = format.map_or("", |format| &format.format_code);
        let cell = cell_of(stored.get_value(), format_code);
        if cell.text.is_empty() {
            continue;
        }
        let (row_index, column) = stored.get_position();
        let row = row_numbered(&mut rows, row_index as usize + 1);
        let column = (column as usize).min(MAX_COLUMNS);

        // The empty cells to its left take memory too.
        let new_cells = (column + 1).saturating_sub(row.cells.len());
        let bytes = cell.text.len() + new_cells * size_of::<Cell>();
        *room = room
            .checked_sub(bytes)
            .ok_or_else(|| too_large(row.number))?;
        row.cells
            .resize(row.cells.len() + new_cells, Cell::default());
        row.cells[column] = cell;
    }
    Ok(rows)
}

/// Cells come row by row, so it is the last of `rows`, or a new one after it.
fn row_numbered(rows: &mut Vec<Row>, number: usize) -> &mut Row {
    if rows.last().is_none_or(|row| row.number != number) {
        rows.push(Row {
            number,
            shown_number: number,
            cells: Vec::new(),
        });
    }
    rows.last_mut()
        .expect("there is a row, or one was just added")
}

/// A merged cell shows its value in several places, but holds it only in the first.
fn check_merged_cells(workbook: &mut Workbook<'_>, sheet: &Sheet) -> Result<(), LineMistake> {
    let merged = workbook
        .merge_cells_by_sheet_name(&sheet.name)
        .map_err(unreadable)?;
    for range in merged {
        let reason = "this cell is merged with others; unmerge them, and fill in each";
        refuse_if_read(&sheet.grid, range.start, reason)?;
    }
    Ok(())
}

/// A formula without a result would pass for an empty cell.
fn check_formulas(workbook: &mut Workbook<'_>, sheet: &Sheet) -> Result<(), LineMistake> {
    let mut reader = workbook
        .worksheet_cells_reader(&sheet.name)
        .map_err(unreadable)?;
    while let Some(cell) = reader.next_cell_with_formula().map_err(unreadable)? {
        let reason = match cell.value {
            DataRef::Error(error) => &format!("the formula gave {error}; mend it"),
            DataRef::Empty if cell.formula.is_some() => {
                "the formula has no stored result; open the workbook in a spreadsheet and save it"
            }
            _ => continue,
        };
        refuse_if_read(&sheet.grid, cell.pos, reason)?;
    }
    Ok(())
}

/// A cell is read only if it lies below a title. `row` and `column` count from 0.
fn refuse_if_read(grid: &Grid, (row, column): (u32, u32), reason: &str) -> Result<(), LineMistake> {
    let number = row as usize + 1;
    let title = grid.header.texts().nth(column as usize).unwrap_or_default();
    if title.is_empty() || number <= grid.header.number {
        return Ok(());
    }
    Err(LineMistake::new(
        number,
        format!("column `{title}`: {reason}"),
    ))
}

fn too_large(row: usize) -> LineMistake {
    let message = format!(
        "the workbook unpacks to over {} MiB; split it, or save it as CSV",
        MAX_BYTES / MIB
    );
    LineMistake::new(row, message)
}

fn unreadable(error: XlsxError) -> LineMistake {
    LineMistake::at_start(format!(
        "this is not an xlsx workbook that can be read ({error}); save it as .xlsx or CSV"
    ))
}
