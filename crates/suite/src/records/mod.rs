//! Files of records, whatever their format: JSONL, JSON, YAML, CSV, TSV or xlsx.
//!
//! Every format becomes JSON, so what reads a [`Record`] need not know where it came from.

mod conversion;
mod dotted;
mod ids;
mod json;
mod record;
mod respell;
mod spelling;
mod table;
mod yaml;
mod yaml_aliases;

use std::ops::Range;

use serde_json::Value;

pub(crate) use self::dotted::DottedPath;
pub(crate) use self::json::parse_json;
pub(crate) use self::record::{Keys, Record, scalar_text};
pub(crate) use self::respell::{RespellError, respell};
pub(crate) use self::table::recorded::{RecordedRow, RecordedTable, TableUse};
pub use self::table::{ColumnUse, Unread};
pub(crate) use self::table::{Layout, Outline, Purpose};
use self::table::{delimited, workbook};
use crate::files::Files;
use crate::files::text::decode_data;
use crate::problems::{Log, Place};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    /// JSONL too.
    Json,
    Yaml,
    /// CSV or TSV.
    Delimited,
    Workbook,
}

impl Format {
    /// By the file's ending.
    pub(crate) fn of(name: &str) -> Self {
        let ending = name.rsplit('.').next().unwrap_or_default();
        match ending.to_lowercase().as_str() {
            "yaml" | "yml" => Self::Yaml,
            "csv" | "tsv" | "tab" => Self::Delimited,
            "xlsx" | "xlsm" | "xls" | "ods" => Self::Workbook,
            _ => Self::Json,
        }
    }

    pub(crate) fn is_table(self) -> bool {
        matches!(self, Self::Delimited | Self::Workbook)
    }
}

/// Records stay as text until they are needed, which takes a tenth of the memory.
pub(crate) struct Records {
    place: Place,
    /// The JSON of all records.
    text: String,
    spans: Vec<Span>,
    /// Set where they were read as the rows of a table.
    pub(crate) outline: Option<Outline>,
    /// The file has no ids, so each task's was made from its input.
    pub(crate) has_made_ids: bool,
    /// How many were left out, since an earlier one has their input.
    pub(crate) duplicates: usize,
    /// Every record that the file has is here: none was left out for a mistake.
    pub(crate) is_whole: bool,
}

/// One record, not yet parsed.
pub(crate) struct RecordText<'a> {
    /// The line or the row of the file where it starts.
    pub(crate) line: usize,
    pub(crate) json: &'a str,
}

/// Where one record starts in its file, and where it lies in the text of all.
struct Span {
    line: usize,
    bytes: Range<usize>,
}

/// One record, as a value.
struct Converted {
    line: usize,
    value: Value,
}

impl Records {
    /// `named_at` is where to report that the file cannot be read.
    pub(crate) fn read(
        named_at: &Place,
        name: &str,
        files: &Files,
        layout: &Layout<'_>,
        log: &Log,
    ) -> Option<Self> {
        let bytes = log.check(named_at, files.freeze(name))?.bytes;
        let place = files.place(name);
        match Format::of(name) {
            Format::Json => Self::from_json(&bytes, place, log)?.into_tasks(layout, log),
            Format::Yaml => Self::from_yaml(&bytes, place, log)?.into_tasks(layout, log),
            Format::Delimited => Self::from_delimited(&bytes, place, layout, log),
            Format::Workbook => {
                let grid = log.check_parsed(&place, workbook::read(&bytes, layout))?;
                Self::from_grid(grid, place, layout, log)
            }
        }
    }

    pub(crate) fn from_json(bytes: &[u8], place: Place, log: &Log) -> Option<Self> {
        let text = log.check(&place, decode_data(bytes))?;
        let spans = log.check_parsed(&place, json::split(&text))?;
        Some(Self::new(place, text, spans))
    }

    fn from_yaml(bytes: &[u8], place: Place, log: &Log) -> Option<Self> {
        let text = log.check(&place, decode_data(bytes))?;
        let records = log.check_parsed(&place, yaml::records(&text))?;
        Some(Self::from_converted(records, place))
    }

    fn from_delimited(bytes: &[u8], place: Place, layout: &Layout<'_>, log: &Log) -> Option<Self> {
        let text = log.check(&place, decode_data(bytes))?;
        if text.trim().is_empty() {
            return Some(Self {
                outline: Some(Outline::default()),
                ..Self::from_converted(Vec::new(), place)
            });
        }
        let grid = log.check_parsed(&place, delimited::read(&text, layout))?;
        Self::from_grid(grid, place, layout, log)
    }

    fn from_converted(records: Vec<Converted>, place: Place) -> Self {
        let mut text = String::new();
        let mut spans = Vec::new();
        for record in records {
            let start = text.len();
            text += &record.value.to_string();
            spans.push(Span {
                line: record.line,
                bytes: start..text.len(),
            });
        }
        Self::new(place, text, spans)
    }

    fn new(place: Place, text: String, spans: Vec<Span>) -> Self {
        Self {
            place,
            text,
            spans,
            outline: None,
            has_made_ids: false,
            duplicates: 0,
            is_whole: true,
        }
    }

    pub(crate) fn place(&self) -> &Place {
        &self.place
    }

    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    pub(crate) fn is_table(&self) -> bool {
        self.outline.is_some()
    }

    pub(crate) fn texts(&self) -> impl Iterator<Item = RecordText<'_>> {
        self.spans.iter().map(|span| RecordText {
            line: span.line,
            json: &self.text[span.bytes.clone()],
        })
    }

    /// `thing` names a record in messages, as in "a task".
    pub(crate) fn get<'a>(
        &self,
        index: usize,
        thing: &str,
        keys: Keys,
        log: &'a Log,
    ) -> Option<Record<'a>> {
        let Converted { line, value } = self.parse(index, log)?;
        Record::new(value, self.place.at(line), thing, keys, log)
    }

    fn parse(&self, index: usize, log: &Log) -> Option<Converted> {
        let span = &self.spans[index];
        match parse_json(&self.text[span.bytes.clone()]) {
            Ok(value) => Some(Converted {
                line: span.line,
                value,
            }),
            Err(mistake) => {
                // The mistake's line counts from the record's first.
                let line = span.line + mistake.line - 1;
                log.error(&self.place.at(line), mistake.message);
                None
            }
        }
    }

    /// Each record that [`Self::get`] can read.
    pub(crate) fn iter<'a>(
        &self,
        thing: &str,
        keys: Keys,
        log: &'a Log,
    ) -> impl Iterator<Item = Record<'a>> {
        (0..self.len()).filter_map(move |index| self.get(index, thing, keys, log))
    }
}
