//! The sheet that `review draft` writes.
//!
//! A spreadsheet would run, round or reformat some of the text in it, so that text stands in JSON's
//! quotes. In any other sheet, quotes are part of the text.

use repeval_core::{Draft, json};
use serde_json::Value;

use super::grid::{Cell, Grid, Held, normalized};
use super::layout::{Layout, prefixed};
use super::looks;
use super::meaning::{Unread, as_titled};

impl Grid {
    pub(crate) fn is_of_drafts(&self) -> bool {
        !self.is_of_objects() && self.header.has_title(Draft::TITLE)
    }

    /// Takes the quotes off. An input that is no text is JSON too.
    pub(crate) fn decode_drafts(&mut self) {
        let is_input = |title: &str| title.split('.').next() == Some("input");
        let inputs: Vec<_> = self.header.texts().map(is_input).collect();
        for row in &mut self.rows {
            for (cell, is_input) in row.cells.iter_mut().zip(&inputs) {
                match value_of(cell) {
                    Some(Value::String(text)) => {
                        cell.text = text;
                        cell.held = Held::JsonString;
                    }
                    Some(value) if *is_input => cell.held = Held::Json(Box::new(value)),
                    _ => {}
                }
            }
        }
    }
}

fn value_of(cell: &Cell) -> Option<Value> {
    match cell.text.trim() {
        "TRUE" => Some(true.into()),
        "FALSE" => Some(false.into()),
        text => Some(json::parse(text).ok()?.value),
    }
}

/// Its titles spell each key exactly. A column that its corrector has added is not read.
pub(super) fn path_of(title: &str, layout: &Layout<'_>) -> Result<Vec<String>, Unread> {
    if normalized(title) == normalized(Draft::TITLE) {
        return Ok(vec!["draft".to_owned()]);
    }
    match prefixed(title) {
        Some((prefix @ ("input" | "tags"), key)) => Ok(vec![prefix.to_owned(), key.to_owned()]),
        None if title == "input" => Ok(vec![title.to_owned()]),
        _ if let Some(path) = as_titled(title, layout) => Ok(path),
        _ if looks::like_notes(title) => Err(Unread::Notes),
        _ => Err(Unread::LooksLikeTheAnswer),
    }
}
