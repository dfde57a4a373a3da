//! Turns a table's rows into records, by what each column means.

use repeval_core::json;
use repeval_scorer::Shape;
use serde_json::{Map, Value};

use super::cells::label;
use super::grid::{Cell, Grid, Row, plain};
use super::spelling::Habits;
use crate::problem::{Log, Place};

/// How the columns of a table are read. `expect.PATH` and `tags.NAME` are as in a task, and other columns are input.
#[derive(Clone)]
pub(crate) struct Layout<'a> {
    /// The column by which the header is known.
    pub(crate) key: &'a str,
    /// Columns that are keys of the record itself.
    pub(crate) own: &'a [&'a str],
    /// What gives each label its type.
    pub(crate) shape: Option<Shape<'a>>,
    /// The spellings of input keys that templates use.
    pub(crate) inputs: &'a [String],
    /// A column that is named like a field of the schema, and is none of `inputs`, is its label even without `expect.`.
    pub(crate) fields_are_labels: bool,
}

impl<'a> Layout<'a> {
    pub(crate) fn plain(key: &'a str, own: &'a [&'a str]) -> Self {
        Self {
            key,
            own,
            shape: None,
            inputs: &[],
            fields_are_labels: false,
        }
    }

    /// The keys of the field that a header such as `Team`, `Amount (USD)`, `Urgent?` or `Vendor name` names.
    fn field(&self, title: &str) -> Option<Vec<&'a str>> {
        let shape = self.shape.as_ref()?;
        header_readings(title).find_map(|letters| field_spelled(&letters, shape))
    }

    /// The same for a header such as `Expected team` or `gold_team`.
    fn marked_field(&self, title: &str) -> Option<Vec<&'a str>> {
        let unmarked = |letters: String| {
            LABEL_WORDS.iter().find_map(|word| {
                self.field(letters.strip_prefix(word).or(letters.strip_suffix(word))?)
            })
        };
        let is_field = |shape| field_spelled(&letters(title), shape).is_some();
        header_readings(title)
            .find_map(unmarked)
            .filter(|_| !self.shape.as_ref().is_some_and(is_field))
    }
}

/// The letters of a header: all of them, and then without a unit in brackets.
fn header_readings(title: &str) -> impl Iterator<Item = String> {
    [title, title.split(['(', '[']).next().unwrap_or(title)]
        .into_iter()
        .map(letters)
}

fn letters(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

/// The field whose keys, run together, are `wanted`. A shallow one comes before a deep one.
fn field_spelled<'a>(wanted: &str, shape: &Shape<'a>) -> Option<Vec<&'a str>> {
    let names: indexmap::IndexSet<_> = shape
        .property_names()
        .into_iter()
        .filter(|name| !letters(name).is_empty())
        .collect();
    let below = |name: &&'a str| {
        let rest = wanted
            .strip_prefix(&letters(name))
            .filter(|_| wanted.len() <= LONGEST_HEADER)?;
        Some([vec![*name], field_spelled(rest, &shape.property(name))?].concat())
    };
    names
        .iter()
        .find(|name| letters(name) == wanted)
        .map(|name| vec![*name])
        .or_else(|| names.iter().find_map(below))
}

struct Column<'a> {
    title: String,
    /// The keys that lead to its place in the record.
    path: Vec<String>,
    role: Role<'a>,
}

enum Role<'a> {
    /// Kept exactly as typed, even when empty.
    Text,
    Name,
    Label(Option<Shape<'a>>, Habits),
}

/// In bytes. A longer one is not searched for in a schema that may be recursive.
const LONGEST_HEADER: usize = 60;
/// Words that people put beside a field's name to mark a column of labels.
const LABEL_WORDS: [&str; 8] = [
    "expected", "expect", "correct", "gold", "true", "label", "right", "target",
];

/// Each record with its row's number, and the places in `expect` that columns fill. A row with a mistake is logged and
/// left out.
pub(super) fn records(
    grid: &Grid,
    layout: &Layout<'_>,
    place: &Place,
    log: &Log,
) -> (Vec<(usize, Value)>, Vec<Vec<String>>) {
    let column = |(index, title): (usize, &Cell)| {
        let cells = || grid.rows.iter().filter_map(move |row| row.cells.get(index));
        if title.text.trim().is_empty() {
            if cells().any(|cell| !cell.text.trim().is_empty()) {
                log.warn(
                    &place.at(grid.header.number),
                    format!("column {} has no header, so it is not read", index + 1),
                );
            }
            return None;
        }
        let habits = || {
            Habits::of(
                cells()
                    .filter(|cell| cell.number.is_none())
                    .map(|cell| &*cell.text),
                grid.has_semicolons,
            )
        };
        Some(Column::of(title.text.trim(), layout, habits))
    };
    let columns: Vec<_> = grid.header.cells.iter().enumerate().map(column).collect();
    let named: Vec<_> = columns.iter().flatten().collect();
    for (index, a) in named.iter().enumerate() {
        if let Some(field) = layout
            .marked_field(&a.title)
            .filter(|_| a.path[0] == "input")
        {
            log.warn(
                &place.at(grid.header.number),
                format!(
                    "the column `{}` is read as input; if it holds labels, name it `expect.{}`",
                    a.title,
                    field.join(".")
                ),
            );
        }
        if let Some(b) = named[..index].iter().find(|b| a.path == b.path) {
            let message = format!(
                "the columns `{}` and `{}` mean the same; rename one",
                b.title, a.title
            );
            log.error(&place.at(grid.header.number), message);
        }
    }
    let read = |row: &Row| {
        // Cells of several lines put a row's line ahead of the number that a spreadsheet shows for it.
        let shown = if row.shown_number == row.number {
            String::new()
        } else {
            format!(" (row {} in a spreadsheet)", row.shown_number)
        };
        Some((
            row.number,
            record(row, &columns, &|message| {
                log.error(&place.at(row.number), message + &shown)
            })?,
        ))
    };
    let labels = named
        .iter()
        .filter(|column| matches!(column.role, Role::Label(..)))
        .map(|column| column.path[1..].to_vec());
    (
        grid.rows.iter().filter_map(read).collect(),
        labels.collect(),
    )
}

