//! Files of records, whatever their format: JSONL, JSON, YAML, CSV, TSV or xlsx.

mod cells;
mod columns;
mod grid;
mod record;
mod respell;
mod spelling;
mod workbook;
mod yaml;

use std::ops::Range;

use repeval_core::json::{self, ParseError};
use serde_json::Value;
use serde_json::value::RawValue;

pub(crate) use self::columns::Layout;
use self::grid::Grid;
pub(crate) use self::record::{Record, scalar_text};
pub(crate) use self::respell::respell;
use crate::files::{Files, Source, decode_saved};
use crate::pasted;
use crate::problem::{Log, Place};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Json,
    Yaml,
    Delimited,
    Workbook,
}

impl Format {
    pub(crate) fn of(name: &str) -> Self {
        match name
            .rsplit('.')
            .next()
            .unwrap_or_default()
            .to_lowercase()
            .as_str()
        {
            "yaml" | "yml" => Self::Yaml,
            "csv" | "tsv" | "tab" => Self::Delimited,
            "xlsx" | "xlsm" | "xls" | "ods" => Self::Workbook,
            _ => Self::Json,
        }
    }
}

/// Records stay as text until they are needed, which takes a tenth of the memory.
pub(crate) struct Records {
    source: Source,
    /// Each record's first line, and its bytes.
    spans: Vec<(usize, Range<usize>)>,
    /// Of a table: for each column of labels, the keys that lead to it in `expect`.
    pub(crate) label_columns: Option<Vec<Vec<String>>>,
    /// Every record that the file has is here: none was left out for a mistake.
    pub(crate) is_whole: bool,
}

impl Records {
    /// By the file's ending. `named_at` is where to report that it cannot be read.
    pub(crate) fn read(
        named_at: &Place,
        name: &str,
        files: &Files,
        layout: &Layout<'_>,
        log: &Log,
    ) -> Option<Self> {
        let (_, bytes) = log.check(named_at, files.freeze(name))?;
        Self::from_bytes(&bytes, Format::of(name), files.place(name), layout, log)
    }

    pub(crate) fn from_bytes(
        bytes: &[u8],
        format: Format,
        place: Place,
        layout: &Layout<'_>,
        log: &Log,
    ) -> Option<Self> {
        let text = || log.check(&place, decode_saved(bytes));
        let (mut label_columns, mut is_whole) = (None, true);
        let mut rows = |grid: Grid| {
            grid.warning
                .iter()
                .for_each(|warning| log.warn(&place, warning));
            let (records, labels) = columns::records(&grid, layout, &place, log);
            (label_columns, is_whole) = (Some(labels), records.len() == grid.rows.len());
            records
        };
        let records = match format {
            Format::Json => {
                return Self::split(
                    Source {
                        text: text()?,
                        place,
                    },
                    log,
                );
            }
            Format::Yaml => yaml::records(&text()?),
            Format::Delimited => match text()? {
                blank if blank.trim().is_empty() => Ok(Vec::new()),
                text => Grid::from_text(&text, layout.key).map(&mut rows),
            },
            Format::Workbook => workbook::read(bytes, layout.key).map(rows),
        };
        let (mut text, mut spans) = (String::new(), Vec::new());
        for (line, record) in records
            .map_err(|(line, message)| log.error(&place.at(line), message))
            .ok()?
        {
            let start = text.len();
            text += &record.to_string();
            spans.push((line, start..text.len()));
        }
        Some(Self {
            source: Source { place, text },
            spans,
            label_columns,
            is_whole,
        })
    }

    /// Each record's line and its JSON, unread.
    pub(crate) fn texts(&self) -> impl Iterator<Item = (usize, &str)> {
        self.spans
            .iter()
            .map(|(line, span)| (*line, &self.source.text[span.clone()]))
    }

    fn split(source: Source, log: &Log) -> Option<Self> {
        let text = &source.text;
        let pieces: Vec<&str> = if text.trim_start().starts_with('[') {
            let items = serde_json::from_str::<Vec<&RawValue>>(text);
            let items = items
                .map_err(|error| {
                    log.error(&source.place.at(error.line()), syntax_message(text, &error))
                })
                .ok()?;
            items.into_iter().map(RawValue::get).collect()
        } else {
            // Objects printed over several lines are read too. If any is broken, lines are the only safe boundary.
            let stream = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
            let whole: Result<_, _> = stream.map(|item| item.map(RawValue::get)).collect();
            whole.unwrap_or_else(|_| {
                text.lines()
                    .filter(|line| !line.trim().is_empty())
                    .collect()
            })
        };
        let (mut line, mut counted) = (1, 0);
        let span = |piece: &str| {
            let start = piece.as_ptr().addr() - text.as_ptr().addr();
            line += text[counted..start].matches('\n').count();
            counted = start;
            (line, start..start + piece.len())
        };
        let spans = pieces.into_iter().map(span).collect();
        Some(Self {
            source,
            spans,
            label_columns: None,
            is_whole: true,
        })
    }

    pub(crate) fn place(&self) -> &Place {
        &self.source.place
    }

    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    /// `thing` names a record in messages, and `keys` are those that it may have. With none, it may have any.
    pub(crate) fn get<'a>(
        &self,
        index: usize,
        thing: &str,
        keys: &[&str],
        log: &'a Log,
    ) -> Option<Record<'a>> {
        let (line, span) = &self.spans[index];
        let place = self.source.place.at(*line);
        match parse_json(&self.source.text[span.clone()]) {
            Ok(value) => Record::new(value, place, thing, keys, log),
            Err((offset, message)) => {
                log.error(&place.at(line + offset - 1), message);
                None
            }
        }
    }
}

/// The error has the line within `text`.
pub(crate) fn parse_json(text: &str) -> Result<Value, (usize, String)> {
    match json::parse(text) {
        Ok(parsed) => match parsed.duplicates.first() {
            Some(path) => Err((1, format!("the key {path} is given twice; keep one"))),
            None => Ok(parsed.value),
        },
        Err(ParseError::Syntax(error)) => Err((error.line().max(1), syntax_message(text, &error))),
        Err(limit) => Err((1, format!("this JSON cannot be read: {limit}"))),
    }
}

fn syntax_message(text: &str, error: &serde_json::Error) -> String {
    let (said, column) = (error.to_string(), error.column());
    let line = text
        .lines()
        .nth(error.line().saturating_sub(1))
        .unwrap_or_default();
    let hint = pasted::hint(line, column.saturating_sub(1)..column);
    format!(
        "this is not JSON: {} at column {column}{hint}",
        said.split(" at line ").next().unwrap_or_default()
    )
}
