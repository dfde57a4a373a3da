//! Wording helpers for messages.

use std::borrow::Cow;

/// The option that `given` is most likely a misspelling of.
pub fn nearest<'a>(given: &str, options: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = excerpt(given, 80).to_lowercase();
    options
        .into_iter()
        .map(|option| (strsim::jaro_winkler(&given, &option.to_lowercase()), option))
        .filter(|(similarity, _)| *similarity > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, option)| option)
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

/// `1 task`, `2 tasks`, `2 families`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    match noun.strip_suffix('y') {
        _ if number == 1 => format!("1 {noun}"),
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

/// Spells out the characters that would drive a terminal or reorder its text. Keeps newlines and tabs.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_active = |c: char| {
        (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(is_active) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_active(c) {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe.into()
}

/// [`printable`], on one line.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n").replace('\t', " ")
}
