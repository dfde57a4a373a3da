//! A table of replies that were made elsewhere → objects, with a key for each column.
//!
//! Nothing is guessed of what a column is for. Labels get their types as in a table of tasks.

use repeval_core::Blank;
use repeval_scorer::Shape;
use serde_json::Value;

use super::cells::NO_VALUE;
use super::columns::Column;
use super::grid::{Cell, Grid, Held, Row, normalized};
use super::layout::{Layout, Purpose, prefixed};
use super::meaning::as_titled;
use super::pieces::Pieces;
use super::rows::RowReader;
use super::strays::{self, Stray};
use super::workbook;
use crate::problems::{LineMistake, Log, Place};
use crate::records::spelling::Habits;

const NO_RECORD: &str = "this row looks like a total or a note, and has no reply; remove it";

/// The titles that the caller will look for. A column is given under the caller's spelling.
#[derive(Default)]
pub(crate) struct TableUse<'a> {
    pub(crate) titles: Vec<&'a str>,
    /// Of those, the one whose cells are kept exactly as typed.
    pub(crate) output: &'a str,
    pub(crate) numbers: Vec<&'a str>,
    /// Each with its place in a record, such as `expect.team`.
    pub(crate) labels: Vec<(&'a str, String)>,
    pub(crate) shape: Option<Shape<'a>>,
}

pub(crate) struct RecordedTable<'a> {
    wanted: &'a TableUse<'a>,
    layout: Layout<'a>,
    pieces: Pieces,
}

pub(crate) struct RecordedRow {
    /// The line or the row where it starts.
    pub(crate) number: usize,
    /// An object, or why the row cannot be read.
    pub(crate) cells: Result<Value, String>,
}

impl<'a> RecordedTable<'a> {
    pub(crate) fn new(wanted: &'a TableUse<'a>) -> Self {
        Self {
            wanted,
            layout: Layout {
                shape: wanted.shape.clone(),
                purpose: Purpose::Survey,
                ..Layout::plain(wanted.output, &wanted.titles)
            },
            pieces: Pieces::default(),
        }
    }

    /// Takes the next line of a CSV or TSV file, and gives some of the rows that are whole by now.
    pub(crate) fn add_line(&mut self, line: &str) -> Result<Vec<RecordedRow>, LineMistake> {
        if !self.pieces.add_line(line) {
            return Ok(Vec::new());
        }
        let grid = self.pieces.next(&self.layout)?;
        grid.map_or(Ok(Vec::new()), |grid| self.rows(grid))
    }

    /// The rows that are left at the file's end.
    pub(crate) fn finish(mut self) -> Result<Vec<RecordedRow>, LineMistake> {
        let grid = std::mem::take(&mut self.pieces).last(&self.layout)?;
        grid.map_or(Ok(Vec::new()), |grid| self.rows(grid))
    }

    /// The rows of an xlsx file, and the name of their sheet if it has several.
    pub(crate) fn read_workbook(
        &self,
        bytes: &[u8],
    ) -> Result<(Vec<RecordedRow>, Option<String>), LineMistake> {
        let grid = workbook::read(bytes, &self.layout)?;
        let sheet = grid.sheet();
        Ok((self.rows(grid)?, sheet))
    }

    fn rows(&self, mut grid: Grid) -> Result<Vec<RecordedRow>, LineMistake> {
        let columns = self.columns(&grid)?;
        for column in columns.iter().filter(|column| self.holds_numbers(column)) {
            respell_numbers(&mut grid, column.index);
        }
        for column in columns.iter().filter(|column| !self.is_wanted(column)) {
            overlook_flaws(&mut grid, column.index);
        }
        let file = Place::file("");
        let output = columns.iter().find(|one| one.path == [self.wanted.output]);
        let mut rows = Vec::with_capacity(grid.rows.len());
        let strays = strays::find(&grid, &columns, &self.layout);
        for (row, stray) in grid.rows.iter().zip(strays) {
            let log = Log::default();
            let reader = RowReader {
                columns: &columns,
                width: grid.max_width(),
                blank: Blank::default(),
                has_input_operators: true,
                file: &file,
                log: &log,
            };
            if is_no_record(row, stray, output, columns.len()) {
                log.error(&file, NO_RECORD);
            }
            let cells = reader.read(row);
            let cells = log.finish(cells).map(|loaded| loaded.value.into());
            rows.push(RecordedRow {
                number: row.number,
                cells: cells.map_err(|mistakes| mistakes.first_message()),
            });
        }
        Ok(rows)
    }

