//! What each column of a table means, by its title.

use repeval_core::json;
use repeval_scorer::Shape;
use serde_json::Value;

use super::Layout;
use super::cells::{self, CellError};
use super::grid::{Cell, Grid, Row, normalized};
use crate::problems::{Log, Place};
use crate::records::spelling::Habits;

pub(super) struct Column<'a> {
    /// Its position in a row, from 0.
    index: usize,
    pub(super) title: String,
    /// The keys that lead to its place in the record.
    pub(super) path: Vec<String>,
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

/// Where a title puts its column. Each holds the part of the title that names the place.
enum Meaning<'a> {
    /// A key of the record itself.
    Own(&'a str),
    /// Keys below `expect`, parted by dots.
    Label(String),
    Tag(&'a str),
    Input(&'a str),
}

/// The columns that have a title. `header` is the place of the row of titles.
pub(super) fn read<'a>(
    grid: &Grid,
    layout: &Layout<'a>,
    header: &Place,
    log: &Log,
) -> Vec<Column<'a>> {
    let mut columns = Vec::new();
    for (index, title) in grid.header.cells.iter().enumerate() {
        if !title.is_blank() {
            columns.push(Column::new(grid, index, layout));
        } else if !grid.column(index).all(Cell::is_blank) {
            let message = format!("column {} has no header, so it is not read", index + 1);
            log.warn(header, message);
        }
    }
    check_titles(&columns, layout, header, log);
    columns
}

fn check_titles(columns: &[Column<'_>], layout: &Layout<'_>, header: &Place, log: &Log) {
    for (index, column) in columns.iter().enumerate() {
        let title = &column.title;
        if column.is_input()
            && let Some(keys) = layout.marked_field(title)
        {
            let message = format!(
                "the column `{title}` is read as input; if it holds labels, name it `expect.{}`",
                keys.join(".")
            );
            log.warn(header, message);
        }
        let earlier = &columns[..index];
        if let Some(twin) = earlier.iter().find(|other| other.path == column.path) {
            let message = format!(
                "the columns `{}` and `{title}` mean the same; rename one",
                twin.title
            );
            log.error(header, message);
        }
    }
}

impl<'a> Column<'a> {
    fn new(grid: &Grid, index: usize, layout: &Layout<'a>) -> Self {
        let title = grid.header.cells[index].text.trim();
        let mut column = Self {
            index,
            title: title.to_owned(),
            path: Vec::new(),
            role: Role::Name,
        };
        match Meaning::of(title, layout) {
            Meaning::Own(key) => {
                column.path = vec![key.to_owned()];
                // The column that marks the header holds either ids or outputs.
                if key == layout.key && key != "id" {
                    column.role = Role::Text;
                }
            }
            Meaning::Label(keys) => {
                let field = LabelField::find(&keys, layout);
                column.path = field.path;
                column.role = Role::Label {
                    shape: field.shape,
                    habits: habits_of(grid, index),
                };
            }
            Meaning::Tag(name) => column.path = vec!["tags".to_owned(), normalized(name)],
            Meaning::Input(name) => {
                let key =
                    spelled_as(name, layout.inputs).map_or_else(|| normalized(name), str::to_owned);
                column.path = vec!["input".to_owned(), key];
                column.role = Role::Text;
            }
        }
        column
    }

    /// `None` where the record gets nothing from this column.
    pub(super) fn value_in(&self, row: &Row) -> Result<Option<Value>, CellError> {
        let blank = Cell::default();
        let cell = row.cells.get(self.index).unwrap_or(&blank);
        let value = match &self.role {
            Role::Text => cell.text.as_str().into(),
            Role::Name | Role::Label { .. } if cell.is_blank() => return Ok(None),
            Role::Name => cell.text.trim().into(),
            Role::Label { shape, habits } => cells::label(cell, shape.as_ref(), *habits)?,
        };
        Ok(Some(value))
    }

    /// For a column of labels, the keys that lead to it in `expect`.
    pub(super) fn label_path(&self) -> Option<Vec<String>> {
        let (_expect, keys) = self.path.split_first()?;
        match self.role {
            Role::Label { .. } => Some(keys.to_vec()),
            Role::Text | Role::Name => None,
        }
    }

    fn is_input(&self) -> bool {
        self.path.first().is_some_and(|key| key == "input")
    }
}

impl<'a> Meaning<'a> {
    fn of(title: &'a str, layout: &Layout<'a>) -> Self {
        let normal_title = normalized(title);
        if let Some(own) = layout
            .own
            .iter()
            .find(|own| normalized(own) == normal_title)
        {
            return Self::Own(own);
        }
        let (prefix, rest) = title.split_once('.').unwrap_or((title, ""));
        match normalized(prefix).as_str() {
            "expect" => Self::Label(rest.to_owned()),
            "tags" if !rest.is_empty() => Self::Tag(rest),
            "input" if !rest.is_empty() => Self::Input(rest),
            _ => Self::without_prefix(title, layout),
        }
    }

    fn without_prefix(title: &'a str, layout: &Layout<'a>) -> Self {
        let may_be_label = layout.fields_are_labels && spelled_as(title, layout.inputs).is_none();
        if may_be_label
            && let Some(keys) = layout.field(title).or_else(|| layout.marked_field(title))
        {
            return Self::Label(keys.join("."));
        }
        Self::Input(title)
    }
}

/// The field that a column of labels is for.
struct LabelField<'a> {
    /// From `expect` on, with each key as the schema spells it.
    path: Vec<String>,
    shape: Option<Shape<'a>>,
}

impl<'a> LabelField<'a> {
    fn find(dotted_keys: &str, layout: &Layout<'a>) -> Self {
        let mut path = vec!["expect".to_owned()];
        let mut shape = layout.shape.clone();
        let keys = dotted_keys.split('.').map(str::trim);
        for key in keys.filter(|key| !key.is_empty()).take(json::MAX_DEPTH) {
            let known = shape
                .as_ref()
                .map(Shape::property_names)
                .unwrap_or_default();
            let key = spelled_as(key, &known).unwrap_or(key);
            shape = shape.map(|shape| shape.property(key));
            path.push(key.to_owned());
        }
        Self { path, shape }
    }
}

/// A cell that a spreadsheet holds as a number shows nothing of how people write one.
fn habits_of(grid: &Grid, index: usize) -> Habits {
    let typed = grid.column(index).filter(|cell| cell.number.is_none());
    Habits::of(typed.map(|cell| cell.text.as_str()), grid.has_semicolons)
}

/// The one of `known` that `given` is, or else the first that differs only in case and separators.
fn spelled_as<'a>(given: &str, known: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let loose = |name: &str| normalized(name).replace(['_', '-'], "");
    let mut names = known.iter().map(AsRef::as_ref);
    let exact = names.clone().find(|name| *name == given.trim());
    exact.or_else(|| names.find(|name| loose(name) == loose(given)))
}
