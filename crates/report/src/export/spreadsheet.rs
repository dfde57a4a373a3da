//! What the CSV exports and the review sheet share.

use std::borrow::Cow;
use std::io;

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

/// Keeps the kind of the error, so that a closed pipe is known for one.
pub(crate) fn into_io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
