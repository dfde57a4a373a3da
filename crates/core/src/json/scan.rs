//! Walks JSON as text, where it cannot be parsed yet.

use std::borrow::Cow;

/// The length of `\uXXXX`.
const ESCAPE_BYTES: usize = 6;

/// Puts U+FFFD for each escaped half of a surrogate pair that stands alone, as it does where a
/// reply was cut.
pub fn mend_surrogates(text: &str) -> Cow<'_, str> {
    let mut mended = Cow::Borrowed(text);
    let mut at = 0;
    while let Some(offset) = text
        .as_bytes()
        .iter()
        .skip(at)
        .position(|byte| *byte == b'\\')
    {
        at += offset;
        let next = at + ESCAPE_BYTES;
        match (escaped_unit(text, at), escaped_unit(text, next)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at = next,
            (Some(0xd800..0xe000), _) => mended.to_mut().replace_range(at..next, r"\ufffd"),
            _ => {}
        }
        // The backslash, and the character that it escapes.
        at += 2;
    }
    mended
}

fn escaped_unit(text: &str, at: usize) -> Option<u16> {
    let escape = text.get(at..at + ESCAPE_BYTES)?;
    let digits = escape.strip_prefix(r"\u")?;
    u16::from_str_radix(digits, 16).ok()
}

/// The bytes outside JSON strings, with their offsets.
pub fn unquoted(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let mut bytes = text.bytes().enumerate();
    std::iter::from_fn(move || {
        loop {
            let (offset, byte) = bytes.next()?;
            if byte != b'"' {
                return Some((offset, byte));
            }
            skip_string(&mut bytes)?;
        }
    })
}

/// Reads on to the quote that closes a string. `None` if the text ends first.
fn skip_string(bytes: &mut impl Iterator<Item = (usize, u8)>) -> Option<()> {
    loop {
        let (_, byte) = bytes.next()?;
        if byte == b'"' {
            return Some(());
        }
        if byte == b'\\' {
            bytes.next()?;
        }
    }
}
