//! Wording helpers for messages.

use std::borrow::Cow;

/// Of two words, from 0 to 1, for one to pass as a misspelling of the other.
const LEAST_SIMILARITY: f64 = 0.8;

/// The option that `given` is most likely a misspelling of.
pub fn nearest<'a>(given: &str, options: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = excerpt(given, 80).to_lowercase();
    let mut nearest = None;
    let mut highest = LEAST_SIMILARITY;
    for option in options {
        let similarity = strsim::jaro_winkler(&given, &option.to_lowercase());
        if similarity > LEAST_SIMILARITY && similarity >= highest {
            nearest = Some(option);
            highest = similarity;
        }
    }
    nearest
}

/// A hint that names the nearest option, or else lists them.
pub fn choose_from<'a>(given: &str, options: impl IntoIterator<Item = &'a str>) -> String {
    let options: Vec<&str> = options.into_iter().collect();
    match nearest(given, options.iter().copied()) {
        Some(option) => format!("did you mean `{option}`?"),
        None if options.is_empty() => "none is defined".to_owned(),
        None => format!("use one of: {}", excerpt(&options.join(", "), 400)),
    }
}

/// The first `limit` characters, with an ellipsis where more follow.
pub fn excerpt(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// The last `limit` characters, with an ellipsis where more came before.
pub fn ending(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth_back(limit) {
        Some((at, dropped)) => format!("…{}", &text[at + dropped.len_utf8()..]).into(),
        None => text.into(),
    }
}

/// `1 task`, `2 tasks`, `2 families`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    if number == 1 {
        return format!("1 {noun}");
    }
    match noun.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{number} {stem}ies"),
        _ => format!("{number} {noun}s"),
    }
}

/// `name`, then `name-2`, `name-3` and so on, with `separator` for the dash.
pub fn numbered(name: &str, separator: char) -> impl Iterator<Item = String> {
    (1_u64..).map(move |ordinal| {
        if ordinal == 1 {
            name.to_owned()
        } else {
            format!("{name}{separator}{ordinal}")
        }
    })
}

/// An RFC 3339 time as `2026-12-31 23:59`.
pub fn to_the_minute(time: &str) -> String {
    time.replace('T', " ").chars().take(16).collect()
}

/// Spells out the characters that would drive a terminal or reorder its text. Keeps newlines and
/// tabs.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(drives_a_terminal) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if drives_a_terminal(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe.into()
}

fn drives_a_terminal(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        // These set the direction of writing.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    }
}

/// [`printable`], on one line.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n").replace('\t', " ")
}
