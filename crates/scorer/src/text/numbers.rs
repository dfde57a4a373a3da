//! Finds the numbers in a text, whether it writes them with a decimal point or a decimal comma.

use std::ops::Range;
use std::sync::LazyLock;

use bigdecimal::BigDecimal;
use regex::Regex;
use repeval_core::json;
use unicode_normalization::UnicodeNormalization;

use super::pattern;
use super::signs::{CURRENCY_SIGNS, Sign};

/// What parts thousands and nothing else: an apostrophe, and two kinds of no-break space.
const GROUPING_MARKS: [char; 3] = ['\'', '\u{a0}', '\u{202f}'];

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

/// A number as a text writes it.
pub(super) struct Numeral<'a> {
    /// Where it stands, without its sign.
    pub(super) span: Range<usize>,
    pub(super) sign: Sign,
    digits: &'a str,
    has_bare_point: bool,
}

impl Numeral<'_> {
    /// With a point for its decimal mark, and spaces for the others. `1,234` is taken for 1234.
    pub(super) fn plainly(&self) -> String {
        let digits = self.digits.replace(GROUPING_MARKS, " ");
        let has_decimal_comma = WITH_DECIMAL_COMMA.is_match(self.digits);
        if self.has_bare_point {
            format!("0.{digits}")
        } else if WITH_DECIMAL_POINT.is_match(self.digits) && !digits.starts_with("0,") {
            digits.replace(',', " ")
        } else if has_decimal_comma {
            digits.replace('.', " ").replace(',', ".")
        } else if digits.contains(',') && digits.matches('.').count() == 1 {
            // It is grouped in another way, as in `1,23,456.78`.
            digits.replace(',', " ")
        } else {
            digits.replace([',', '.'], " ")
        }
    }

    /// Every value that it can be read as, without its sign. `1,234` is both 1234 and 1.234.
    fn magnitudes(&self) -> Vec<BigDecimal> {
        let readings = readings(self.digits, self.has_bare_point);
        let texts = readings.iter();
        texts.filter_map(|text| json::decimal(text)).collect()
    }
}

pub(super) fn numerals(text: &str) -> impl Iterator<Item = Numeral<'_>> {
    NUMERAL.find_iter(text).map(|digits| {
        let has_bare_point = ends_in_bare_point(&text[..digits.start()]);
        let span = digits.start() - usize::from(has_bare_point)..digits.end();
        Numeral {
            sign: Sign::of(&text[..span.start], &text[span.clone()], &text[span.end..]),
            span,
            digits: digits.as_str(),
            has_bare_point,
        }
    })
}

/// Every value that a number in `text` can be read as.
pub(crate) fn find_all(text: &str) -> Vec<BigDecimal> {
    let text = &with_plain_digits(text);
    let mut found = Vec::new();
    for numeral in numerals(text) {
        for magnitude in numeral.magnitudes() {
            if numeral.sign != Sign::Plus {
                found.push(-&magnitude);
            }
            if numeral.sign != Sign::Minus {
                found.push(magnitude);
            }
        }
    }
    found
}

/// For each number that starts or ends `text`, the values that it can be read as, without a sign.
pub(crate) fn at_ends(text: &str) -> Vec<Vec<BigDecimal>> {
    numerals(text)
        .filter(|numeral| numeral.span.start == 0 || numeral.span.end == text.len())
        .map(|numeral| numeral.magnitudes())
        .collect()
}

/// East Asian text has wide digits and marks. The no-break spaces that group digits must stay.
fn with_plain_digits(text: &str) -> String {
    let narrow = |c: char| match c {
        '！'..='～' => c.nfkc().next().unwrap_or(c),
        _ => c,
    };
    text.chars().map(narrow).collect()
}

/// What `numeral` may mean, in JSON's spelling and without a sign.
fn readings(numeral: &str, has_bare_point: bool) -> Vec<String> {
    let digits = numeral.replace(GROUPING_MARKS, "");
    if has_bare_point {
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
    lead.is_empty()
        || lead.ends_with([' ', '(', '=', '-', '−', '+'])
        || lead.ends_with(CURRENCY_SIGNS)
}
