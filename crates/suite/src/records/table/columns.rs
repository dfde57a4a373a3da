//! A column that is read: its place in the record, and the value that it gives a row.

use repeval_core::json;
use repeval_scorer::Shape;
use serde_json::Value;

use super::cells::{self, CellError, declares_null};
use super::grid::{Cell, Grid, Held, Row};
use super::layout::{Layout, spelled_as};
use crate::records::spelling::{Allowed, Habits};

pub(super) struct Column<'a> {
    /// Its position in a row, from 0.
    pub(super) index: usize,
    pub(super) title: String,
    /// The keys that lead to its place in the record.
    pub(super) path: Vec<String>,
    /// The positions in `path` of the keys that number the items of a list.
    pub(super) item_keys: Vec<usize>,
    role: Role<'a>,
}

enum Role<'a> {
    /// Kept exactly as typed, even when empty.
    Text,
    /// Trimmed, and left out when empty.
    Name,
    /// Of the type that the schema gives, and left out when empty.
    Label {
        shape: Option<Shape<'a>>,
        habits: Habits,
    },
}

impl<'a> Column<'a> {
    pub(super) fn new(grid: &Grid, index: usize, path: Vec<String>, layout: &Layout<'a>) -> Self {
        // The column that marks the header holds either ids or outputs.
        let is_output = path == [layout.key] && layout.key != "id";
        let is_text = is_output || path[0] == "input";
        let mut column = Self {
            index,
            title: grid.title(index).to_owned(),
            path,
            item_keys: Vec::new(),
            role: if is_text { Role::Text } else { Role::Name },
        };
        if column.is_under("expect") && !is_output {
            column.role = Role::Label {
                shape: column.follow_path(layout.shape.clone()),
                habits: habits_of(grid, index),
            };
        }
        column
    }

    /// Spells each key of a label as the schema does, and notes which of them number items.
    fn follow_path(&mut self, mut shape: Option<Shape<'a>>) -> Option<Shape<'a>> {
        self.path.truncate(json::MAX_DEPTH);
        for (position, key) in self.path.iter_mut().enumerate().skip(1) {
            let parent = shape?;
            if let Ok(item) = key.parse::<usize>()
                && parent.declares("array")
            {
                *key = item.to_string();
                self.item_keys.push(position);
                shape = Some(parent.item(item));
                continue;
            }
            if let Some(known) = spelled_as(key, &parent.property_names()) {
                *key = known.to_owned();
            }
            shape = Some(parent.property(key));
        }
        shape
    }

    /// `None` where the record gets nothing from this column.
    pub(super) fn value_in(&self, row: &Row) -> Result<Option<Value>, CellError> {
        let cell = row.cell(self.index);
        let value = match (&self.role, &cell.held) {
            (_, Held::Flawed(flaw)) => return Err(flaw.clone().into()),
            (Role::Name, _) if cell.is_blank() => return Ok(None),
            (Role::Text | Role::Name, Held::Json(value)) => (**value).clone(),
            (Role::Text, _) => cell.text.as_str().into(),
            (Role::Label { shape, .. }, Held::Json(value)) if value.is_null() => {
                // pandas writes an empty cell as null.
                let may_be_null = Allowed::by(shape.as_ref()).kind_of(value);
                return Ok(may_be_null.then_some(Value::Null));
            }
            (Role::Label { .. }, _) if cell.is_blank() => return Ok(None),
            (Role::Name, _) => cell.text.trim().into(),
            (Role::Label { shape, habits }, _) => cells::label(cell, shape.as_ref(), *habits)?,
        };
        Ok(Some(value))
    }

    /// The label that says "there is none", where the schema has a way to say so.
    pub(super) fn label_for_nothing(&self) -> Option<Value> {
        let Role::Label { shape, .. } = &self.role else {
            return None;
        };
        match shape {
            Some(shape) if declares_null(shape) => Some(Value::Null),
            Some(shape) if shape.declares("array") => Some(Value::Array(Vec::new())),
            _ => Allowed::by(shape.as_ref())
                .kind_of(&Value::Null)
                .then_some(Value::Null),
        }
    }

    /// For a column of labels, the keys that lead to it in `expect`, or to the list that it is in.
    pub(super) fn label_path(&self) -> Option<Vec<String>> {
        let end = self.item_keys.first().copied().unwrap_or(self.path.len());
        self.is_label().then(|| self.path[1..end].to_vec())
    }

    pub(super) fn is_label(&self) -> bool {
        matches!(self.role, Role::Label { .. })
    }

    pub(super) fn is_under(&self, key: &str) -> bool {
        self.path[0] == key
    }
}

/// A cell that is held as a number shows nothing of how people write one.
fn habits_of(grid: &Grid, index: usize) -> Habits {
    let is_typed = |cell: &&Cell| matches!(cell.held, Held::AsTyped | Held::JsonString);
    let typed = grid.column(index).filter(is_typed);
    Habits::of(typed.map(|cell| cell.text.as_str()), grid.has_semicolons())
}
