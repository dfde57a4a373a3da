//! CSV, TSV and xlsx files as a header and rows of cells.

use std::io::Cursor;

use calamine::{DataRef, Reader, Xlsx};

/// Titles and notes may stand above the header, in so many rows.
const MAX_TITLE_ROWS: usize = 50;
/// A workbook is compressed, so its size on disk says little.
const MAX_WORKBOOK_BYTES: usize = 512 << 20;
const MAX_COLUMNS: usize = 16_384;
/// Read after the text. If it is not a row of its own, a quote was left open.
const END_MARK: &str = "\u{1}end";

#[derive(Clone, Debug, Default)]
pub(super) struct Cell {
    pub(super) text: String,
    /// A spreadsheet holds it as a number or a date, so its spelling is ours and has one reading.
    pub(super) is_typed: bool,
}

pub(super) struct Row {
    /// The line or the row where it starts, from 1.
    pub(super) number: usize,
    pub(super) cells: Vec<Cell>,
}

pub(super) struct Grid {
    pub(super) header: Row,
    /// Without the empty ones.
    pub(super) rows: Vec<Row>,
    /// Where semicolons part the cells, commas often mark decimals.
    pub(super) has_semicolons: bool,
    pub(super) warning: Option<String>,
}

/// The row, and what is wrong there.
pub(super) type Mistake = (usize, String);

/// A header as it is matched: `Ticket Text ` is `ticket_text`.
pub(super) fn plain(name: &str) -> String {
    let words: Vec<_> =
        name.split(|c: char| c.is_whitespace() || c == '\u{feff}').filter(|word| !word.is_empty()).collect();
    words.join("_").to_lowercase()
}

impl Row {
    fn names(&self, key: &str) -> bool {
        self.cells.iter().any(|cell| plain(&cell.text) == plain(key))
    }

    fn is_empty(&self) -> bool {
        self.cells.iter().all(|cell| cell.text.trim().is_empty())
    }
}

impl Grid {
    /// The header is the first row that has the column `key`.
    fn of(mut rows: Vec<Row>, key: &str) -> Option<Self> {
        rows.retain(|row| !row.is_empty());
        let start = rows.iter().take(MAX_TITLE_ROWS).position(|row| row.names(key))?;
        let header = rows.drain(..=start).next_back()?;
        // Files that were joined repeat their header.
        rows.retain(|row| !row.cells.iter().map(|cell| &cell.text).eq(header.cells.iter().map(|cell| &cell.text)));
        Some(Self { header, rows, has_semicolons: false, warning: None })
    }

    pub(super) fn from_text(text: &str, key: &str) -> Result<Self, Mistake> {
        let text = text.replace("\r\n", "\n");
        let text = if text.contains('\n') { text } else { text.replace('\r', "\n") } + "\n" + END_MARK;
        let first_line = text.lines().next().unwrap_or_default().trim_matches(['"', ' ']);
        let delimiters = match first_line.to_lowercase().strip_prefix("sep=").map(str::as_bytes) {
            Some([stated, ..]) if stated.is_ascii() => vec![*stated],
            _ => b"|\t;,".to_vec(),
        };
        let width = |delimiter| {
            let header = text_rows(&text, delimiter).take(2 * MAX_TITLE_ROWS).find(|row| row.names(key));
            Some((header?.cells.len(), delimiter))
        };
        let (_, delimiter) =
            delimiters.into_iter().filter_map(width).max_by_key(|(width, _)| *width).ok_or_else(|| no_header(key))?;
        let mut rows: Vec<_> = text_rows(&text, delimiter).collect();
        if let Some(last) = rows.pop().filter(|last| last.cells.len() != 1 || last.cells[0].text != END_MARK) {
            return Err((
                last.number,
                "a quote in this row is never closed; close it, or double it if it is text".to_owned(),
            ));
        }
        Ok(Self { has_semicolons: delimiter == b';', ..Self::of(rows, key).ok_or_else(|| no_header(key))? })
    }

