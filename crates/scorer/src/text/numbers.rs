//! Finds the numbers in a text, whether it writes them with a decimal point or a decimal comma.

use std::sync::LazyLock;

use bigdecimal::BigDecimal;
use regex::Regex;
use repeval_core::json;

use super::pattern;

/// What parts thousands and nothing else: an apostrophe, and two kinds of no-break space.
const GROUPING_MARKS: [char; 3] = ['\'', '\u{a0}', '\u{202f}'];
const CURRENCY_SIGNS: [char; 3] = ['$', '€', '£'];
const MINUS_SIGNS: [char; 2] = ['-', '−'];

/// Digits with any separators between them, and perhaps an exponent.
static NUMERAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"[0-9]+(?:[.,'\u{a0}\u{202f}][0-9]+)*(?:[eE][-+]?[0-9]{1,3}\b)?"));

/// As in `1,234.5`.
static WITH_DECIMAL_POINT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:[0-9]+|[0-9]{1,3}(?:[,'\u{a0}\u{202f}][0-9]{3})+)",
        r"(?:\.[0-9]+)?",
        r"(?:[eE][-+]?[0-9]+)?$",
    ))
});

/// As in `1.234,5`.
static WITH_DECIMAL_COMMA: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^(?:[0-9]+|[0-9]{1,3}(?:[.'\u{a0}\u{202f}][0-9]{3})+)",
        r"(?:,[0-9]+)?$",
    ))
});

/// Every value that a number in `text` can be read as. `1,234` is both 1234 and 1.234.
pub(crate) fn find_all(text: &str) -> Vec<BigDecimal> {
    let mut found = Vec::new();
    for numeral in NUMERAL.find_iter(text) {
        let before = &text[..numeral.start()];
        let is_negative = ends_in_minus_sign(before);
        for reading in readings(numeral.as_str(), before) {
            if let Some(value) = json::decimal(&reading) {
                found.push(if is_negative { -value } else { value });
            }
        }
    }
    found
}

/// What `numeral` may mean, in JSON's spelling and without a sign.
fn readings(numeral: &str, before: &str) -> Vec<String> {
    let digits = numeral.replace(GROUPING_MARKS, "");
    if ends_in_bare_point(before) {
        return vec![format!("0.{digits}")];
    }
    let mut readings = Vec::new();
    if WITH_DECIMAL_POINT.is_match(numeral) {
        readings.push(digits.replace(',', ""));
    }
    if WITH_DECIMAL_COMMA.is_match(numeral) {
        readings.push(digits.replace('.', "").replace(',', "."));
    }
    if readings.is_empty() {
        // It is several numbers, as in `1,2,3` or `31.12.2025`.
        readings.extend(digits.split([',', '.']).map(str::to_owned));
    }
    readings
}

/// Whether a point comes last that starts a number, as in `.5`, and does not end a sentence.
fn ends_in_bare_point(before: &str) -> bool {
    let Some(lead) = before.strip_suffix('.') else {
        return false;
    };
    lead.is_empty() || lead.ends_with([' ', '(', '=']) || lead.ends_with(CURRENCY_SIGNS)
}

/// A dash after a word or a digit is a hyphen, as in `PO-544`.
fn ends_in_minus_sign(before: &str) -> bool {
    let before_currency = before.trim_end_matches(CURRENCY_SIGNS);
    let before_dash = before_currency.strip_suffix(MINUS_SIGNS);
    before_dash.is_some_and(|lead| !lead.ends_with(char::is_alphanumeric))
}
