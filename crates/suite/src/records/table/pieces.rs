//! A CSV or TSV file of any length → grids of some of its rows each, under the one header.

use super::Layout;
use super::delimited::{find_delimiter, read_rows, read_to_the_end, with_plain_line_breaks};
use super::grid::{Grid, Origin, Row};
use super::header;
use crate::files::MIB;
use crate::problems::LineMistake;

const PIECE_BYTES: usize = MIB;
const MAX_ROW_BYTES: usize = 32 * MIB;

/// Takes the file's lines in turn.
#[derive(Default)]
pub(super) struct Pieces {
    /// What has not been made into rows yet. It starts where a row does.
    text: String,
    /// How much of that was held back from the last piece.
    held_bytes: usize,
    lines_before: usize,
    /// `None` until the first piece has shown it.
    start: Option<Start>,
}

struct Start {
    delimiter: u8,
    header: Row,
}

impl Pieces {
    /// Returns whether there is enough for a piece.
    pub(super) fn add_line(&mut self, line: &str) -> bool {
        self.text += line;
        self.text.len() >= self.held_bytes + PIECE_BYTES
    }

    /// Holds the last row back, since a cell of it may go on in the next line.
    pub(super) fn next(&mut self, layout: &Layout<'_>) -> Result<Option<Grid>, LineMistake> {
        let text = with_plain_line_breaks(&self.text);
        let delimiter = self.delimiter(&text, layout)?;
        let mut rows: Vec<Row> = read_rows(&text, delimiter).collect();
        let whole_lines = rows.pop().map_or(0, |last| last.number - 1);
        let rows = self.renumbered(rows);

        self.text = text.split_inclusive('\n').skip(whole_lines).collect();
        self.held_bytes = self.text.len();
        self.lines_before += whole_lines;
        if self.held_bytes >= MAX_ROW_BYTES {
            let message = format!(
                "this row is over {} MiB; is a quote in it never closed?",
                MAX_ROW_BYTES / MIB
            );
            return Err(LineMistake::new(self.lines_before + 1, message));
        }
        self.grid(rows, delimiter, layout)
    }

    pub(super) fn last(mut self, layout: &Layout<'_>) -> Result<Option<Grid>, LineMistake> {
        let text = with_plain_line_breaks(&self.text);
        if text.trim().is_empty() {
            return Ok(None);
        }
        let delimiter = self.delimiter(&text, layout)?;
        let rows = read_to_the_end(text, delimiter).map_err(|mistake| {
            LineMistake::new(self.lines_before + mistake.line, mistake.message)
        })?;
        self.grid(self.renumbered(rows), delimiter, layout)
    }

    fn delimiter(&self, text: &str, layout: &Layout<'_>) -> Result<u8, LineMistake> {
        let known = self.start.as_ref().map(|start| start.delimiter);
        let found = known.or_else(|| find_delimiter(text, layout));
        found.ok_or_else(|| header::not_found(layout))
    }

    fn renumbered(&self, rows: Vec<Row>) -> Vec<Row> {
        let renumber = |row: Row| Row::new(self.lines_before + row.number, row.cells);
        rows.into_iter().map(renumber).collect()
    }

    fn grid(
        &mut self,
        mut rows: Vec<Row>,
        delimiter: u8,
        layout: &Layout<'_>,
    ) -> Result<Option<Grid>, LineMistake> {
        if rows.is_empty() {
            return Ok(None);
        }
        let copy = |row: &Row| Row::new(row.number, row.cells.clone());
        let mut header_index = 0;
        if let Some(start) = &self.start {
            rows.insert(0, copy(&start.header));
        } else {
            let found = header::find(&rows, layout).ok_or_else(|| header::not_found(layout))?;
            header_index = found.index;
            let header = copy(&rows[header_index]);
            self.start = Some(Start { delimiter, header });
        }
        let has_semicolons = delimiter == b';';
        let origin = Origin::Delimited { has_semicolons };
        Ok(Some(Grid::of(rows, header_index, origin)))
    }
}
