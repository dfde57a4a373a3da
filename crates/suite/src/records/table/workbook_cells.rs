//! What a workbook stores in a cell → the text that a spreadsheet would show for it.

use std::ops::Range;

use calamine::{DataRef, ExcelDateTime};

use super::grid::{Cell, Held};

/// The day numbers up to the end of the year 9999.
const DATES: Range<f64> = 0.0..2_958_466.0;
const SECONDS_PER_DAY: f64 = 86_400.0;
/// The widest that a format of zeros may pad a number.
const MAX_PADDED_DIGITS: usize = 30;

/// `format` is the code of the cell's number format, as in `0.00%`.
pub(super) fn cell_of(value: &DataRef<'_>, format: &str) -> Cell {
    match value {
        DataRef::Empty | DataRef::Error(_) => Cell::default(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text_cell(text)
        }
        DataRef::SharedString(text) => text_cell(text),
        DataRef::Bool(flag) => Cell::of_text(flag.to_string()),
        DataRef::Int(whole) => number_cell(*whole as f64, format),
        DataRef::Float(number) => number_cell(*number, format),
        DataRef::DateTime(time) => time_cell(time, format),
    }
}

fn text_cell(text: &str) -> Cell {
    Cell::of_text(text.replace("\r\n", "\n"))
}

fn number_cell(value: f64, format: &str) -> Cell {
    let digits = rounded(value);
    let held = digits.parse().map_or(Held::AsTyped, Held::Number);
    // A format such as `00000` keeps the leading zeros of an id or a postal code.
    let is_padded = format.bytes().all(|byte| byte == b'0') && value >= 0.0;
    let text = if format.ends_with('%') {
        rounded(value * 100.0) + "%"
    } else if is_padded {
        let width = format.len().min(MAX_PADDED_DIGITS);
        format!("{digits:0>width$}")
    } else {
        digits
    };
    Cell { text, held }
}

/// A spreadsheet shows 15 digits, so that 0.1 + 0.2 is 0.3 there.
fn rounded(number: f64) -> String {
    let shown = format!("{number:.14e}").parse().unwrap_or(number);
    shown.to_string()
}

fn time_cell(time: &ExcelDateTime, format: &str) -> Cell {
    let days = time.as_f64();
    if !DATES.contains(&days) {
        return number_cell(days, format);
    }
    if time.is_duration() || days < 1.0 {
        return Cell::of_text(clock_time(days));
    }
    let (year, month, day, hour, minute, second, _millisecond) = time.to_ymd_hms_milli();
    let text = format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}");
    text_cell(text.trim_end_matches("T00:00:00"))
}

/// As `hours:minutes:seconds`, where the hours may go beyond a day.
fn clock_time(days: f64) -> String {
    let total_seconds = (days * SECONDS_PER_DAY).round() as u64;
    let hours = total_seconds / 3600;
    let minutes = total_seconds / 60 % 60;
    let seconds = total_seconds % 60;
    format!("{hours:02}:{minutes:02}:{seconds:02}")
}
