//! Text as people would match it: without regard to case, Unicode form, spacing or punctuation.

use std::sync::LazyLock;

use bigdecimal::BigDecimal;
use regex::Regex;
use repeval_core::json;
use unicode_normalization::UnicodeNormalization;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a constant")
}

/// Upper case first, so that `ß` meets `SS`.
pub(crate) fn fold_case(text: &str) -> String {
    text.to_uppercase().to_lowercase()
}

pub(crate) fn normalize(text: &str) -> String {
    static GAPS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\s\p{P}]+"));
    GAPS.replace_all(&fold_case(&text.nfkc().collect::<String>()), " ")
        .trim()
        .to_owned()
}

/// Whether `needle` stands in `haystack` as whole words. Both are normalized.
pub(crate) fn contains_words(haystack: &str, needle: &str) -> bool {
    let joins = |a: Option<char>, b: Option<char>| {
        a.is_some_and(is_word_part) && b.is_some_and(is_word_part)
    };
    let mut from = 0;
    while let Some(offset) = haystack[from..].find(needle) {
        let (before, rest) = haystack.split_at(from + offset);
        if !joins(before.chars().next_back(), needle.chars().next())
            && !joins(
                needle.chars().next_back(),
                rest[needle.len()..].chars().next(),
            )
        {
            return true;
        }
        from = before.len() + rest.chars().next().map_or(1, char::len_utf8);
    }
    false
}

/// Thai, Lao, kana and Han are written without spaces, so any of their letters may start a word.
fn is_word_part(c: char) -> bool {
    let unspaced =
        matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    (c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c)) && !unspaced
}

/// Every value that a number in `text` can be read as. `1,234` is both 1234 and 1.234.
pub(crate) fn numbers(text: &str) -> Vec<BigDecimal> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"[0-9]+(?:[.,'\u{a0}\u{202f}][0-9]+)*(?:[eE][-+]?[0-9]{1,3}\b)?")
    });
    static POINT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:[0-9]+|[0-9]{1,3}(?:[,'\u{a0}\u{202f}][0-9]{3})+)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?$",
        )
    });
    static COMMA: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^(?:[0-9]+|[0-9]{1,3}(?:[.'\u{a0}\u{202f}][0-9]{3})+)(?:,[0-9]+)?$")
    });
    let grouping = ['\'', '\u{a0}', '\u{202f}'];
    let mut found = Vec::new();
    for run in RUN.find_iter(text) {
        let digits = run.as_str().replace(grouping, "");
        let mut readings = Vec::new();
        if POINT.is_match(run.as_str()) {
            readings.push(digits.replace(',', ""));
        }
        if COMMA.is_match(run.as_str()) {
            readings.push(digits.replace('.', "").replace(',', "."));
        }
        let lead = text[..run.start()].strip_suffix('.');
        if lead
            .is_some_and(|lead| lead.is_empty() || lead.ends_with([' ', '(', '$', '€', '£', '=']))
        {
            readings = vec![format!("0.{digits}")];
        }
        if readings.is_empty() {
            readings.extend(digits.split([',', '.']).map(str::to_owned));
        }
        // A dash after a word or a digit is a hyphen, as in `PO-544`.
        let before = text[..run.start()]
            .trim_end_matches(['$', '€', '£'])
            .strip_suffix(['-', '−']);
        let negative = before.is_some_and(|before| !before.ends_with(char::is_alphanumeric));
        let values = readings.iter().filter_map(|reading| json::decimal(reading));
        found.extend(values.map(|value| if negative { -value } else { value }));
    }
    found
}
