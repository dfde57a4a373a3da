//! Makes up a text of a schema's format, pattern or length.

use regex_syntax::hir::{Class, ClassUnicode, Hir, HirKind, Repetition};
use serde_json::Value;

use super::MAX_LENGTH;

pub(super) fn sample(schema: &Value, ordinal: usize) -> String {
    if let Some(example) = schema["format"].as_str().and_then(example_of_format) {
        return example.to_owned();
    }
    let shortest = schema["minLength"].as_u64().unwrap_or(0).min(MAX_LENGTH) as usize;
    if let Some(pattern) = schema["pattern"].as_str()
        && let Ok(pattern) = regex_syntax::parse(pattern)
    {
        let mut text = String::new();
        spell(&pattern, shortest, &mut text);
        return text;
    }

    let longest = schema["maxLength"].as_u64().unwrap_or(MAX_LENGTH) as usize;
    let text = match ordinal {
        0 => "text".to_owned(),
        _ => format!("{ordinal} text"),
    };
    let padded = format!("{text:x<shortest$}");
    padded.chars().take(longest).collect()
}

fn example_of_format(format: &str) -> Option<&'static str> {
    match format {
        "date" => Some("2025-01-31"),
        "date-time" => Some("2025-01-31T09:30:00Z"),
        "time" => Some("09:30:00Z"),
        "duration" => Some("P3D"),
        "email" | "idn-email" => Some("name@example.com"),
        "hostname" | "idn-hostname" => Some("example.com"),
        "ipv4" => Some("192.0.2.1"),
        "ipv6" => Some("2001:db8::1"),
        "uri" | "iri" | "uri-reference" | "iri-reference" => Some("https://example.com/a"),
        "uuid" => Some("123e4567-e89b-42d3-a456-426614174000"),
        "json-pointer" => Some("/a"),
        _ => None,
    }
}

/// Writes a short text that matches, repeating where it may until the text has `shortest` bytes.
fn spell(pattern: &Hir, shortest: usize, text: &mut String) {
    match pattern.kind() {
        HirKind::Literal(literal) => text.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            if let Some(member) = member_of(class) {
                text.push(member);
            }
        }
        HirKind::Repetition(repetition) => spell_repetition(repetition, shortest, text),
        HirKind::Capture(capture) => spell(&capture.sub, shortest, text),
        HirKind::Concat(parts) => {
            for part in parts {
                spell(part, shortest, text);
            }
        }
        HirKind::Alternation(options) => {
            if let Some(first) = options.first() {
                spell(first, shortest, text);
            }
        }
        _ => {}
    }
}

fn spell_repetition(repetition: &Repetition, shortest: usize, text: &mut String) {
    for done in 0..repetition.max.unwrap_or(u32::MAX) {
        let length = text.len();
        let is_enough = done >= repetition.min && length >= shortest;
        if is_enough || length as u64 > MAX_LENGTH {
            return;
        }
        spell(&repetition.sub, 0, text);
        // What spells nothing would be repeated for ever.
        if text.len() == length {
            return;
        }
    }
}

/// A letter or a digit if the class has one, since its first character may be unprintable.
fn member_of(class: &ClassUnicode) -> Option<char> {
    let ranges = class.ranges();
    for readable in ['a', 'A', '1'] {
        let is_member = ranges
            .iter()
            .any(|range| (range.start()..=range.end()).contains(&readable));
        if is_member {
            return Some(readable);
        }
    }
    ranges.first().map(|range| range.start())
}
