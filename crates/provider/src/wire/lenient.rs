//! Parses the JSON of a response, with the slips that servers make in writing it.

use std::borrow::Cow;

use repeval_core::json;
use serde_json::Value;

/// As Python writes them.
const NON_NUMBERS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

pub(crate) fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&mend(text)))
}

pub(super) fn mend(text: &str) -> String {
    quote_non_numbers(&json::mend_surrogates(text)).into_owned()
}

/// Each becomes a string. As null, one in a tool's arguments could pass for a right answer.
fn quote_non_numbers(text: &str) -> Cow<'_, str> {
    let mut mended = String::new();
    let mut copied = 0;
    for (offset, _) in json::unquoted(text) {
        let rest = &text.as_bytes()[offset..];
        let found = NON_NUMBERS
            .into_iter()
            .find(|word| rest.starts_with(word.as_bytes()));
        if let Some(word) = found
            && offset >= copied
        {
            mended.extend([&text[copied..offset], "\"", word, "\""]);
            copied = offset + word.len();
        }
    }
    if copied == 0 {
        return text.into();
    }
    (mended + &text[copied..]).into()
}
