//! The one rule by which providers' messages are grouped.

use repeval_core::text::excerpt;

/// Keeps memory flat when every message is different. Further ones are counted, but not named.
pub(super) const MAX_DISTINCT_MESSAGES: usize = 1000;
const MAX_MESSAGE_CHARS: usize = 160;

/// The start of a message, with `#` for each word that has a digit, other than an HTTP status.
pub(crate) fn evened_out(message: &str) -> String {
    let is_in_word =
        |character: char| character.is_ascii_alphanumeric() || "-_.".contains(character);
    let mut even = String::new();
    for piece in message.split_inclusive(|character| !is_in_word(character)) {
        let word = piece.trim_end_matches(|character| !is_in_word(character) || character == '.');
        let is_status = word.len() == 3 && even.ends_with("HTTP ");
        if !is_status && word.contains(|character: char| character.is_ascii_digit()) {
            even.push('#');
            even += &piece[word.len()..];
        } else {
            even += piece;
        }
    }
    excerpt(&even, MAX_MESSAGE_CHARS).into_owned()
}
