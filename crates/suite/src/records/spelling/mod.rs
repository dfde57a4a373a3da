//! Values as people write them. A spelling with two readings is settled by its column, or refused.

mod dates;
mod numbers;
mod words;

use jiff::civil::Date;
use regex::Regex;
use serde_json::Number;

use self::dates::DateHabits;
pub(super) use self::dates::is_date;
use self::numbers::NumberHabits;
pub(super) use self::words::{Allowed, flag, listed, lists_values};

#[derive(Debug, PartialEq, thiserror::Error)]
pub(super) enum SpellingError {
    #[error(
        "`{text}` is ambiguous: it may be {with_point} or {with_comma}; leave out thousands \
         separators, or write a fourth decimal"
    )]
    AmbiguousNumber {
        text: String,
        with_point: Number,
        with_comma: Number,
    },
    #[error("`{text}` is ambiguous: it may be {day_first} or {month_first}; write it in that form")]
    AmbiguousDate {
        text: String,
        day_first: Date,
        month_first: Date,
    },
    #[error(
        "`{0}` may be a spreadsheet's number for a day; format the column as dates, and save it \
         again"
    )]
    DayNumber(String),
    #[error("`{0}` is not a real date with a year of four digits; write it as 2026-12-31")]
    NotADate(String),
}

/// What the cells of one column that have a single reading show of its habits.
#[derive(Clone, Copy, Default)]
pub(super) struct Habits {
    numbers: NumberHabits,
    dates: DateHabits,
}

impl Habits {
    /// `has_semicolons` says whether semicolons part the table's cells.
    pub(super) fn of<'a>(cells: impl Iterator<Item = &'a str>, has_semicolons: bool) -> Self {
        let mut habits = Self::default();
        habits.numbers.has_semicolons = has_semicolons;
        for text in cells {
            habits.numbers.learn_from(text);
            habits.dates.learn_from(text);
        }
        habits
    }

    /// `None` for text that is no number.
    pub(super) fn number(self, text: &str) -> Option<Result<Number, SpellingError>> {
        self.numbers.read(text)
    }

    pub(super) fn date(self, text: &str) -> Result<Date, SpellingError> {
        self.dates.read(text)
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}
