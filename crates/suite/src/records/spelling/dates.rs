//! Dates with the year, the day or the month first, in digits or with the month's English name.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

use super::{SpellingError, pattern};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// As in `Jan`.
const SHORTEST_MONTH_NAME: usize = 3;
const YEAR_DIGITS: usize = 4;
/// A spreadsheet counts days from 1900, so those of our time have five digits.
const DAY_NUMBER_DIGITS: usize = 5;

/// What may stand around a date in lower case, and says nothing.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    let weekday = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ";
    let midnight = r"[t ](?:00?:00(?::00(?:\.0+)?)?z?|12:00(?::00)? am)$";
    pattern(&format!(r"{weekday}|{midnight}|\bof\b"))
});

pub(crate) fn is_date(text: &str) -> bool {
    let readings = Readings::of(text);
    readings.day_first.is_some() || readings.month_first.is_some()
}

/// Each flag says that some cell of the column can be read only in that order.
#[derive(Clone, Copy, Default)]
pub(super) struct DateHabits {
    day_first: bool,
    month_first: bool,
}

impl DateHabits {
    pub(super) fn learn_from(&mut self, text: &str) {
        let readings = Readings::of(text);
        match (readings.day_first, readings.month_first) {
            (Some(_), None) => self.day_first = true,
            (None, Some(_)) => self.month_first = true,
            _ => {}
        }
    }

    pub(super) fn read(self, text: &str) -> Result<Date, SpellingError> {
        let readings = Readings::of(text);
        match (readings.day_first, readings.month_first) {
            (Some(day_first), Some(month_first)) if day_first != month_first => {
                self.choose(text, day_first, month_first)
            }
            (Some(date), _) | (_, Some(date)) => Ok(date),
            (None, None) if is_day_number(text) => Err(SpellingError::DayNumber(text.to_owned())),
            (None, None) => Err(SpellingError::NotADate(text.to_owned())),
        }
    }

    /// For text such as 3/4/2026, which has both readings.
    fn choose(self, text: &str, day_first: Date, month_first: Date) -> Result<Date, SpellingError> {
        // Those who write dots put the day first.
        let suggests_day_first = self.day_first || text.contains('.');
        if suggests_day_first && !self.month_first {
            return Ok(day_first);
        }
        if self.month_first && !suggests_day_first {
            return Ok(month_first);
        }
        Err(SpellingError::AmbiguousDate {
            text: text.to_owned(),
            day_first,
            month_first,
        })
    }
}

fn is_day_number(text: &str) -> bool {
    text.len() == DAY_NUMBER_DIGITS && text.parse::<u32>().is_ok()
}

/// What a text is in each order. Where the spelling leaves no choice, both are the same.
struct Readings {
    day_first: Option<Date>,
    month_first: Option<Date>,
}

impl Readings {
    fn of(text: &str) -> Self {
        let lowered = text.trim().to_lowercase();
        let cleaned = NOISE.replace_all(&lowered, "");
        let Some([first, second, third]) = three_parts(&cleaned) else {
            return Self::only(None);
        };
        if let Some(year_first) = date(first, second, third) {
            return Self::only(Some(year_first));
        }
        let day_first = date(third, second, first);
        let month_first = date(third, first, second);
        if month_named(first).is_some() || month_named(second).is_some() {
            return Self::only(day_first.or(month_first));
        }
        Self {
            day_first,
            month_first,
        }
    }

    fn only(date: Option<Date>) -> Self {
        Self {
            day_first: date,
            month_first: date,
        }
    }
}

/// The year, month and day, in the order written.
fn three_parts(text: &str) -> Option<[&str; 3]> {
    let parts: Vec<_> = text
        .split(['-', '/', '.', ',', ' '])
        .filter(|part| !part.is_empty())
        .collect();
    match parts[..] {
        [first, second, third] => Some([first, second, third]),
        [digits] if digits.len() == "20261231".len() && digits.is_ascii() => {
            Some([&digits[..4], &digits[4..6], &digits[6..]])
        }
        _ => None,
    }
}

fn date(year: &str, month: &str, day: &str) -> Option<Date> {
    if year.len() != YEAR_DIGITS {
        return None;
    }
    let year = year.parse().ok()?;
    let month = month_named(month).or(month.parse().ok())?;
    let day = without_ordinal_ending(day).parse().ok()?;
    Date::new(year, month, day).ok()
}

/// From 1.
fn month_named(name: &str) -> Option<i8> {
    if name.len() < SHORTEST_MONTH_NAME {
        return None;
    }
    let index = MONTHS.iter().position(|month| month.starts_with(name))?;
    Some(index as i8 + 1)
}

fn without_ordinal_ending(day: &str) -> &str {
    ["st", "nd", "rd", "th"]
        .into_iter()
        .find_map(|ending| day.strip_suffix(ending))
        .unwrap_or(day)
}
