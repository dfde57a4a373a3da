//! Matches text without regard to case, Unicode form, spacing or punctuation.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::pattern;

/// White space and punctuation.
static GAPS: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\s\p{P}]+"));

/// Upper case first, so that `ß` meets `SS`.
pub(crate) fn fold_case(text: &str) -> String {
    text.to_uppercase().to_lowercase()
}

/// The words of `text` in one case and one Unicode form, with single spaces between them.
pub(crate) fn normalize(text: &str) -> String {
    let composed: String = text.nfkc().collect();
    let folded = fold_case(&composed);
    GAPS.replace_all(&folded, " ").trim().to_owned()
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
    left.ends_with(is_word_part) && right.starts_with(is_word_part)
}

fn is_word_part(c: char) -> bool {
    (c.is_alphanumeric() || is_combining_mark(c)) && !is_written_without_spaces(c)
}

/// In these scripts, any letter may start a word.
fn is_written_without_spaces(c: char) -> bool {
    let thai_and_lao = '\u{0e00}'..='\u{0eff}';
    let kana = '\u{3040}'..='\u{30ff}';
    let han = '\u{3400}'..='\u{9fff}';
    thai_and_lao.contains(&c) || kana.contains(&c) || han.contains(&c)
}
