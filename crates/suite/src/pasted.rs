//! Characters that come with text from a web page or a word processor, and look like syntax but are not.

use std::ops::Range;

/// What to add to a syntax error at the bytes `span` of `text`. Empty if no such character is there.
pub(crate) fn hint(text: &str, span: Range<usize>) -> String {
    let remedy = |c: char| match c {
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => {
            Some("only looks like a space; type a plain one")
        }
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => Some("is invisible; delete it"),
        '“' | '”' | '„' | '‘' | '’' => Some("is a curly quote; type a straight one"),
        _ => None,
    };
    let described = |c: char| {
        Some(format!(
            "; the character U+{:04X} here {}",
            u32::from(c),
            remedy(c)?
        ))
    };
    let whole_characters = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
    text[whole_characters]
        .chars()
        .find_map(described)
        .unwrap_or_default()
}
