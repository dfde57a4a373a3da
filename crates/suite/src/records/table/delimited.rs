//! CSV and TSV → a grid, whichever character parts the cells.

use csv::StringRecord;

use super::Layout;
use super::grid::{Cell, Grid, Origin, Row};
use super::header::{self, MAX_TITLE_ROWS};
use crate::problems::LineMistake;

/// Of two that give as good a header, the later one is taken.
const DELIMITERS: [u8; 4] = *b"|\t;,";
/// Read after the text. If it is not a row of its own, a quote was left open.
const END_MARK: &str = "\u{1}end";

pub(crate) fn read(text: &str, layout: &Layout<'_>) -> Result<Grid, LineMistake> {
    let text = with_plain_line_breaks(text);
    let delimiter = find_delimiter(&text, layout).ok_or_else(|| header::not_found(layout))?;
    let rows = read_to_the_end(text, delimiter)?;
    let header = header::find(&rows, layout).ok_or_else(|| header::not_found(layout))?;
    let has_semicolons = delimiter == b';';
    let origin = Origin::Delimited { has_semicolons };
    Ok(Grid::of(rows, header.index, origin))
}

pub(super) fn read_to_the_end(text: String, delimiter: u8) -> Result<Vec<Row>, LineMistake> {
    let text = text + "\n" + END_MARK;
    let mut rows: Vec<_> = read_rows(&text, delimiter).collect();
    let last = rows.pop();
    if let Some(last) = last
        && !last.texts().eq([END_MARK])
    {
        let message = "a quote in this row is never closed; close it, or double it if it is text";
        return Err(LineMistake::new(last.number, message));
    }
    Ok(rows)
}

/// A lone carriage return is a line break only in a file that has no other kind.
pub(super) fn with_plain_line_breaks(text: &str) -> String {
    if text.contains('\n') {
        text.replace("\r\n", "\n")
    } else {
        text.replace('\r', "\n")
    }
}

/// The one that gives the header the most known titles, and then the most cells.
pub(super) fn find_delimiter(text: &str, layout: &Layout<'_>) -> Option<u8> {
    if let Some(stated) = stated_delimiter(text) {
        return Some(stated);
    }
    let merit = |delimiter| {
        let rows: Vec<_> = read_rows(text, delimiter).take(MAX_TITLE_ROWS).collect();
        let header = header::find(&rows, layout)?;
        let widths = rows[header.index..].iter().map(|row| row.cells.len());
        let mut width = rows[header.index].cells.len();
        if header.known == 0 {
            // It may be a line of text that happens to hold the character.
            width = width.min(header::median(widths));
        }
        Some((header.known, width))
    };
    let best = DELIMITERS.into_iter().max_by_key(|each| merit(*each));
    best.filter(|best| merit(*best).is_some())
}

/// Excel takes it from a first line such as `sep=;`.
fn stated_delimiter(text: &str) -> Option<u8> {
    let first_line = text.lines().next()?.trim_matches(['"', ' ']).to_lowercase();
    let stated = first_line.strip_prefix("sep=")?.bytes().next();
    stated.filter(u8::is_ascii)
}

/// Without the empty ones, and without a line that states the separator.
pub(super) fn read_rows(text: &str, delimiter: u8) -> impl Iterator<Item = Row> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let mut lines_inside_cells = 0;
    let rows = reader.into_records().flatten().map(move |record| {
        let number = first_line_of(&record, text);
        let shown_number = number.saturating_sub(lines_inside_cells);
        lines_inside_cells += record.as_slice().matches('\n').count();
        let cells = record.iter().map(|text| Cell::of_text(text.to_owned()));
        Row {
            shown_number,
            ..Row::new(number, cells.collect())
        }
    });
    let lines_before_table = usize::from(stated_delimiter(text).is_some());
    rows.skip(lines_before_table).filter(|row| !row.is_blank())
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
