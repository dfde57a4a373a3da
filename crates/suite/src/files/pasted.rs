//! Characters that look like syntax but are not, as pasted from a web page or a word processor.

use std::ops::Range;

/// What to add to a syntax error at the bytes `span` of `text`. Empty without such a character.
pub(crate) fn hint(text: &str, span: Range<usize>) -> String {
    let start = text.floor_char_boundary(span.start);
    let end = text.ceil_char_boundary(span.end);
    for character in text[start..end].chars() {
        if let Some(remedy) = remedy(character) {
            let code = u32::from(character);
            return format!("; the character U+{code:04X} here {remedy}");
        }
    }
    String::new()
}

fn remedy(character: char) -> Option<&'static str> {
    match character {
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => {
            Some("only looks like a space; type a plain one")
        }
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => Some("is invisible; delete it"),
        '“' | '”' | '„' | '‘' | '’' => Some("is a curly quote; type a straight one"),
        _ => None,
    }
}