    /// The first sheet that has the column `key`.
    pub(super) fn from_workbook(bytes: &[u8], key: &str) -> Result<Self, Mistake> {
        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
        let (mut found, mut room) = (None::<(Self, String)>, MAX_WORKBOOK_BYTES);
        for name in workbook.sheet_names() {
            match (Self::of(sheet_rows(&mut workbook, &name, &mut room)?, key), &mut found) {
                (Some(grid), None) => found = Some((grid, name)),
                (Some(_), Some((first, read))) => {
                    first.warning =
                        Some(format!("only the sheet `{read}` is read, though `{name}` has the same column `{key}`"));
                }
                (None, _) => {}
            }
        }
        let (grid, _) = found.ok_or_else(|| no_header(key))?;
        let failed = |row: &Row| {
            let column = row.cells.iter().position(|cell| cell.is_typed && cell.text.starts_with('#'))?;
            let name = grid.header.cells.get(column).map_or("", |cell| &cell.text);
            Some((row.number, format!("column `{name}`: the formula gave {}; mend it", row.cells[column].text)))
        };
        grid.rows.iter().find_map(failed).map_or(Ok(grid), Err)
    }
}

fn no_header(key: &str) -> Mistake {
    (1, format!("no header row has the column `{key}`; add one"))
}

fn unreadable(error: calamine::XlsxError) -> Mistake {
    (1, format!("this is not an xlsx workbook that can be read ({error}); save it as .xlsx or CSV"))
}

fn text_rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    reader.into_records().flatten().map(move |record| {
        let (line, byte) = record.position().map_or((1, 0), |position| (position.line(), position.byte()));
        // The position is where reading began, before any blank lines.
        let blank_lines = text.bytes().skip(byte as usize).take_while(|byte| *byte == b'\n').count();
        let cells = record.iter().map(|text| Cell { text: text.to_owned(), is_typed: false }).collect();
        Row { number: line as usize + blank_lines, cells }
    })
}

fn sheet_rows(workbook: &mut Xlsx<Cursor<&[u8]>>, name: &str, room: &mut usize) -> Result<Vec<Row>, Mistake> {
    let mut reader = match workbook.worksheet_cells_reader(name) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        other => other.map_err(unreadable)?,
    };
    let mut rows = Vec::<Row>::new();
    while let Some(found) = reader.next_cell().map_err(unreadable)? {
        let (cell, (number, column)) = (cell_of(found.get_value()), found.get_position());
        let (number, column) = (number as usize + 1, (column as usize).min(MAX_COLUMNS));
        if cell.text.is_empty() {
            continue;
        }
        rows.extend(rows.last().is_none_or(|row| row.number != number).then(|| Row { number, cells: Vec::new() }));
        let Some(Row { cells, .. }) = rows.last_mut() else { continue };
        let bytes = cell.text.len() + (column + 1).saturating_sub(cells.len()) * size_of::<Cell>();
        let too_large = || (number, format!("the workbook holds over {} MiB; split it", MAX_WORKBOOK_BYTES >> 20));
        *room = room.checked_sub(bytes).ok_or_else(too_large)?;
        cells.resize(cells.len().max(column + 1), Cell::default());
        cells[column] = cell;
    }
    Ok(rows)
}

fn cell_of(value: &DataRef<'_>) -> Cell {
    let typed = |text| Cell { text, is_typed: true };
    let written = |text: &str| Cell { text: text.replace("\r\n", "\n"), is_typed: false };
    match value {
        DataRef::Empty => Cell::default(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => written(text),
        DataRef::SharedString(text) => written(text),
        DataRef::Bool(flag) => typed(flag.to_string()),
        DataRef::Int(number) => typed(number.to_string()),
        // A spreadsheet shows 15 digits, so that 0.1 + 0.2 is 0.3 there.
        DataRef::Float(number) => typed(format!("{number:.14e}").parse().unwrap_or(*number).to_string()),
        DataRef::Error(error) => typed(error.to_string()),
        DataRef::DateTime(time) if time.is_duration() || !(0.0..2_958_466.0).contains(&time.as_f64()) => {
            typed(time.as_f64().to_string())
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let (date, clock) =
                (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
            typed(match (time.as_f64() < 1.0, clock == "00:00:00") {
                (true, _) => clock,
                (false, true) => date,
                (false, false) => format!("{date}T{clock}"),
            })
        }
    }
}
