//! YAML → records. A scalar is a number only if JSON would read it so: `007` and `no` stay text.

use std::collections::HashMap;
use std::fmt::Display;

use repeval_core::json;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use serde_json::{Map, Number, Value};

use super::{Converted, yaml_aliases};
use crate::files::pasted;
use crate::problems::LineMistake;

/// The parser's id for the anchor of a value that has none.
const NO_ANCHOR: usize = 0;
/// The key whose objects give their fields to the one that holds it.
const MERGE_KEY: &str = "<<";

/// The file is one list of records, or has a document for each.
pub(super) fn records(text: &str) -> Result<Vec<Converted>, LineMistake> {
    yaml_aliases::check_size(text)?;
    let mut reader = Reader {
        text,
        events: Parser::new_from_str(text),
        line: 1,
        anchors: HashMap::new(),
    };
    let mut records = Vec::new();
    let mut is_in_list = false;
    loop {
        match reader.next()? {
            Event::StreamEnd => return Ok(records),
            Event::SequenceStart(..) if !is_in_list => is_in_list = true,
            Event::SequenceEnd => is_in_list = false,
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing => {}
            event => {
                let line = reader.line;
                let value = reader.value(event, 0)?;
                if !value.is_null() {
                    records.push(Converted { line, value });
                }
            }
        }
    }
}

struct Reader<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    /// That of the latest event.
    line: usize,
    anchors: HashMap<usize, Value>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Event<'a>, LineMistake> {
        let Some(next) = self.events.next() else {
            return Ok(Event::StreamEnd);
        };
        let (event, span) =
            next.map_err(|error| not_yaml(self.text, error.marker().line(), error.info()))?;
        self.line = span.start.line();
        Ok(event)
    }

    /// The value that starts with `event`, inside `depth` lists and objects.
    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<Value, LineMistake> {
        if depth > json::MAX_DEPTH {
            return Err(self.mistake(json::ParseError::TooDeep));
        }
        match event {
            Event::Scalar(text, style, anchor, tag) => {
                let is_text =
                    style != ScalarStyle::Plain || tag.is_some_and(|tag| tag.suffix == "str");
                let value = if is_text {
                    text.as_ref().into()
                } else {
                    plain_scalar(&text)
                };
                Ok(self.anchored(anchor, value))
            }
            Event::SequenceStart(anchor, _) => {
                let list = self.list(depth)?;
                Ok(self.anchored(anchor, list))
            }
            Event::MappingStart(anchor, _) => {
                let object = self.object(depth)?;
                Ok(self.anchored(anchor, object))
            }
            Event::Alias(anchor) => self.alias(anchor, depth),
            _ => Err(not_yaml(self.text, self.line, "a value is missing")),
        }
    }

    /// Keeps a copy of `value` for the aliases of its anchor, if it has one.
    fn anchored(&mut self, anchor: usize, value: Value) -> Value {
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, value.clone());
        }
        value
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Value, LineMistake> {
        let Some(value) = self.anchors.get(&anchor) else {
            return Err(self.mistake("this alias lies inside what it names"));
        };
        // With as many brackets as stand around the alias, JSON's own limits can be tried on it.
        let nested = "[".repeat(depth) + &value.to_string() + &"]".repeat(depth);
        json::parse(&nested).map_err(|limit| self.mistake(limit))?;
        Ok(value.clone())
    }

    fn list(&mut self, depth: usize) -> Result<Value, LineMistake> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items.into()),
                event => items.push(self.value(event, depth + 1)?),
            }
        }
    }

    fn object(&mut self, depth: usize) -> Result<Value, LineMistake> {
        let mut fields = Map::new();
        let mut merged = Vec::new();
        while let Some(key) = self.next_key()? {
            if fields.contains_key(&key) {
                return Err(self.mistake(format!("the key `{key}` is given twice; keep one")));
            }
            let event = self.next()?;
            let value = self.value(event, depth + 1)?;
            if key != MERGE_KEY {
                fields.insert(key, value);
            } else if let Value::Array(sources) = value {
                merged.extend(sources);
            } else {
                merged.push(value);
            }
        }
        for (key, value) in merged.iter().filter_map(Value::as_object).flatten() {
            fields.entry(key).or_insert_with(|| value.clone());
        }
        Ok(fields.into())
    }

    /// `None` at the end of the object.
    fn next_key(&mut self) -> Result<Option<String>, LineMistake> {
        match self.next()? {
            Event::MappingEnd => Ok(None),
            Event::Scalar(key, ..) => Ok(Some(key.into_owned())),
            _ => {
                Err(self
                    .mistake("a key must be text; put quotes around a value that starts with {"))
            }
        }
    }

    fn mistake(&self, message: impl Display) -> LineMistake {
        LineMistake::new(self.line, message)
    }
}

/// A scalar without quotes.
pub(super) fn plain_scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => match text.parse::<Number>() {
            // The parser respells `1E5`, which may well be an id.
            Ok(number) if number.as_str() == text => number.into(),
            _ => text.into(),
        },
    }
}

/// YAML takes a pasted space for text, and so fails only further on. If there is one up to the
/// line where it `failed`, the last such is reported instead.
fn not_yaml(text: &str, failed: usize, reason: &str) -> LineMistake {
    let mut mistake = LineMistake::new(failed, format!("this is not YAML: {reason}"));
    let hints = (1..=failed)
        .zip(text.lines())
        .filter_map(|(number, line)| Some((number, pasted_space_hint(line)?)));
    if let Some((number, hint)) = hints.last() {
        mistake.line = number;
        mistake.message += &hint;
    }
    mistake
}

/// Looks where YAML needs a plain space: in the indent, and after a key.
fn pasted_space_hint(line: &str) -> Option<String> {
    let after_indent = line.len() - line.trim_start_matches([' ', '-']).len();
    let after_colon = line.find(':').map(|colon| colon + 1);
    std::iter::once(after_indent)
        .chain(after_colon)
        .filter(|at| line[*at..].starts_with(char::is_whitespace))
        .map(|at| pasted::hint(line, at..at + 1))
        .find(|hint| !hint.is_empty())
}
