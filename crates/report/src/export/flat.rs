//! Writes a small table that is already in memory.

use super::ExportFormat;
use super::columns::Column;
use super::sink::Sink;
use crate::Error;
use crate::answer::Flat;

/// Only for the formats that are text, in which a value's own type says how it is written.
pub(crate) fn render(table: &Flat, format: ExportFormat) -> Result<String, Error> {
    let columns = table.columns.iter().map(Column::of_text).collect();
    let mut bytes = Vec::new();
    let mut sink = Sink::new(format, columns, &mut bytes)?;
    for row in &table.rows {
        sink.write(row)?;
    }
    sink.finish()?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
