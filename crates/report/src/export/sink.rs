//! Writes rows in each export format. A row is first encoded, which any thread may do.

use std::borrow::Cow;
use std::io::{self, Write};

use repeval_core::json;
use serde_json::Value;

use super::ExportFormat;
use super::cell::Cell;
use super::columns::Column;
use super::parquet::ParquetWriter;
use super::spreadsheet::{inert, into_io_error};

/// Most lines fit in this.
const LINE_BYTES: usize = 2048;

pub(super) type Output<'a> = &'a mut (dyn Write + Send);

pub(super) struct Sink<'a> {
    pub(super) encoder: Encoder,
    writer: Writer<'a>,
}

#[derive(Clone)]
pub(super) struct Encoder {
    format: ExportFormat,
    columns: Vec<Column>,
    /// Each column's name, as a key of JSON.
    keys: Vec<String>,
}

pub(super) enum Encoded {
    Line(Vec<u8>),
    Cells(Vec<Option<String>>),
}

enum Writer<'a> {
    Lines(Output<'a>),
    Parquet(Box<ParquetWriter<'a>>),
}

impl<'a> Sink<'a> {
    pub(super) fn new(
        format: ExportFormat,
        mut columns: Vec<Column>,
        output: Output<'a>,
    ) -> io::Result<Self> {
        columns.retain(|column| column.is_in(format));
        if format == ExportFormat::Csv {
            let names = columns.iter().map(|column| column.name.clone());
            output.write_all(&csv_line(names)?)?;
        }
        let writer = match format {
            ExportFormat::Csv | ExportFormat::Jsonl => Writer::Lines(output),
            ExportFormat::Parquet => {
                Writer::Parquet(Box::new(ParquetWriter::new(&columns, output)?))
            }
        };
        let key = |column: &Column| json::to_text(&column.name) + ":";
        let encoder = Encoder {
            format,
            keys: columns.iter().map(key).collect(),
            columns,
        };
        Ok(Self { encoder, writer })
    }

    /// Takes the sink's columns from `row`, in their order. One that it lacks is null.
    pub(super) fn write(&mut self, row: &Value) -> io::Result<()> {
        let columns = self.encoder.columns.iter();
        let cells = columns.map(|column| Cell::of_value(column.kind, column.value_in(row)));
        let encoded = self.encoder.encode(cells)?;
        self.write_encoded(encoded)
    }

    pub(super) fn write_encoded(&mut self, row: Encoded) -> io::Result<()> {
        match (&mut self.writer, row) {
            (Writer::Lines(output), Encoded::Line(line)) => output.write_all(&line),
            (Writer::Parquet(writer), Encoded::Cells(cells)) => writer.write(cells),
            _ => unreachable!("a sink's rows come from its own encoder"),
        }
    }

    pub(super) fn finish(self) -> io::Result<()> {
        match self.writer {
            Writer::Lines(output) => output.flush(),
            Writer::Parquet(writer) => writer.finish(),
        }
    }
}

impl Encoder {
    /// `cells` has one for each column.
    pub(super) fn encode<'c>(&self, cells: impl Iterator<Item = Cell<'c>>) -> io::Result<Encoded> {
        Ok(match self.format {
            ExportFormat::Csv => Encoded::Line(csv_line(cells.map(csv_field))?),
            ExportFormat::Jsonl => Encoded::Line(self.json_line(cells)?),
            ExportFormat::Parquet => Encoded::Cells(cells.map(Cell::into_content).collect()),
        })
    }

    fn json_line<'c>(&self, cells: impl Iterator<Item = Cell<'c>>) -> io::Result<Vec<u8>> {
        let mut line = Vec::with_capacity(LINE_BYTES);
        line.push(b'{');
        for (index, (key, cell)) in self.keys.iter().zip(cells).enumerate() {
            if index > 0 {
                line.push(b',');
            }
            line.extend_from_slice(key.as_bytes());
            match cell {
                Cell::Null => line.extend_from_slice(b"null"),
                Cell::Text(text) => serde_json::to_writer(&mut line, &text)?,
                Cell::Json(text) => line.extend_from_slice(text.as_bytes()),
            }
        }
        line.extend_from_slice(b"}\n");
        Ok(line)
    }
}

fn csv_field(cell: Cell<'_>) -> Cow<'_, str> {
    match cell {
        Cell::Null => "".into(),
        Cell::Text(Cow::Borrowed(text)) => inert(text),
        Cell::Text(Cow::Owned(text)) => inert(&text).into_owned().into(),
        Cell::Json(text) => text,
    }
}

fn csv_line<'c>(fields: impl Iterator<Item = Cow<'c, str>>) -> io::Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new()
        .buffer_capacity(LINE_BYTES)
        .from_writer(Vec::new());
    for field in fields {
        writer
            .write_field(field.as_bytes())
            .map_err(into_io_error)?;
    }
    writer.write_record(None::<&[u8]>).map_err(into_io_error)?;
    writer.into_inner().map_err(|error| error.into_error())
}
