//! Writes rows as Parquet, a row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use serde_json::Value;

use super::columns::{self, Kind};

const GROUP_BYTES: usize = 16 << 20;

pub(super) struct Parquet<'a> {
    file: SerializedFileWriter<&'a mut (dyn Write + Send)>,
    columns: Vec<Column>,
    bytes: usize,
}

struct Column {
    values: Values,
    /// For each row, 1 if it has a value and 0 if it is null.
    present: Vec<i16>,
}

enum Values {
    Integers(Vec<i64>),
    Fractions(Vec<f64>),
    Booleans(Vec<bool>),

    Texts(Vec<ByteArray>),
    Json(Vec<ByteArray>),
}

impl<'a> Parquet<'a> {
    pub(super) fn new(
        declared: &[columns::Column<'_>],
        output: &'a mut (dyn Write + Send),
    ) -> io::Result<Self> {
        let (mut columns, mut fields) = (Vec::new(), Vec::new());
        for (name, kind) in declared {
            let (values, physical, logical) = match kind {
                Kind::Integer => (Values::Integers(Vec::new()), Physical::INT64, None),
                Kind::Fraction => (Values::Fractions(Vec::new()), Physical::DOUBLE, None),
                Kind::Boolean => (Values::Booleans(Vec::new()), Physical::BOOLEAN, None),
                Kind::Json => (
                    Values::Json(Vec::new()),
                    Physical::BYTE_ARRAY,
                    Some(LogicalType::Json),
                ),
                Kind::Text => (
                    Values::Texts(Vec::new()),
                    Physical::BYTE_ARRAY,
                    Some(LogicalType::String),
                ),
            };
            let field = Type::primitive_type_builder(name, physical)
                .with_repetition(Repetition::OPTIONAL)
                .with_logical_type(logical);
            fields.push(Arc::new(field.build().map_err(unwrap_io)?));
            columns.push(Column {
                values,
                present: Vec::new(),
            });
        }
        let schema = Type::group_type_builder("repeval")
            .with_fields(fields)
            .build()
            .map_err(unwrap_io)?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .build();
        Ok(Self {
            file: SerializedFileWriter::new(output, schema.into(), properties.into())
                .map_err(unwrap_io)?,
            columns,
            bytes: 0,
        })
    }

    pub(super) fn write<'v>(&mut self, row: impl Iterator<Item = &'v Value>) -> io::Result<()> {
        for (column, value) in self.columns.iter_mut().zip(row) {
            let mut text = |text: String| {
                self.bytes += text.len();
                ByteArray::from(text.into_bytes())
            };
            let pushed = match &mut column.values {
                Values::Integers(values) => value.as_i64().map(|value| values.push(value)),
                Values::Fractions(values) => value.as_f64().map(|value| values.push(value)),
                Values::Booleans(values) => value.as_bool().map(|value| values.push(value)),
                Values::Texts(values) => value
                    .as_str()
                    .map(|value| values.push(text(value.to_owned()))),
                Values::Json(values) => {
                    (!value.is_null()).then(|| values.push(text(value.to_string())))
                }
            };
            column.present.push(pushed.is_some().into());
            self.bytes += size_of::<ByteArray>();
        }
        if self.bytes >= GROUP_BYTES {
            self.flush().map_err(unwrap_io)
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> Result<(), ParquetError> {
        use std::mem::take;
        if take(&mut self.bytes) == 0 {
            return Ok(());
        }
        let mut group = self.file.next_row_group()?;
        for column in &mut self.columns {
            let (Some(mut writer), present) = (group.next_column()?, take(&mut column.present))
            else {
                break;
            };
            match (writer.untyped(), &mut column.values) {
                (ColumnWriter::Int64ColumnWriter(writer), Values::Integers(values)) => {
                    writer.write_batch(&take(values), Some(&present), None)
                }
                (ColumnWriter::DoubleColumnWriter(writer), Values::Fractions(values)) => {
                    writer.write_batch(&take(values), Some(&present), None)
                }
                (ColumnWriter::BoolColumnWriter(writer), Values::Booleans(values)) => {
                    writer.write_batch(&take(values), Some(&present), None)
                }
                (
                    ColumnWriter::ByteArrayColumnWriter(writer),
                    Values::Texts(values) | Values::Json(values),
                ) => writer.write_batch(&take(values), Some(&present), None),
                _ => unreachable!("a column's writer is made from the kind of its values"),
            }?;
            writer.close()?;
        }
        group.close().map(drop)
    }

    pub(super) fn finish(mut self) -> io::Result<()> {
        self.flush()
            .and_then(|()| self.file.close())
            .map(drop)
            .map_err(unwrap_io)
    }
}

/// Keeps the kind of the error, so that a closed pipe is known for one.
fn unwrap_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => inner
            .downcast::<io::Error>()
            .map_or_else(io::Error::other, |error| *error),
        other => io::Error::other(other),
    }
}
