//! YAML as JSON records. A scalar is a number only if JSON would read it as one, so `007` and `no` stay text.

use std::collections::HashMap;

use repeval_core::json;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use serde_json::{Map, Value};

use super::grid::Mistake;
use crate::pasted;

/// Aliases of aliases grow a few lines into gigabytes.
const MAX_ALIASED_BYTES: usize = 64 << 20;

struct Reader<'a> {
    text: &'a str,
    events: Parser<'a, StrInput<'a>>,
    line: usize,
    anchors: HashMap<usize, Value>,
    aliased_bytes: usize,
}

/// Each with its line. The file is one list of records, or a document for each.
pub(super) fn records(text: &str) -> Result<Vec<(usize, Value)>, Mistake> {
    let mut reader = Reader {
        text,
        events: Parser::new_from_str(text),
        line: 1,
        anchors: HashMap::new(),
        aliased_bytes: 0,
    };
    let (mut records, mut is_in_list) = (Vec::new(), false);
    loop {
        match reader.next()? {
            Event::StreamEnd => return Ok(records),
            Event::SequenceStart(..) if !is_in_list => is_in_list = true,
            Event::SequenceEnd => is_in_list = false,
            Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd | Event::Nothing => {}
            event => records.extend(
                Some((reader.line, reader.value(event, 0)?)).filter(|(_, value)| !value.is_null()),
            ),
        }
    }
}

/// YAML takes such a space for text, and so fails only further on. This is the last one up to the line `failed`, of
/// those that stand where YAML needs a plain space.
fn pasted_space(text: &str, failed: usize) -> Option<(usize, String)> {
    let hint = |line: &str| {
        let after_indent = line.len() - line.trim_start_matches([' ', '-']).len();
        let places = [after_indent]
            .into_iter()
            .chain(line.find(':').map(|colon| colon + 1));
        places
            .filter(|at| line[*at..].starts_with(char::is_whitespace))
            .map(|at| pasted::hint(line, at..at + 1))
            .find(|hint| !hint.is_empty())
    };
    (1..=failed)
        .zip(text.lines())
        .filter_map(|(number, line)| Some((number, hint(line)?)))
        .last()
}

impl<'a> Reader<'a> {
    fn not_yaml(&self, line: usize, reason: &str) -> Mistake {
        let (line, hint) = pasted_space(self.text, line).unwrap_or((line, String::new()));
        (line, format!("this is not YAML: {reason}{hint}"))
    }

    fn next(&mut self) -> Result<Event<'a>, Mistake> {
        let Some(next) = self.events.next() else {
            return Ok(Event::StreamEnd);
        };
        let (event, span) =
            next.map_err(|error| self.not_yaml(error.marker().line(), error.info()))?;
        self.line = span.start.line();
        Ok(event)
    }

    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<Value, Mistake> {
        let (anchor, value) = match event {
            _ if depth > json::MAX_DEPTH => {
                return Err((self.line, json::ParseError::TooDeep.to_string()));
            }
            Event::Scalar(text, ScalarStyle::Plain, anchor, tag)
                if tag.as_ref().is_none_or(|tag| tag.suffix != "str") =>
            {
                (anchor, scalar(&text))
            }
            Event::Scalar(text, _, anchor, _) => (anchor, text.as_ref().into()),
            Event::SequenceStart(anchor, _) => (anchor, self.list(depth)?),
            Event::MappingStart(anchor, _) => (anchor, self.object(depth)?),
            Event::Alias(anchor) => return self.alias(anchor, depth),
            _ => return Err(self.not_yaml(self.line, "a value is missing")),
        };
        self.anchors
            .extend((anchor > 0).then(|| (anchor, value.clone())));
        Ok(value)
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Value, Mistake> {
        let value = self
            .anchors
            .get(&anchor)
            .ok_or((self.line, "this alias lies inside what it names".to_owned()))?;
        let text = "[".repeat(depth) + &value.to_string() + &"]".repeat(depth);
        self.aliased_bytes += text.len();
        if self.aliased_bytes > MAX_ALIASED_BYTES {
            return Err((
                self.line,
                format!(
                    "the aliases expand to over {} MiB; write fewer",
                    MAX_ALIASED_BYTES >> 20
                ),
            ));
        }
        json::parse(&text)
            .map(|_| value.clone())
            .map_err(|limit| (self.line, limit.to_string()))
    }

    fn list(&mut self, depth: usize) -> Result<Value, Mistake> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(items.into()),
                event => items.push(self.value(event, depth + 1)?),
            }
        }
    }

    fn object(&mut self, depth: usize) -> Result<Value, Mistake> {
        let (mut fields, mut merged) = (Map::new(), Vec::new());
        loop {
            let key = match self.next()? {
                Event::MappingEnd => break,
                Event::Scalar(key, ..) => key.into_owned(),
                _ => {
                    return Err((
                        self.line,
                        "a key must be text; put quotes around a value that starts with {"
                            .to_owned(),
                    ));
                }
            };
            if fields.contains_key(&key) {
                return Err((
                    self.line,
                    format!("the key `{key}` is given twice; keep one"),
                ));
            }
            match (
                key == "<<",
                self.next().and_then(|event| self.value(event, depth + 1))?,
            ) {
                (true, Value::Array(sources)) => merged.extend(sources),
                (true, source) => merged.push(source),
                (false, value) => drop(fields.insert(key, value)),
            }
        }
        for (key, value) in merged.iter().filter_map(Value::as_object).flatten() {
            fields.entry(key).or_insert_with(|| value.clone());
        }
        Ok(fields.into())
    }
}

fn scalar(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        // The parser respells `1E5`, which may well be an id.
        _ => text
            .parse()
            .ok()
            .filter(|number: &serde_json::Number| number.as_str() == text)
            .map_or_else(|| text.into(), Value::Number),
    }
}
