//! Numbers with a decimal point or a decimal comma, thousands separators and a currency sign.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Number;

use super::{SpellingError, pattern};

const CURRENCY_SIGNS: [char; 5] = ['$', '€', '£', '¥', '₹'];

static WITH_POINT: LazyLock<Regex> = LazyLock::new(|| number_pattern(r"\.", ","));
static WITH_COMMA: LazyLock<Regex> = LazyLock::new(|| number_pattern(",", r"\."));

/// Each flag says that some cell of the column shows the habit beyond doubt.
#[derive(Clone, Copy, Default)]
pub(super) struct NumberHabits {
    decimal_point: bool,
    decimal_comma: bool,
    /// As in 1,234.50.
    grouping_comma: bool,
    /// Where semicolons part the cells, commas often mark decimals.
    pub(super) has_semicolons: bool,
}

impl NumberHabits {
    pub(super) fn learn_from(&mut self, text: &str) {
        let readings = Readings::of(text);
        match (readings.with_point, readings.with_comma) {
            (Some(_), None) => {
                self.decimal_point = true;
                self.grouping_comma |= text.contains(',');
            }
            (None, Some(_)) => self.decimal_comma = true,
            _ => {}
        }
    }

    pub(super) fn read(self, text: &str) -> Option<Result<Number, SpellingError>> {
        let readings = Readings::of(text);
        match (readings.with_point, readings.with_comma) {
            (Some(with_point), Some(with_comma)) if with_point != with_comma => {
                Some(self.choose(text, with_point, with_comma))
            }
            (with_point, with_comma) => with_point.or(with_comma).map(Ok),
        }
    }

    /// For text such as 1,234 or 1.234, which has both readings.
    fn choose(
        self,
        text: &str,
        with_point: Number,
        with_comma: Number,
    ) -> Result<Number, SpellingError> {
        if self.decimal_comma && !self.decimal_point {
            return Ok(with_comma);
        }
        let points_mark_decimals = if text.contains(',') {
            self.grouping_comma
        } else {
            self.decimal_point || !self.has_semicolons
        };
        if points_mark_decimals && !self.decimal_comma {
            return Ok(with_point);
        }
        Err(SpellingError::AmbiguousNumber {
            text: text.to_owned(),
            with_point,
            with_comma,
        })
    }
}

/// What a text is under each decimal mark.
struct Readings {
    with_point: Option<Number>,
    with_comma: Option<Number>,
}

impl Readings {
    fn of(text: &str) -> Self {
        let text = text.trim();
        // Accounts put a negative amount in parentheses.
        if let Some(amount) = in_parentheses(text) {
            return Self::of(&format!("-{}", amount.trim()));
        }
        Self {
            with_point: read_by(&WITH_POINT, text),
            with_comma: read_by(&WITH_COMMA, text),
        }
    }
}

fn in_parentheses(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(CURRENCY_SIGNS).trim_start();
    let inside = text.strip_prefix('(')?.strip_suffix(')')?;
    Some(inside).filter(|inside| !inside.contains('('))
}

/// Both marks are as a regular expression writes them.
fn number_pattern(decimal_mark: &str, group_mark: &str) -> Regex {
    let currency = format!("[{}]", String::from_iter(CURRENCY_SIGNS));
    let separator = format!(r"[{group_mark}'’ \u{{a0}}\u{{202f}}]");
    let grouped = format!("[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}})+");
    let parts = [
        // The sign stands before the currency or after it.
        &format!("^(?<start>[-+−]?{currency}? ?|{currency} ?[-+−] ?)"),
        &format!("(?<whole>[0-9]*|{grouped})"),
        &format!("(?:{decimal_mark}(?<fraction>[0-9]+))?"),
        "(?<exponent>[eE][-+]?[0-9]{1,3})?",
        &format!(r"(?:\s?{currency})?$"),
    ];
    pattern(&parts.concat())
}

/// Takes `text` apart by `pattern`, and puts it together as JSON writes a number.
fn read_by(pattern: &Regex, text: &str) -> Option<Number> {
    let parts = pattern.captures(text)?;
    let fraction = parts.name("fraction");
    if parts["whole"].is_empty() && fraction.is_none() {
        return None;
    }
    let sign = if parts["start"].contains(['-', '−']) {
        "-"
    } else {
        ""
    };
    let whole: String = parts["whole"]
        .chars()
        .filter(char::is_ascii_digit)
        .skip_while(|digit| *digit == '0')
        .collect();
    let whole = if whole.is_empty() { "0" } else { &whole };
    let exponent = parts.name("exponent").map_or("", |found| found.as_str());
    let json = match fraction {
        Some(digits) => format!("{sign}{whole}.{}{exponent}", digits.as_str()),
        None => format!("{sign}{whole}{exponent}"),
    };
    json.parse().ok()
}