    fn columns(&self, grid: &Grid) -> Result<Vec<Column<'a>>, LineMistake> {
        let mut columns: Vec<Column<'a>> = Vec::new();
        for (index, title) in grid.titles() {
            let column = self.column(grid, index, title);
            if let Some(twin) = columns.iter().find(|other| other.path == column.path) {
                let message = format!(
                    "the columns `{}` and `{title}` mean the same; rename one",
                    twin.title
                );
                return Err(LineMistake::new(grid.header.number, message));
            }
            columns.push(column);
        }
        Ok(columns)
    }

    fn column(&self, grid: &Grid, index: usize, title: &str) -> Column<'a> {
        let layout = &self.layout;
        let mut labels = self.wanted.labels.iter();
        if let Some((name, place)) = labels.find(|(name, _)| normalized(name) == normalized(title))
        {
            // It is typed as the label that it will be, and then found under its own name.
            let place = place.split('.').map(str::to_owned).collect();
            let mut column = Column::new(grid, index, place, layout);
            column.path = vec![(*name).to_owned()];
            column.item_keys.clear();
            return column;
        }
        let path = match prefixed(title) {
            // A dotted title may be wanted too, and is then found within its object.
            Some(("expect", _)) => as_titled(
                title,
                &Layout {
                    own: &[],
                    ..layout.clone()
                },
            ),
            _ => layout.own_key(title).map(|own| vec![own.to_owned()]),
        };
        let path = path.unwrap_or_else(|| vec![title.to_owned()]);
        Column::new(grid, index, path, layout)
    }

    fn is_wanted(&self, column: &Column<'_>) -> bool {
        let is_a_member = prefixed(&column.title).is_some() || self.holds_numbers(column);
        is_a_member || self.layout.own_key(&column.title).is_some()
    }

    fn holds_numbers(&self, column: &Column<'_>) -> bool {
        let name = column.path[0].as_str();
        name.starts_with("scores.") || self.wanted.numbers.contains(&name)
    }
}

/// It would else count as an empty reply.
fn is_no_record(
    row: &Row,
    stray: Option<Stray>,
    output: Option<&Column<'_>>,
    columns: usize,
) -> bool {
    let has_output = output.is_some_and(|column| !row.cell(column.index).is_blank());
    let is_lone_cell = output.is_some() && columns > 2 && row.filled().count() == 1;
    !has_output && (is_lone_cell || matches!(stray, Some(Stray::Total | Stray::Note)))
}

/// A failed formula does no harm in a column that nothing reads.
fn overlook_flaws(grid: &mut Grid, index: usize) {
    for row in &mut grid.rows {
        if let Some(cell) = row.cells.get_mut(index) {
            cell.held = Held::AsTyped;
        }
    }
}

/// Rewrites such numbers as `0,25`, and clears `n/a`. Any other text will be refused later.
fn respell_numbers(grid: &mut Grid, index: usize) {
    let cells = grid
        .rows
        .iter_mut()
        .filter_map(|row| row.cells.get_mut(index));
    for cell in cells {
        if NO_VALUE
            .iter()
            .any(|word| cell.text.trim().eq_ignore_ascii_case(word))
        {
            cell.text.clear();
        }
    }

    let has_semicolons = grid.has_semicolons();
    let is_typed = |cell: &&Cell| matches!(cell.held, Held::AsTyped);
    let typed = || grid.column(index).filter(is_typed);
    let is_plain = |cell: &Cell| cell.is_blank() || cell.text.trim().parse::<f64>().is_ok();
    if !has_semicolons && typed().all(is_plain) {
        return;
    }
    let habits = Habits::of(typed().map(|cell| cell.text.as_str()), has_semicolons);
    for row in &mut grid.rows {
        if let Some(cell) = row.cells.get_mut(index)
            && let Some(Ok(number)) = habits.number(cell.text.trim())
            && is_typed(&&*cell)
        {
            cell.text = number.to_string();
        }
    }
}
