//! The rows of a Parquet file, with its structs, lists and maps as JSON has them.

use std::fs::File;
use std::path::Path;

use jiff::Timestamp;
use parquet::basic::ConvertedType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::reader::RowIter;
use parquet::record::{Field, Row};
use repeval_core::json;
use serde_json::Value;

use super::RowSink;
use super::harness::BadLog;
use super::row::RowText;

/// Rows that are decoded at a time. A reply may be long.
const BATCH_ROWS: usize = 128;
const RFC_3339: &str = "%FT%T%.fZ";

pub(super) fn is_parquet(path: &Path) -> bool {
    let ending = path.extension().unwrap_or_default();
    ending.eq_ignore_ascii_case("parquet") || ending.eq_ignore_ascii_case("pq")
}

pub(super) fn read(path: &Path, sink: &mut RowSink<'_>) -> Result<(), BadLog> {
    let reader = SerializedFileReader::new(File::open(path)?).map_err(unreadable)?;
    // The library would panic on such a column.
    let columns = reader.metadata().file_metadata().schema_descr().columns();
    let mut columns = columns.iter();
    if let Some(column) = columns.find(|one| one.converted_type() == ConvertedType::INTERVAL) {
        let name = column.path().string();
        return Err(format!("the column `{name}` holds intervals; save them as numbers").into());
    }

    let rows = RowIter::from_file(None, &reader).map_err(unreadable)?;
    for (row, number) in rows.with_batch_size(BATCH_ROWS).zip(1..) {
        let json = object(&row.map_err(unreadable)?).to_string();
        if sink(Ok(RowText::of_line(number, &json))).is_break() {
            break;
        }
    }
    Ok(())
}

fn unreadable(error: ParquetError) -> BadLog {
    let reason = error.to_string();
    let reason = repeval_core::text::excerpt(&reason, 200);
    format!("this is no whole Parquet file, packed with Snappy, zstd, gzip or nothing ({reason})")
        .into()
}

fn object(row: &Row) -> Value {
    let columns = row.get_column_iter();
    columns.map(|(name, field)| (name, value(field))).collect()
}

fn value(field: &Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Bool(flag) => (*flag).into(),
        Field::Str(text) => text.as_str().into(),
        Field::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).into(),
        // NaN, which pandas has for an empty cell, becomes null.
        Field::Float(number) => (*number).into(),
        Field::Double(number) => (*number).into(),
        Field::Group(row) => object(row),
        Field::ListInternal(list) => list.elements().iter().map(value).collect(),
        Field::MapInternal(map) => {
            let entries = map.entries().iter();
            let member = |(key, field): &(_, _)| (json::plain(&value(key)), value(field));
            entries.map(member).collect()
        }
        // The library would panic on writing one that is out of range, as "infinity" is.
        Field::Date(days) => time(i64::from(*days) * 86_400, Timestamp::from_second, "%F"),
        Field::TimestampMillis(count) => time(*count, Timestamp::from_millisecond, RFC_3339),
        Field::TimestampMicros(count) => time(*count, Timestamp::from_microsecond, RFC_3339),
        // Other numbers are written as JSON writes them, and a time of day becomes text.
        other => {
            let text = other.to_string();
            let number = text.trim_end_matches('.').parse();
            number.map_or(Value::String(text), Value::Number)
        }
    }
}

fn time(count: i64, read: fn(i64) -> Result<Timestamp, jiff::Error>, format: &str) -> Value {
    let written = read(count).map(|time| time.strftime(format).to_string());
    written.ok().into()
}