fn record(row: &Row, columns: &[Option<Column<'_>>], report: &dyn Fn(String)) -> Option<Value> {
    if row
        .cells
        .iter()
        .skip(columns.len())
        .any(|cell| !cell.text.trim().is_empty())
    {
        report(format!(
            "this row has more cells than the header's {}; put quotes around text that holds the separator",
            columns.len()
        ));
        return None;
    }
    let (mut record, blank, mut is_sound) = (Value::Object(Map::new()), Cell::default(), true);
    for (index, column) in columns
        .iter()
        .enumerate()
        .filter_map(|(index, column)| Some((index, column.as_ref()?)))
    {
        let cell = row.cells.get(index).unwrap_or(&blank);
        let value = match &column.role {
            Role::Text => Ok(cell.text.as_str().into()),
            _ if cell.text.trim().is_empty() => continue,
            Role::Name => Ok(cell.text.trim().into()),
            Role::Label(shape, habits) => label(cell, shape.as_ref(), *habits),
        };
        let taken = || "another column fills the same place".to_owned();
        if let Err(message) =
            value.and_then(|value| put(&mut record, &column.path, value).ok_or_else(taken))
        {
            report(format!("column `{}`: {message}", column.title));
            is_sound = false;
        }
    }
    is_sound.then_some(record)
}

fn put(record: &mut Value, path: &[String], value: Value) -> Option<()> {
    let (last, parents) = path.split_last()?;
    let holder = parents.iter().try_fold(record, |holder, key| {
        Some(
            holder
                .as_object_mut()?
                .entry(key)
                .or_insert_with(|| Value::Object(Map::new())),
        )
    })?;
    holder
        .as_object_mut()?
        .insert(last.clone(), value)
        .is_none()
        .then_some(())
}

impl<'a> Column<'a> {
    fn of(title: &str, layout: &Layout<'a>, habits: impl FnOnce() -> Habits) -> Self {
        let column = |path: &[&str], role| Self {
            title: title.to_owned(),
            path: path.iter().map(|key| (*key).to_owned()).collect(),
            role,
        };
        let (first, rest) = title.split_once('.').unwrap_or((title, ""));
        if let Some(own) = layout.own.iter().find(|own| plain(own) == plain(title)) {
            return column(
                &[own],
                if *own == layout.key && *own != "id" {
                    Role::Text
                } else {
                    Role::Name
                },
            );
        }
        let may_be_label = layout.fields_are_labels
            && !["expect", "tags", "input"]
                .iter()
                .any(|part| plain(first) == *part && (*part == "expect" || !rest.is_empty()))
            && spelled_as(title, layout.inputs.iter().map(String::as_str)).is_none();
        let field = layout
            .field(title)
            .or_else(|| layout.marked_field(title))
            .filter(|_| may_be_label)
            .map(|keys| keys.join("."));
        let (first, rest) = field
            .as_deref()
            .map_or((first, rest), |field| ("expect", field));
        match (plain(first).as_str(), rest) {
            ("expect", _) => {
                let (mut path, mut shape) = (vec!["expect".to_owned()], layout.shape.clone());
                for key in rest
                    .split('.')
                    .filter(|key| !key.trim().is_empty())
                    .take(json::MAX_DEPTH)
                {
                    let known = shape
                        .as_ref()
                        .map(Shape::property_names)
                        .unwrap_or_default();
                    let key = spelled_as(key, known.iter().copied()).unwrap_or(key.trim());
                    shape = shape.map(|shape| shape.property(key));
                    path.push(key.to_owned());
                }
                Self {
                    title: title.to_owned(),
                    path,
                    role: Role::Label(shape, habits()),
                }
            }
            ("tags", name) if !name.is_empty() => column(&["tags", &plain(name)], Role::Name),
            (first, name) => {
                let name = if first == "input" && !name.is_empty() {
                    name
                } else {
                    title
                };
                column(
                    &[
                        "input",
                        spelled_as(name, layout.inputs.iter().map(String::as_str))
                            .unwrap_or(&plain(name)),
                    ],
                    Role::Text,
                )
            }
        }
    }
}

/// The one of `known` that a header stands for.
fn spelled_as<'a>(given: &str, known: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    let loose = |name: &str| plain(name).replace(['_', '-'], "");
    known
        .clone()
        .find(|name| *name == given.trim())
        .or_else(|| known.clone().find(|name| loose(name) == loose(given)))
}
