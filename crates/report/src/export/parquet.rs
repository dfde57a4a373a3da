//! Writes rows as Parquet, a row group at a time.

use std::io;
use std::str::FromStr;
use std::sync::Arc;

use jiff::Timestamp;
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as PhysicalType};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use super::columns::{Column, Kind};
use super::sink::Output;

/// Rows wait in memory until they take about this much.
const GROUP_BYTES: usize = 16 << 20;

pub(super) struct ParquetWriter<'a> {
    file: SerializedFileWriter<Output<'a>>,
    buffers: Vec<Buffer>,
    buffered_bytes: usize,
}

/// One column of the rows that are not written yet.
struct Buffer {
    /// Without the nulls.
    values: Values,
    /// For each row, 1 if it has a value and 0 if it is null: Parquet's definition levels.
    present: Vec<i16>,
}

enum Values {
    Integers(Vec<i64>),
    Fractions(Vec<f64>),
    Booleans(Vec<bool>),
    Texts(Vec<ByteArray>),
    /// Microseconds since 1970.
    Times(Vec<i64>),
}

impl<'a> ParquetWriter<'a> {
    pub(super) fn new(columns: &[Column], output: Output<'a>) -> io::Result<Self> {
        let schema = schema(columns).map_err(into_io_error)?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .build();
        let file = SerializedFileWriter::new(output, Arc::new(schema), Arc::new(properties))
            .map_err(into_io_error)?;
        Ok(Self {
            file,
            buffers: columns.iter().map(Buffer::new).collect(),
            buffered_bytes: 0,
        })
    }

    /// `row` has the text of a value for each column, or `None` for null.
    pub(super) fn write(&mut self, row: Vec<Option<String>>) -> io::Result<()> {
        for (buffer, value) in self.buffers.iter_mut().zip(row) {
            self.buffered_bytes += buffer.push(value);
        }
        if self.buffered_bytes >= GROUP_BYTES {
            self.write_group().map_err(into_io_error)?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        if self.buffered_bytes > 0 {
            self.write_group().map_err(into_io_error)?;
        }
        self.file.close().map_err(into_io_error)?;
        Ok(())
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.file.next_row_group()?;
        for buffer in &mut self.buffers {
            let Some(writer) = group.next_column()? else {
                break;
            };
            buffer.empty_into(writer)?;
        }
        group.close()?;
        self.buffered_bytes = 0;
        Ok(())
    }
}

impl Buffer {
    fn new(column: &Column) -> Self {
        let values = match column.kind {
            Kind::Integer => Values::Integers(Vec::new()),
            Kind::Fraction | Kind::Dollars => Values::Fractions(Vec::new()),
            Kind::Boolean => Values::Booleans(Vec::new()),
            Kind::Text | Kind::Json => Values::Texts(Vec::new()),
            Kind::Time => Values::Times(Vec::new()),
        };
        Self {
            values,
            present: Vec::new(),
        }
    }

    /// A value of the wrong kind is null. Returns about how many bytes it takes.
    fn push(&mut self, value: Option<String>) -> usize {
        let present = &mut self.present;
        let mut bytes = size_of::<ByteArray>();
        match &mut self.values {
            Values::Integers(values) => push_optional(values, present, parsed(value)),
            Values::Fractions(values) => push_optional(values, present, parsed(value)),
            Values::Booleans(values) => push_optional(values, present, parsed(value)),
            Values::Times(values) => {
                let time = parsed(value).map(Timestamp::as_microsecond);
                push_optional(values, present, time);
            }
            Values::Texts(values) => {
                bytes += value.as_ref().map_or(0, String::capacity);
                push_optional(values, present, value.map(|text| text.into_bytes().into()));
            }
        }
        bytes
    }

    fn empty_into(&mut self, writer: SerializedColumnWriter<'_>) -> Result<(), ParquetError> {
        let present = &mut self.present;
        match &mut self.values {
            Values::Integers(values) | Values::Times(values) => {
                write_column::<Int64Type>(values, present, writer)
            }
            Values::Fractions(values) => write_column::<DoubleType>(values, present, writer),
            Values::Booleans(values) => write_column::<BoolType>(values, present, writer),
            Values::Texts(values) => write_column::<ByteArrayType>(values, present, writer),
        }
    }
}

fn push_optional<T>(values: &mut Vec<T>, present: &mut Vec<i16>, value: Option<T>) {
    present.push(value.is_some().into());
    if let Some(value) = value {
        values.push(value);
    }
}

fn parsed<T: FromStr>(value: Option<String>) -> Option<T> {
    value?.parse().ok()
}

/// Leaves `values` and `present` empty.
fn write_column<D: DataType>(
    values: &mut Vec<D::T>,
    present: &mut Vec<i16>,
    mut writer: SerializedColumnWriter<'_>,
) -> Result<(), ParquetError> {
    writer
        .typed::<D>()
        .write_batch(values, Some(present), None)?;
    values.clear();
    present.clear();
    writer.close()
}

fn schema(columns: &[Column]) -> Result<Type, ParquetError> {
    let mut fields = Vec::new();
    for column in columns {
        let field = Type::primitive_type_builder(&column.name, physical_type(column.kind))
            .with_repetition(Repetition::OPTIONAL)
            .with_logical_type(logical_type(column.kind))
            .build()?;
        fields.push(Arc::new(field));
    }
    Type::group_type_builder("repeval")
        .with_fields(fields)
        .build()
}

fn physical_type(kind: Kind) -> PhysicalType {
    match kind {
        Kind::Integer | Kind::Time => PhysicalType::INT64,
        Kind::Fraction | Kind::Dollars => PhysicalType::DOUBLE,
        Kind::Boolean => PhysicalType::BOOLEAN,
        Kind::Text | Kind::Json => PhysicalType::BYTE_ARRAY,
    }
}

fn logical_type(kind: Kind) -> Option<LogicalType> {
    match kind {
        Kind::Text => Some(LogicalType::String),
        Kind::Json => Some(LogicalType::Json),
        // With a zone, DuckDB's Python client could not fetch a row unless pytz is installed.
        Kind::Time => Some(LogicalType::timestamp(false, TimeUnit::MICROS)),
        Kind::Integer | Kind::Fraction | Kind::Boolean | Kind::Dollars => None,
    }
}

/// Keeps the kind of the error, so that a closed pipe is known for one.
fn into_io_error(error: ParquetError) -> io::Error {
    let ParquetError::External(cause) = error else {
        return io::Error::other(error);
    };
    match cause.downcast::<io::Error>() {
        Ok(error) => *error,
        Err(other) => io::Error::other(other),
    }
}
