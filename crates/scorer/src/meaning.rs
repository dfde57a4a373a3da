//! Reads a text as the instant, the duration or the number that its schema says it is.

use std::sync::LazyLock;

use bigdecimal::BigDecimal;
use jiff::civil::Date;
use regex::{Captures, Regex};
use repeval_core::json;

use crate::Shape;
use crate::text::pattern;

/// What a pattern for numbers is made of, once `\d` is taken out.
const NUMERIC_PATTERN_MARKS: &str = r"0123456789eE+-.,^$()[]{}?!=:*|\";

static DECIMAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?$"));

static TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?<hour>[0-9]{2}):(?<minute>[0-9]{2}):(?<second>[0-9]{2})(?:\.(?<fraction>[0-9]+))?",
        r"(?:[zZ]|(?<sign>[-+])(?<offset_hours>[0-9]{2}):(?<offset_minutes>[0-9]{2}))$",
    ))
});

static DURATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^P(?:(?<years>[0-9]+)Y)?(?:(?<months>[0-9]+)M)?",
        r"(?:(?<weeks>[0-9]+)W)?(?:(?<days>[0-9]+)D)?",
        r"(?:T(?:(?<hours>[0-9]+)H)?(?:(?<minutes>[0-9]+)M)?(?:(?<seconds>[0-9]+)S)?)?$",
    ))
});

/// What a formatted text says, however it is spelled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Meaning {
    Instant(Moment),
    TimeOfDay(Moment),
    /// A month has no fixed number of days, nor a day of hours, so the three stay apart.
    Duration {
        months: i64,
        days: i64,
        seconds: i64,
    },
    Uuid(String),
}

/// Offsets are whole minutes, so the seconds stay as written: a leap second, and any precision.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Moment {
    utc_minute: i64,
    second: i64,
    fraction: String,
}

impl Meaning {
    /// `None` unless `text` is in a format that the schema names here, and that has many spellings.
    pub(crate) fn of(text: &str, shape: &Shape<'_>) -> Option<Self> {
        shape.texts_of("format").find_map(|format| match format {
            "date-time" => instant(text).map(Self::Instant),
            "time" => time_of_day(text).map(Self::TimeOfDay),
            "duration" => duration(text),
            "uuid" => Some(Self::Uuid(text.to_ascii_lowercase())),
            _ => None,
        })
    }
}

/// Whether the schema takes a number here, and the same number as text.
pub(crate) fn spells_numbers(shape: &Shape<'_>) -> bool {
    let is_decimal = shape.texts_of("format").any(|format| format == "decimal");
    is_decimal || (allows_numbers(shape) && shape.texts_of("pattern").any(is_numeric_pattern))
}

pub(crate) fn allows_numbers(shape: &Shape<'_>) -> bool {
    shape.declares("number") || shape.declares("integer")
}

pub(crate) fn number(text: &str) -> Option<BigDecimal> {
    if !DECIMAL.is_match(text) {
        return None;
    }
    json::decimal(text)
}

fn is_numeric_pattern(pattern: &str) -> bool {
    let has_digits = pattern.contains(r"\d") || pattern.contains("0-9");
    // A fixed count of digits is a code, such as a zip code.
    let is_of_any_size = pattern.contains(['.', '+', '*']);
    let rest = pattern.replace(r"\d", "");
    has_digits && is_of_any_size && rest.chars().all(|c| NUMERIC_PATTERN_MARKS.contains(c))
}

fn instant(text: &str) -> Option<Moment> {
    let (date, time) = text.split_once(['T', 't'])?;
    let date: Date = date.parse().ok()?;
    let mut moment = time_of_day(time)?;
    moment.utc_minute += date.duration_since(Date::default()).as_secs() / 60;
    Some(moment)
}

fn time_of_day(text: &str) -> Option<Moment> {
    let parts = TIME.captures(text)?;
    let local_minute = total(&parts, &[("hour", 60), ("minute", 1)])?;
    let offset = total(&parts, &[("offset_hours", 60), ("offset_minutes", 1)])?;
    let is_west = parts.name("sign").is_some_and(|sign| sign.as_str() == "-");
    let fraction = parts.name("fraction").map_or("", |digits| digits.as_str());
    Some(Moment {
        utc_minute: local_minute + if is_west { offset } else { -offset },
        second: total(&parts, &[("second", 1)])?,
        fraction: fraction.trim_end_matches('0').to_owned(),
    })
}

fn duration(text: &str) -> Option<Meaning> {
    let parts = DURATION.captures(text)?;
    Some(Meaning::Duration {
        months: total(&parts, &[("years", 12), ("months", 1)])?,
        days: total(&parts, &[("weeks", 7), ("days", 1)])?,
        seconds: total(&parts, &[("hours", 3600), ("minutes", 60), ("seconds", 1)])?,
    })
}

/// The sum of the named parts, each times its factor. `None` if one is too large to be meant.
fn total(parts: &Captures<'_>, factors: &[(&str, i64)]) -> Option<i64> {
    let mut total = 0;
    for (name, factor) in factors {
        if let Some(digits) = parts.name(name) {
            let count: u32 = digits.as_str().parse().ok()?;
            total += i64::from(count) * factor;
        }
    }
    Some(total)
}
