//! An xlsx workbook as rows of cells.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::grid::{Cell, Grid, Mistake, Row, no_header};

/// A workbook is compressed, so its size on disk says little.
const MAX_BYTES: usize = 512 << 20;
const MAX_COLUMNS: usize = 16_384;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// The first visible sheet that has the column `key`.
pub(super) fn read(bytes: &[u8], key: &str) -> Result<Grid, Mistake> {
    check_size(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let (mut found, mut room) = (None::<(Grid, String)>, MAX_BYTES);
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    for name in sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        match (
            Grid::of(rows(&mut workbook, &name, &mut room)?, key),
            &mut found,
        ) {
            (Some(grid), None) => found = Some((grid, name)),
            (Some(_), Some((first, read))) => {
                first.warning = Some(format!(
                    "only the sheet `{read}` is read, though `{name}` has the same column `{key}`"
                ));
            }
            (None, _) => {}
        }
    }
    let (grid, name) = found.ok_or_else(|| no_header(key))?;
    first_unreadable_cell(&mut workbook, &name, &grid)?.map_or(Ok(grid), Err)
}

/// Before the shared strings are read, which happens all at once. An archive that is damaged is left to the reader.
fn check_size(bytes: &[u8]) -> Result<(), Mistake> {
    let Ok(mut archive) = zip::ZipArchive::new(Cursor::new(bytes)) else {
        return Ok(());
    };
    let mut room = MAX_BYTES as u64;
    for index in 0..archive.len() {
        let Ok(part) = archive.by_index(index) else {
            continue;
        };
        // The size that a part states is quick to read, but need not be true.
        let stated = part.size();
        let size = if stated > room {
            stated
        } else {
            io::copy(&mut part.take(room + 1), &mut io::sink()).unwrap_or(0)
        };
        room = room.checked_sub(size).ok_or_else(|| too_large(1))?;
    }
    Ok(())
}

fn too_large(row: usize) -> Mistake {
    (
        row,
        format!(
            "the workbook unpacks to over {} MiB; split it, or save it as CSV",
            MAX_BYTES >> 20
        ),
    )
}

/// A cell below the header that shows something other than what it holds.
fn first_unreadable_cell(
    workbook: &mut Workbook<'_>,
    name: &str,
    grid: &Grid,
) -> Result<Option<Mistake>, Mistake> {
    let mistake = |(row, column): (u32, u32), what: &str| {
        let title = grid
            .header
            .cells
            .get(column as usize)
            .filter(|title| !title.text.is_empty())?;
        (row as usize >= grid.header.number)
            .then(|| (row as usize + 1, format!("column `{}`: {what}", title.text)))
    };
    let merged = workbook
        .merge_cells_by_sheet_name(name)
        .map_err(unreadable)?;
    let mut merged = merged.iter().filter_map(|cells| {
        mistake(
            cells.start,
            "this cell is merged with others; unmerge them, and fill in each",
        )
    });
    let (mut found, mut reader) = (
        merged.next(),
        workbook.worksheet_cells_reader(name).map_err(unreadable)?,
    );
    while let Some(cell) = reader
        .next_cell_with_formula()
        .map_err(unreadable)?
        .filter(|_| found.is_none())
    {
        found = match (cell.value, cell.formula) {
            (DataRef::Error(error), _) => {
                mistake(cell.pos, &format!("the formula gave {error}; mend it"))
            }
            (DataRef::Empty, Some(_)) => mistake(
                cell.pos,
                "the formula has no stored result; open the workbook in a spreadsheet and save it",
            ),
            _ => None,
        };
    }
    Ok(found)
}

fn unreadable(error: calamine::XlsxError) -> Mistake {
    (
        1,
        format!("this is not an xlsx workbook that can be read ({error}); save it as .xlsx or CSV"),
    )
}

fn rows(workbook: &mut Workbook<'_>, name: &str, room: &mut usize) -> Result<Vec<Row>, Mistake> {
    let (mut reader, mut rows) = (
        workbook.worksheet_cells_reader(name).map_err(unreadable)?,
        Vec::<Row>::new(),
    );
    while let Some((found, style)) = reader.next_cell_with_style_id().map_err(unreadable)? {
        let format = reader
            .styles()
            .get(style)
            .and_then(|style| style.number_format.as_ref());
        let cell = cell_of(
            found.get_value(),
            format.map_or("", |format| &format.format_code),
        );
        let (number, column) = (
            found.get_position().0 as usize + 1,
            (found.get_position().1 as usize).min(MAX_COLUMNS),
        );
        if cell.text.is_empty() {
            continue;
        }
        rows.extend(
            rows.last()
                .is_none_or(|row| row.number != number)
                .then(|| Row {
                    number,
                    shown_number: number,
                    cells: Vec::new(),
                }),
        );
        let Some(Row { cells, .. }) = rows.last_mut() else {
            continue;
        };
        let bytes = cell.text.len() + (column + 1).saturating_sub(cells.len()) * size_of::<Cell>();
        *room = room.checked_sub(bytes).ok_or_else(|| too_large(number))?;
        cells.resize(cells.len().max(column + 1), Cell::default());
        cells[column] = cell;
    }
    Ok(rows)
}

fn cell_of(value: &DataRef<'_>, format: &str) -> Cell {
    let written = |text: &str| Cell {
        text: text.replace("\r\n", "\n"),
        number: None,
    };
    // A spreadsheet shows 15 digits, so that 0.1 + 0.2 is 0.3 there.
    let rounded = |number: f64| {
        format!("{number:.14e}")
            .parse()
            .unwrap_or(number)
            .to_string()
    };
    let number = |value: f64| {
        let text = match format {
            _ if format.ends_with('%') => rounded(value * 100.0) + "%",
            _ if format.bytes().all(|byte| byte == b'0') && value >= 0.0 => {
                format!("{:0>1$}", rounded(value), format.len().min(30))
            }
            _ => rounded(value),
        };
        Cell {
            text,
            number: rounded(value).parse().ok(),
        }
    };
    match value {
        DataRef::Empty | DataRef::Error(_) => Cell::default(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            written(text)
        }
        DataRef::SharedString(text) => written(text),
        DataRef::Bool(flag) => written(&flag.to_string()),
        DataRef::Int(whole) => number(*whole as f64),
        DataRef::Float(value) => number(*value),
        DataRef::DateTime(time) if !(0.0..2_958_466.0).contains(&time.as_f64()) => {
            number(time.as_f64())
        }
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as u64;
            written(&format!(
                "{:02}:{:02}:{:02}",
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60
            ))
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            written(
                format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
                    .trim_end_matches("T00:00:00"),
            )
        }
    }
}
