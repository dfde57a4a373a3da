//! Tells from the text around a numeral whether it is negative.

use super::words::is_word_part;

/// The hyphen, the minus sign, and the dashes that typesetters put for it.
const DASHES: [char; 6] = ['-', '−', '–', '‐', '‑', '‒'];
pub(super) const CURRENCY_SIGNS: [char; 9] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺', '₪'];
const CURRENCY_CODES: [&str; 13] = [
    "usd", "eur", "gbp", "chf", "jpy", "cny", "inr", "cad", "aud", "brl", "mxn", "us$", "r$",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Plus,
    Minus,
    /// As accounts write a minus, in `($12)` or `12.50-`. In prose, that may be mere punctuation.
    Doubtful,
}

impl Sign {
    pub(super) fn of(before: &str, numeral: &str, after: &str) -> Self {
        let lead = before_currency(before);
        if ends_in_minus(before) || ends_in_minus(lead) {
            return Self::Minus;
        }
        let rest = after_unit(after);
        let is_amount =
            lead.len() < before.len() || rest.len() < after.len() || numeral.contains(['.', ',']);
        let opens_with_dash = lead.trim_ascii_end().strip_suffix(DASHES) == Some("");
        let ends_with_dash = after.strip_prefix(DASHES).is_some_and(|end| {
            end.is_empty() || (is_amount && end.starts_with(char::is_whitespace))
        });
        if opens_with_dash || ends_with_dash || is_bracketed(lead, rest, is_amount) {
            return Self::Doubtful;
        }
        Self::Plus
    }
}

/// A dash after a word or a number is a hyphen, as in `PO-544` and `5%-10%`.
fn ends_in_minus(text: &str) -> bool {
    let Some(lead) = text.strip_suffix(DASHES) else {
        return false;
    };
    let joins_amounts = lead
        .strip_suffix(CURRENCY_SIGNS)
        .is_some_and(|amount| amount.ends_with(|c: char| c.is_ascii_digit()));
    !joins_amounts && !lead.ends_with(is_word_part) && !lead.ends_with(['%', '°', ')', '-'])
}

/// Neither the year in `Smith (2020)` nor the area code in `(555) 0100` is negative.
fn is_bracketed(lead: &str, rest: &str, is_amount: bool) -> bool {
    let opening = lead.trim_ascii_end().strip_suffix('(');
    let closing = rest.trim_ascii_start().strip_prefix(')');
    let (Some(outside_before), Some(outside_after)) = (opening, closing) else {
        return false;
    };
    let opens_the_text = before_currency(outside_before).trim_end().is_empty();
    let next = outside_after.trim_start_matches([' ', '-', '.']);
    is_amount || (opens_the_text && !next.starts_with(|c: char| c.is_ascii_digit()))
}

/// `text` without the currency that it ends in, if any.
fn before_currency(text: &str) -> &str {
    let trimmed = text.trim_ascii_end();
    let before_code = CURRENCY_CODES.iter().find_map(|code| {
        let (lead, end) = trimmed.split_at_checked(trimmed.len().checked_sub(code.len())?)?;
        end.eq_ignore_ascii_case(code).then_some(lead)
    });
    before_code
        .or_else(|| trimmed.strip_suffix(CURRENCY_SIGNS))
        .unwrap_or(text)
}

/// `text` without the currency or the percent sign that it starts with, if any.
fn after_unit(text: &str) -> &str {
    let trimmed = text.trim_ascii_start();
    let after_code = CURRENCY_CODES.iter().find_map(|code| {
        let (start, rest) = trimmed.split_at_checked(code.len())?;
        start.eq_ignore_ascii_case(code).then_some(rest)
    });
    after_code
        .or_else(|| trimmed.strip_prefix(CURRENCY_SIGNS))
        .or_else(|| trimmed.strip_prefix('%'))
        .unwrap_or(text)
}
