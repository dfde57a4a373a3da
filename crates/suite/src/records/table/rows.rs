//! One row → one record.

use std::cmp::Reverse;

use repeval_core::Blank;
use serde_json::{Map, Value, json};

use super::cells::CellError;
use super::columns::Column;
use super::grid::{Cell, Row};
use crate::problems::{Log, Place};

type Object = Map<String, Value>;

pub(super) struct RowReader<'a> {
    pub(super) columns: &'a [Column<'a>],
    /// The number of the header's cells, empty ones included. A workbook's rows may be wider.
    pub(super) width: Option<usize>,
    pub(super) blank: Blank,
    /// Whether a key of the input that starts with `$` is an operator, and not just data.
    pub(super) has_input_operators: bool,
    pub(super) file: &'a Place,
    pub(super) log: &'a Log,
}

impl RowReader<'_> {
    /// `None` after a mistake.
    pub(super) fn read(&self, row: &Row) -> Option<Object> {
        if let Some(width) = self.width
            && !row.cells.iter().skip(width).all(Cell::is_blank)
        {
            let message = format!(
                "this row has more cells than the header's {width}; put quotes around text that \
                 holds the separator"
            );
            self.error(row, message);
            return None;
        }
        let mut record = Object::new();
        let mut is_sound = true;
        for column in self.columns {
            if let Err(error) = fill(&mut record, column, row) {
                self.error(row, format!("column `{}`: {error}", column.title));
                is_sound = false;
            }
        }
        if self.blank == Blank::Null {
            for column in self.columns {
                label_as_nothing(&mut record, column);
            }
        }
        self.make_lists(&mut record);
        if let Some(input) = record.get_mut("input")
            && !self.has_input_operators
            && has_operator_key(input)
        {
            *input = json!({ "$literal": input.take() });
        }
        is_sound.then_some(record)
    }

    /// Items were filled in under their numbers, as if those were keys. The numbers only give their
    /// order, so they may start from 0 or from 1.
    fn make_lists(&self, record: &mut Object) {
        let mut lists = Vec::new();
        for column in self.columns {
            lists.extend(column.item_keys.iter().map(|end| &column.path[..*end]));
        }
        lists.sort_by_key(|path| Reverse(path.len()));
        for path in lists {
            if let Some(place) = value_at(record, path)
                && let Some(items) = place.as_object().and_then(numbered_items)
            {
                *place = items;
            }
        }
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
fn fill(record: &mut Object, column: &Column<'_>, row: &Row) -> Result<(), CellError> {
    let Some(value) = column.value_in(row)? else {
        return Ok(());
    };
    if put(record, &column.path, value) {
        Ok(())
    } else {
        Err(CellError::PlaceTaken)
    }
}

/// Where a column of labels has left its place empty. An item with no cell filled is no item.
fn label_as_nothing(record: &mut Object, column: &Column<'_>) {
    let path = &column.path;
    for &item_key in &column.item_keys {
        if value_at(record, &path[..=item_key]).is_none() {
            put(record, &path[..item_key], Object::new().into());
            return;
        }
    }
    if let Some(nothing) = column.label_for_nothing() {
        put(record, path, nothing);
    }
}

/// Makes the objects on the way to `path`. False, with nothing changed, if the place is taken.
fn put(record: &mut Object, path: &[String], value: Value) -> bool {
    let (last, parents) = path.split_last().expect("every column has a key");
    let mut holder = record;
    for key in parents {
        let child = holder.entry(key).or_insert_with(|| Object::new().into());
        match child.as_object_mut() {
            Some(child) => holder = child,
            None => return false,
        }
    }
    if holder.contains_key(last) {
        return false;
    }
    holder.insert(last.clone(), value);
    true
}

fn value_at<'a>(record: &'a mut Object, path: &[String]) -> Option<&'a mut Value> {
    let (first, below) = path.split_first()?;
    let top = record.get_mut(first)?;
    below.iter().try_fold(top, |value, key| value.get_mut(key))
}

/// `None` unless every key is a number.
fn numbered_items(fields: &Object) -> Option<Value> {
    let mut items = Vec::new();
    for (key, item) in fields {
        items.push((key.parse::<usize>().ok()?, item.clone()));
    }
    items.sort_by_key(|(number, _)| *number);
    Some(items.into_iter().map(|(_, item)| item).collect())
}

fn has_operator_key(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_operator_key),
        Value::Object(fields) => fields
            .iter()
            .any(|(key, field)| key.starts_with('$') || has_operator_key(field)),
        _ => false,
    }
}
