//! Tables → records.
//!
//! `delimited`, `workbook` and `objects` read a file into a [`Grid`], whose `header` they find.
//! `meaning` decides from the titles and a [`Layout`] what each column is for, with `guess` where
//! nobody has said. `strays` picks out the rows that are no tasks. `rows` makes a record of each
//! other one, in which `cells` gives each label the type that its schema wants.

mod cells;
mod columns;
pub(super) mod delimited;
mod drafts;
mod grid;
mod guess;
mod header;
mod layout;
mod looks;
mod meaning;
pub(super) mod objects;
mod pieces;
pub(super) mod recorded;
mod rows;
mod strays;
pub(super) mod workbook;
mod workbook_cells;
mod worksheet;

use self::columns::Column;
pub(super) use self::grid::Grid;
use self::grid::Row;
pub(crate) use self::layout::{Layout, Purpose};
pub use self::meaning::Unread;
use self::meaning::{Assigned, Assigner, Reading};
use self::rows::RowReader;
use super::Converted;
use crate::problems::{Log, Place};

pub(super) struct Table {
    pub(super) records: Vec<Converted>,
    pub(super) outline: Outline,
    /// No row was left out for a mistake.
    pub(super) is_whole: bool,
}

/// What was made of a table.
#[derive(Default)]
pub(crate) struct Outline {
    /// In the table's order.
    pub(crate) columns: Vec<ColumnUse>,
    /// For each column of labels, the keys that lead to it in `expect`.
    pub(crate) label_paths: Vec<Vec<String>>,
    /// The sheet that was read, where a workbook has several.
    pub(crate) sheet: Option<String>,
    /// It is made of JSON that looks like recorded traffic.
    pub(crate) is_log: bool,
    /// `review draft` wrote it.
    pub(crate) is_of_drafts: bool,
}

/// What was made of one column.
#[derive(Clone)]
pub struct ColumnUse {
    pub title: String,
    /// Such as `input.text`.
    pub key: Result<String, Unread>,
    /// How many tasks it gives no label, if it is a column of labels.
    pub blanks: usize,
    /// Whether the schema would let those mean null.
    pub may_be_null: bool,
}

/// A row with a mistake is logged and left out. `None` where the columns have one.
pub(super) fn read(grid: &Grid, layout: &Layout<'_>, place: &Place, log: &Log) -> Option<Table> {
    if let Some(warning) = &grid.warning {
        log.warn(place, warning);
    }
    let assigner = Assigner {
        grid,
        layout,
        reading: Reading::of(grid, layout),
        header: place.at(grid.header.number),
        log,
    };
    let assigned = assigner.assign()?;
    let columns = columns_to_read(&assigned, grid, layout);
    refuse_twins(&columns, &assigner.header, log)?;

    let rows = rows_to_read(grid, &columns, layout, place, log);
    let reader = RowReader {
        columns: &columns,
        width: grid.max_width(),
        blank: layout.settings.blank,
        has_input_operators: matches!(assigner.reading, Reading::AsWritten | Reading::Drafts),
        file: place,
        log,
    };
    let mut records = Vec::with_capacity(rows.len());
    for row in &rows {
        records.extend(reader.read(row).map(|record| Converted {
            line: row.number,
            value: record.into(),
        }));
    }
    let outline = Outline {
        columns: uses(&assigned, &columns, &rows, grid),
        label_paths: columns.iter().filter_map(Column::label_path).collect(),
        sheet: grid.sheet(),
        is_log: guess::is_log(grid, layout),
        is_of_drafts: assigner.reading == Reading::Drafts,
    };
    Some(Table {
        is_whole: records.len() == rows.len(),
        records,
        outline,
    })
}

fn columns_to_read<'a>(assigned: &[Assigned], grid: &Grid, layout: &Layout<'a>) -> Vec<Column<'a>> {
    let mut columns = Vec::new();
    for Assigned { index, path } in assigned {
        if let Ok(path) = path {
            columns.push(Column::new(grid, *index, path.clone(), layout));
        }
    }
    columns
}

fn refuse_twins(columns: &[Column<'_>], header: &Place, log: &Log) -> Option<()> {
    for (index, column) in columns.iter().enumerate() {
        let earlier = &columns[..index];
        if let Some(twin) = earlier.iter().find(|other| other.path == column.path) {
            let message = format!(
                "the columns `{}` and `{}` mean the same; rename one",
                twin.title, column.title
            );
            log.error(header, message);
            return None;
        }
    }
    Some(())
}

fn rows_to_read<'a>(
    grid: &'a Grid,
    columns: &[Column<'_>],
    layout: &Layout<'_>,
    place: &Place,
    log: &Log,
) -> Vec<&'a Row> {
    let mut rows = Vec::with_capacity(grid.rows.len());
    for (row, stray) in grid.rows.iter().zip(strays::find(grid, columns, layout)) {
        match stray {
            Some(stray) => log.warn(&place.at(row.number), stray),
            None => rows.push(row),
        }
    }
    rows
}

fn uses(
    assigned: &[Assigned],
    columns: &[Column<'_>],
    rows: &[&Row],
    grid: &Grid,
) -> Vec<ColumnUse> {
    let mut uses = Vec::new();
    for column in columns {
        // An item's cell is blank wherever the list is shorter.
        let is_counted = column.is_label() && column.item_keys.is_empty();
        let is_blank = |row: &&&Row| {
            row.cell(column.index).is_blank() && matches!(column.value_in(row), Ok(None))
        };
        let used = ColumnUse {
            title: column.title.clone(),
            key: Ok(column.path.join(".")),
            blanks: rows
                .iter()
                .filter(|row| is_counted && is_blank(row))
                .count(),
            may_be_null: column.label_for_nothing().is_some(),
        };
        uses.push((column.index, used));
    }
    for Assigned { index, path } in assigned {
        if let Err(unread) = path {
            let unused = ColumnUse {
                title: grid.title(*index).to_owned(),
                key: Err(*unread),
                blanks: 0,
                may_be_null: false,
            };
            uses.push((*index, unused));
        }
    }
    uses.sort_by_key(|(index, _)| *index);
    uses.into_iter().map(|(_, used)| used).collect()
}
