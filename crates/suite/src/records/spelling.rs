//! Numbers and dates as people write them. A spelling with two readings is settled by its column, or refused.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;
use serde_json::Number;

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

/// What the cells of one column that have a single reading show of its habits.
#[derive(Clone, Copy, Default)]
pub(super) struct Habits {
    decimal_point: bool,
    decimal_comma: bool,
    /// As in 1,234.50.
    grouping_comma: bool,
    has_semicolons: bool,
    day_first: bool,
    month_first: bool,
}

impl Habits {
    pub(super) fn of<'a>(cells: impl Iterator<Item = &'a str>, has_semicolons: bool) -> Self {
        let mut habits = Self {
            has_semicolons,
            ..Self::default()
        };
        for text in cells {
            match number_readings(text) {
                [Some(_), None] => {
                    habits.decimal_point = true;
                    habits.grouping_comma |= text.contains(',');
                }
                [None, Some(_)] => habits.decimal_comma = true,
                _ => {}
            }
            let [day_first, month_first] = date_readings(text).map(|date| date.is_some());
            habits.day_first |= day_first && !month_first;
            habits.month_first |= month_first && !day_first;
        }
        habits
    }

    /// `None` for text that is no number.
    pub(super) fn number(self, text: &str) -> Option<Result<Number, String>> {
        let (point, comma) = match number_readings(text) {
            [Some(point), Some(comma)] if point != comma => (point, comma),
            [point, comma] => return point.or(comma).map(Ok),
        };
        let points_mark_decimals = match text.contains(',') {
            true => self.grouping_comma,
            false => self.decimal_point || !self.has_semicolons,
        };
        Some(match (self.decimal_comma, self.decimal_point) {
            (true, false) => Ok(comma),
            (false, _) if points_mark_decimals => Ok(point),
            _ => Err(format!(
                "`{text}` is ambiguous: it may be {point} or {comma}; leave out thousands separators, or write a fourth decimal"
            )),
        })
    }

    pub(super) fn date(self, text: &str) -> Result<Date, String> {
        match date_readings(text) {
            [Some(a), Some(b)] if a != b => {
                match (self.day_first || text.contains('.'), self.month_first) {
                    (true, false) => Ok(a),
                    (false, true) => Ok(b),
                    _ => Err(format!(
                        "`{text}` is ambiguous: it may be {a} or {b}; write it in that form"
                    )),
                }
            }
            [None, None] if text.len() == 5 && text.parse::<u32>().is_ok() => Err(format!(
                "`{text}` may be a spreadsheet's number for a day; format the column as dates, and save it again"
            )),
            [a, b] => a.or(b).ok_or_else(|| {
                format!(
                    "`{text}` is not a real date with a year of four digits; write it as 2026-12-31"
                )
            }),
        }
    }
}

pub(super) fn is_date(text: &str) -> bool {
    date_readings(text) != [None; 2]
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// With a decimal point, and with a decimal comma.
fn number_readings(text: &str) -> [Option<Number>; 2] {
    // Accounts put a negative amount in parentheses.
    if let Some(amount) = text
        .trim()
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'))
        .filter(|amount| !amount.contains('('))
    {
        return number_readings(&format!("-{}", amount.trim()));
    }
    static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [(",", r"\."), (r"\.", ",")].map(|(group, mark)| {
            pattern(&format!(
                r"^([-+−]?)[$€£]? ?([0-9]*|[1-9][0-9]{{0,2}}(?:[{group}'’ \u{{a0}}\u{{202f}}][0-9]{{3}})+)(?:{mark}([0-9]+))?([eE][-+]?[0-9]{{1,3}})?(?:\s?[$€£])?$"
            ))
        })
    });
    FORMS.each_ref().map(|form| {
        let parts = form
            .captures(text.trim())
            .filter(|parts| !parts[2].is_empty() || parts.get(3).is_some())?;
        let sign = if matches!(&parts[1], "-" | "−") {
            "-"
        } else {
            ""
        };
        let whole: String = parts[2]
            .chars()
            .filter(char::is_ascii_digit)
            .skip_while(|digit| *digit == '0')
            .collect();
        let fraction = parts
            .get(3)
            .map_or(String::new(), |digits| format!(".{}", digits.as_str()));
        format!(
            "{sign}{whole:0>1}{fraction}{}",
            parts.get(4).map_or("", |exponent| exponent.as_str())
        )
        .parse()
        .ok()
    })
}

/// With the day first, and with the month first. Where the spelling leaves no choice, both are the same.
fn date_readings(text: &str) -> [Option<Date>; 2] {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |[t ](?:00?:00(?::00(?:\.0+)?)?z?|12:00(?::00)? am)$|\bof\b",
        )
    });
    let lowered = text.trim().to_lowercase();
    let cleaned = NOISE.replace_all(&lowered, "");
    let mut parts: Vec<_> = cleaned
        .split(['-', '/', '.', ',', ' '])
        .filter(|part| !part.is_empty())
        .collect();
    if let [digits] = parts[..]
        && digits.len() == 8
        && digits.is_ascii()
    {
        parts = vec![&digits[..4], &digits[4..6], &digits[6..]];
    }
    let named = |part: &str| {
        MONTHS
            .iter()
            .position(|month| part.len() >= 3 && month.starts_with(part))
            .map(|index| index as i8 + 1)
    };
    let date = |year: &str, month: &str, day: &str| {
        let day = ["st", "nd", "rd", "th"]
            .into_iter()
            .find_map(|ending| day.strip_suffix(ending))
            .unwrap_or(day);
        let year = year.parse().ok().filter(|_| year.len() == 4)?;
        Date::new(
            year,
            named(month).or(month.parse().ok())?,
            day.parse().ok()?,
        )
        .ok()
    };
    match parts[..] {
        [year, month, day] if date(year, month, day).is_some() => [date(year, month, day); 2],
        [a, b, year] if named(a).or(named(b)).is_some() => {
            [date(year, b, a).or(date(year, a, b)); 2]
        }
        [a, b, year] => [date(year, b, a), date(year, a, b)],
        _ => [None; 2],
    }
}
