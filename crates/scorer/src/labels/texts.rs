//! The ways in which a text can match a label without being equal to it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use repeval_core::{Compare, Pattern};
use serde_json::Value;

use crate::text::words;

/// Whether `pattern` matches anywhere in `actual`. A comparison that ignores case does so here too.
pub(super) fn matches(pattern: &Pattern, actual: &Value, compare: Compare) -> bool {
    let Some(text) = text_of(actual) else {
        return false;
    };
    let caseless = ignores_case(compare)
        .then(|| pattern.ignoring_case())
        .flatten();
    caseless.as_ref().unwrap_or(pattern).regex().is_match(text)
}

pub(super) fn includes(parts: &[&str], actual: &Value, compare: Compare) -> bool {
    let Some(text) = text_of(actual) else {
        return false;
    };
    let whole = as_compared(text, compare);
    parts.iter().all(|part| {
        let wanted = as_compared(part, compare);
        // Nothing is left of punctuation once it is normalized, and any text includes nothing.
        if wanted.is_empty() {
            return text.contains(part);
        }
        whole.contains(&*wanted)
    })
}

pub(super) fn as_compared(text: &str, compare: Compare) -> Cow<'_, str> {
    match compare {
        Compare::IgnoreCase => words::fold_case(text).into(),
        Compare::Normalized => words::normalize(text).into(),
        _ => text.into(),
    }
}

/// In one pass, so that no replacement is replaced again. Of the pieces that start at one place,
/// the longest is taken.
pub(super) fn replaced(
    text: &str,
    replacements: &BTreeMap<String, String>,
    compare: Compare,
) -> String {
    let folded = |text: &str| {
        if ignores_case(compare) {
            // A sigma has one form at the end of a piece, and may have the other inside the text.
            return words::fold_case(text).replace('ς', "σ");
        }
        text.to_owned()
    };
    let pieces: Vec<_> = replacements
        .iter()
        .filter(|(piece, _)| !piece.is_empty())
        .map(|(piece, replacement)| (folded(piece), replacement))
        .collect();

    let text = folded(text);
    let mut rest = text.as_str();
    let mut replaced = String::with_capacity(text.len());
    while let Some(first) = rest.chars().next() {
        let longest = pieces
            .iter()
            .filter(|(piece, _)| rest.starts_with(piece))
            .max_by_key(|(piece, _)| piece.len());
        if let Some((piece, replacement)) = longest {
            replaced += replacement;
            rest = &rest[piece.len()..];
        } else {
            replaced.push(first);
            rest = &rest[first.len_utf8()..];
        }
    }
    replaced
}

fn ignores_case(compare: Compare) -> bool {
    matches!(compare, Compare::IgnoreCase | Compare::Normalized)
}

/// Whether 1 − edit distance / the longer length is at least `least`, for two normalized texts.
pub(super) fn are_similar(wanted: &str, actual: &str, least: f64) -> bool {
    if wanted == actual {
        return true;
    }
    let wanted_length = wanted.chars().count();
    let actual_length = actual.chars().count();
    let longer = wanted_length.max(actual_length);
    let is_near_enough = |edits: usize| (longer - edits) as f64 / longer as f64 >= least;
    // The distance takes time with both lengths, so a long reply is turned away without it.
    is_near_enough(wanted_length.abs_diff(actual_length))
        && is_near_enough(strsim::levenshtein(wanted, actual))
}

/// A number or a boolean is the text that JSON has for it.
fn text_of(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Number(number) => Some(number.as_str()),
        Value::Bool(true) => Some("true"),
        Value::Bool(false) => Some("false"),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}
