//! JSON and JSONL: where each record lies, and what to say of one that is broken.

use repeval_core::json::{self, ParseError};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Span;
use crate::files::pasted;
use crate::problems::LineMistake;

/// One value, in which no key is given twice. A mistake's line counts within `text`.
pub(crate) fn parse_json(text: &str) -> Result<Value, LineMistake> {
    let parsed = json::parse(text).map_err(|error| match error {
        ParseError::Syntax(error) => syntax_mistake(text, &error),
        limit => LineMistake::at_start(format!("this JSON cannot be read: {limit}")),
    })?;
    if let Some(path) = parsed.duplicates.first() {
        let message = format!("the key {path} is given twice; keep one");
        return Err(LineMistake::at_start(message));
    }
    Ok(parsed.value)
}

/// Finds the records of `text`, which is one list of them, or has one after another.
pub(super) fn split(text: &str) -> Result<Vec<Span>, LineMistake> {
    let pieces = if text.trim_start().starts_with('[') {
        items_of_list(text)?
    } else {
        values_in_sequence(text)
    };
    let mut spans = Vec::with_capacity(pieces.len());
    let mut line = 1;
    let mut previous_start = 0;
    for piece in pieces {
        // Each piece is a slice of `text`, so its address tells where it starts.
        let start = piece.as_ptr().addr() - text.as_ptr().addr();
        line += text[previous_start..start].matches('\n').count();
        previous_start = start;
        spans.push(Span {
            line,
            bytes: start..start + piece.len(),
        });
    }
    Ok(spans)
}

fn items_of_list(text: &str) -> Result<Vec<&str>, LineMistake> {
    let items: Vec<&RawValue> =
        serde_json::from_str(text).map_err(|error| syntax_mistake(text, &error))?;
    Ok(items.into_iter().map(RawValue::get).collect())
}

/// A value may be printed over several lines. If any is broken, lines are the only safe boundary.
fn values_in_sequence(text: &str) -> Vec<&str> {
    let stream = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let values: Result<_, _> = stream.map(|value| value.map(RawValue::get)).collect();
    values.unwrap_or_else(|_| {
        text.lines()
            .filter(|line| !line.trim().is_empty())
            .collect()
    })
}

fn syntax_mistake(text: &str, error: &serde_json::Error) -> LineMistake {
    let line = error.line().max(1);
    let column = error.column();
    let line_text = text.lines().nth(line - 1).unwrap_or_default();
    let hint = pasted::hint(line_text, column.saturating_sub(1)..column);
    // The parser's message ends in a line of `text`, which need not be that of the file.
    let message = error.to_string();
    let reason = message.split(" at line ").next().unwrap_or_default();
    LineMistake::new(
        line,
        format!("this is not JSON: {reason} at column {column}{hint}"),
    )
}
