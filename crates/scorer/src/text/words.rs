//! Matches text without regard to case, Unicode form, spacing or punctuation.
//!
//! What changes a number's value is no punctuation: a sign, a decimal mark, `%` and a fraction bar.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::signs::Sign;
use super::{numbers, pattern};

/// White space and punctuation.
static GAPS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\s\p{P}−&&[^%‰]]+"));

/// A digit, and a power or a fraction that Unicode's plain form would run into it.
static RAISED: LazyLock<Regex> = LazyLock::new(|| pattern(r"([0-9])([⁰¹²³⁴-⁹⁻¼-¾⅐-⅞])"));

/// Numbers with slashes between them.
static SLASHED: LazyLock<Regex> = LazyLock::new(|| pattern(r"[0-9]+(?:/[0-9]+)+"));
/// Of those, what is no date or reference.
static FRACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[1-9][0-9]?/[1-9][0-9]{0,2}$"));

/// Upper case first, so that `ß` meets `SS`.
pub(crate) fn fold_case(text: &str) -> String {
    text.to_uppercase().to_lowercase()
}

/// The words of `text` in one case and one Unicode form, with single spaces between them.
pub(crate) fn normalize(text: &str) -> String {
    normalize_with(text, |sign| sign != Sign::Plus)
}

/// Like [`normalize`], but the brackets in `a fee ($12)` are taken for punctuation.
pub(crate) fn normalize_as_prose(text: &str) -> String {
    normalize_with(text, |sign| sign == Sign::Minus)
}

fn normalize_with(text: &str, is_negative: fn(Sign) -> bool) -> String {
    if is_plain(text) {
        return text.to_ascii_lowercase();
    }
    let folded = fold(text.trim());
    let mut normalized = String::with_capacity(folded.len());
    let mut read_to = 0;
    for numeral in numbers::numerals(&folded) {
        normalized += &close_gaps(&folded[read_to..numeral.span.start]);
        // The sign goes right before the digits, so `-$12` and `$-12` are the same.
        if is_negative(numeral.sign) {
            normalized.truncate(normalized.trim_end().len());
            normalized += " -";
        }
        normalized += &numeral.plainly();
        read_to = numeral.span.end;
    }
    normalized += &close_gaps(&folded[read_to..]);
    normalized.trim().to_owned()
}

/// Words of ASCII letters with single spaces between them, as most labels are.
fn is_plain(text: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|c| c.is_ascii_alphabetic());
    text.split(' ').all(is_word)
}

/// A percent sign is a word of its own.
fn close_gaps(text: &str) -> String {
    let spaced = text.replace('%', " % ");
    GAPS.replace_all(&spaced, " ").into_owned()
}

fn fold(text: &str) -> String {
    let composed: String = RAISED.replace_all(text, "$1 $2").nfkc().collect();
    let folded = fold_case(&composed);
    let with_fraction_bar = |slashed: &Captures<'_>| {
        if FRACTION.is_match(&slashed[0]) {
            return slashed[0].replace('/', "⁄");
        }
        slashed[0].to_owned()
    };
    SLASHED.replace_all(&folded, with_fraction_bar).into_owned()
}

/// Whether `needle` stands in `haystack` as whole words. Both are normalized.
pub(crate) fn contains_words(haystack: &str, needle: &str) -> bool {
    let mut from = 0;
    while let Some(offset) = haystack[from..].find(needle) {
        let start = from + offset;
        let before = &haystack[..start];
        let after = &haystack[start + needle.len()..];
        if !run_together(before, needle) && !run_together(needle, after) {
            return true;
        }
        // The next match may overlap this one, so only one character is skipped.
        from = start + needle.chars().next().map_or(1, char::len_utf8);
    }
    false
}

/// Whether the end of `left` and the start of `right` belong to one word.
fn run_together(left: &str, right: &str) -> bool {
    // Once normalized, a text has these only inside numbers.
    let is_part = |c| is_word_part(c) || c == '-' || c == '.';
    left.ends_with(is_part) && right.starts_with(is_part)
}

pub(super) fn is_word_part(c: char) -> bool {
    (c.is_alphanumeric() || is_combining_mark(c)) && !is_written_without_spaces(c)
}

/// In these scripts, any letter may start a word.
fn is_written_without_spaces(c: char) -> bool {
    let thai_and_lao = '\u{0e00}'..='\u{0eff}';
    let kana = '\u{3040}'..='\u{30ff}';
    let han = '\u{3400}'..='\u{9fff}';
    thai_and_lao.contains(&c) || kana.contains(&c) || han.contains(&c)
}
