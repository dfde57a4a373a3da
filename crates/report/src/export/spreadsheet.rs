//! What the CSV exports and the sheets for people share.

use std::borrow::Cow;
use std::io::{self, Write};

/// Excel holds 32,767 UTF-16 units in a cell, and a character may take two.
pub(crate) const MAX_CELL_CHARS: usize = 16_000;

/// Without it, Excel reads UTF-8 as its own code page.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// With their full-width forms, which some spreadsheets take for the same.
const FORMULA_SIGNS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// A spreadsheet runs a cell that starts like a formula. An apostrophe before it makes it text.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(FORMULA_SIGNS);
    if is_formula {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// For a file that Excel is to open as it is.
pub(crate) fn writer_for_people(output: &mut dyn Write) -> io::Result<csv::Writer<&mut dyn Write>> {
    output.write_all(BYTE_ORDER_MARK.as_bytes())?;
    let mut builder = csv::WriterBuilder::new();
    Ok(builder
        .terminator(csv::Terminator::CRLF)
        .from_writer(output))
}

/// Keeps the kind of the error, so that a closed pipe is known for one.
pub(crate) fn into_io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
