//! Writes rows in each export format.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serializer;
use serde_json::Value;

use super::ExportFormat;
use super::columns::{Column, Kind};
use super::parquet::ParquetWriter;
use super::spreadsheet::{inert, into_io_error};

pub(super) type Output<'a> = &'a mut (dyn Write + Send);

pub(super) struct Sink<'a> {
    columns: Vec<Column>,
    writer: Writer<'a>,
}

enum Writer<'a> {
    Csv(Box<csv::Writer<Output<'a>>>),
    Jsonl(Output<'a>),
    Parquet(Box<ParquetWriter<'a>>),
}

impl<'a> Sink<'a> {
    pub(super) fn new(
        format: ExportFormat,
        mut columns: Vec<Column>,
        output: Output<'a>,
    ) -> io::Result<Self> {
        columns.retain(|column| format == ExportFormat::Parquet || column.exact_twin().is_none());
        let writer = match format {
            ExportFormat::Csv => {
                let mut writer = csv::Writer::from_writer(output);
                let names = columns.iter().map(|column| column.name.as_bytes());
                writer.write_record(names).map_err(into_io_error)?;
                Writer::Csv(Box::new(writer))
            }
            ExportFormat::Jsonl => Writer::Jsonl(output),
            ExportFormat::Parquet => {
                Writer::Parquet(Box::new(ParquetWriter::new(&columns, output)?))
            }
        };
        Ok(Self { columns, writer })
    }

    /// Takes the sink's columns from `row`, in their order. One that it lacks is null.
    pub(super) fn write(&mut self, row: &Value) -> io::Result<()> {
        let columns = self.columns.iter();
        match &mut self.writer {
            Writer::Csv(writer) => {
                let cells: Vec<_> = columns.map(|column| csv_cell(column, row)).collect();
                let record = cells.iter().map(|cell| cell.as_bytes());
                writer.write_record(record).map_err(into_io_error)
            }
            Writer::Jsonl(output) => {
                let fields = columns.map(|column| (&column.name, column.value_in(row)));
                serde_json::Serializer::new(&mut **output).collect_map(fields)?;
                output.write_all(b"\n")
            }
            Writer::Parquet(writer) => writer.write(columns.map(|column| column.value_in(row))),
        }
    }

    pub(super) fn finish(self) -> io::Result<()> {
        match self.writer {
            Writer::Csv(mut writer) => writer.flush(),
            Writer::Jsonl(output) => output.flush(),
            Writer::Parquet(writer) => writer.finish(),
        }
    }
}

fn csv_cell<'a>(column: &Column, row: &'a Value) -> Cow<'a, str> {
    match column.value_in(row) {
        Value::Null => "".into(),
        Value::String(text) if column.kind != Kind::Json => inert(text),
        other => other.to_string().into(),
    }
}
