//! Writes rows in each export format.

use std::borrow::Cow;
use std::io::{self, Write};

use serde_json::Value;

use super::ExportFormat;
use super::columns::{Column, Kind};
use super::parquet::Parquet;

pub(super) struct Sink<'a> {
    columns: Vec<Column<'a>>,
    target: Target<'a>,
}

enum Target<'a> {
    Csv(Box<csv::Writer<&'a mut (dyn Write + Send)>>),
    Jsonl(&'a mut (dyn Write + Send)),
    Parquet(Box<Parquet<'a>>),
}

impl<'a> Sink<'a> {
    pub(super) fn new(
        format: ExportFormat,
        columns: Vec<Column<'a>>,
        output: &'a mut (dyn Write + Send),
    ) -> io::Result<Self> {
        let target = match format {
            ExportFormat::Jsonl => Target::Jsonl(output),
            ExportFormat::Parquet => Target::Parquet(Parquet::new(&columns, output)?.into()),
            ExportFormat::Csv => {
                let mut writer = csv::Writer::from_writer(output);
                writer
                    .write_record(columns.iter().map(|(name, _)| name))
                    .map_err(unwrap_io)?;
                Target::Csv(writer.into())
            }
        };
        Ok(Self { columns, target })
    }

    /// Takes the sink's columns from `row`, in their order. One that it lacks is null.
    pub(super) fn write(&mut self, row: Value) -> io::Result<()> {
        match &mut self.target {
            Target::Csv(writer) => {
                let cells: Vec<_> = self
                    .columns
                    .iter()
                    .map(|(name, kind)| csv_cell(*kind, &row[name]))
                    .collect();
                writer
                    .write_record(cells.iter().map(|cell| cell.as_bytes()))
                    .map_err(unwrap_io)
            }
            Target::Parquet(writer) => {
                writer.write(self.columns.iter().map(|(name, _)| &row[name]))
            }
            Target::Jsonl(output) => {
                let mut serializer = serde_json::Serializer::new(&mut **output);
                serde::Serializer::collect_map(
                    &mut serializer,
                    self.columns.iter().map(|(name, _)| (name, &row[name])),
                )?;
                output.write_all(b"\n")
            }
        }
    }

    pub(super) fn finish(self) -> io::Result<()> {
        match self.target {
            Target::Csv(mut writer) => writer.flush(),
            Target::Jsonl(output) => output.flush(),
            Target::Parquet(writer) => writer.finish(),
        }
    }
}

fn csv_cell(kind: Kind, value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) if kind != Kind::Json => inert(text),
        other => other.to_string().into(),
    }
}

/// A spreadsheet runs a cell that starts like a formula. An apostrophe before it makes it text.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['\t', '\r'])
        || text
            .trim_start()
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// Keeps the kind of the error, so that a closed pipe is known for one.
pub(crate) fn unwrap_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
