//! CSV and TSV → a grid, whichever character parts the cells.

use csv::StringRecord;

use super::grid::{Cell, Grid, MAX_TITLE_ROWS, Row, no_header};
use crate::problems::LineMistake;

/// Of two that give the header as many cells, the later one is taken.
const DELIMITERS: [u8; 4] = *b"|\t;,";
/// Empty rows are counted here, though not among a grid's title rows.
const MAX_ROWS_SEARCHED: usize = 2 * MAX_TITLE_ROWS;
/// Read after the text. If it is not a row of its own, a quote was left open.
const END_MARK: &str = "\u{1}end";

/// `key` is the column by which the header is known.
pub(crate) fn read(text: &str, key: &str) -> Result<Grid, LineMistake> {
    let text = with_plain_line_breaks(text) + "\n" + END_MARK;
    let delimiter = find_delimiter(&text, key).ok_or_else(|| no_header(key))?;
    let mut rows: Vec<_> = read_rows(&text, delimiter).collect();
    let last = rows.pop();
    if let Some(last) = last
        && !last.texts().eq([END_MARK])
    {
        let message = "a quote in this row is never closed; close it, or double it if it is text";
        return Err(LineMistake::new(last.number, message));
    }
    let mut grid = Grid::of(rows, key).ok_or_else(|| no_header(key))?;
    grid.has_semicolons = delimiter == b';';
    Ok(grid)
}

/// A lone carriage return is a line break only in a file that has no other kind.
fn with_plain_line_breaks(text: &str) -> String {
    if text.contains('\n') {
        text.replace("\r\n", "\n")
    } else {
        text.replace('\r', "\n")
    }
}

/// The one that gives the widest header.
fn find_delimiter(text: &str, key: &str) -> Option<u8> {
    let candidates = match stated_delimiter(text) {
        Some(stated) => vec![stated],
        None => DELIMITERS.to_vec(),
    };
    let mut best = None;
    let mut best_width = 0;
    for delimiter in candidates {
        let header = read_rows(text, delimiter)
            .take(MAX_ROWS_SEARCHED)
            .find(|row| row.has_title(key));
        if let Some(header) = header
            && header.cells.len() >= best_width
        {
            best = Some(delimiter);
            best_width = header.cells.len();
        }
    }
    best
}

/// Excel takes it from a first line such as `sep=;`.
fn stated_delimiter(text: &str) -> Option<u8> {
    let first_line = text.lines().next()?.trim_matches(['"', ' ']).to_lowercase();
    let stated = first_line.strip_prefix("sep=")?.bytes().next();
    stated.filter(u8::is_ascii)
}

fn read_rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let mut lines_inside_cells = 0;
    reader.into_records().flatten().map(move |record| {
        let number = first_line_of(&record, text);
        let shown_number = number.saturating_sub(lines_inside_cells);
        lines_inside_cells += record.as_slice().matches('\n').count();
        let cells = record.iter().map(|text| Cell::of_text(text.to_owned()));
        Row {
            number,
            shown_number,
            cells: cells.collect(),
        }
    })
}

fn first_line_of(record: &StringRecord, text: &str) -> usize {
    let Some(position) = record.position() else {
        return 1;
    };
    // The position is where reading began, before any blank lines.
    let rest = text.bytes().skip(position.byte() as usize);
    let blank_lines = rest.take_while(|byte| *byte == b'\n').count();
    position.line() as usize + blank_lines
}
