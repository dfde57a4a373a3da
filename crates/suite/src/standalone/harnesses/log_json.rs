//! Reads the JSON of a log as Python writes it, with `NaN` and `Infinity` for some numbers.

use std::borrow::Cow;
use std::fmt;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::ops::ControlFlow;
use std::path::Path;

use repeval_core::json;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess,
};
use serde_json::value::RawValue;

use crate::standalone::imports::harness::BadLog;
use crate::standalone::imports::{BadRecord, json_rows};
use crate::standalone::outputs::stream::LineStream;

const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Takes each entry of a log with its number. On `Break`, its reader returns `Ok` at once.
pub(super) type EntrySink<'a, T> = dyn FnMut(Result<(u64, T), BadRecord>) -> ControlFlow<()> + 'a;

pub(super) fn parse<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    // Most texts need no mending, and to find that out takes as long as to parse them.
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&mended(text)))
}

/// `what` names the entry, for the error.
pub(super) fn entry<T: DeserializeOwned>(
    number: u64,
    text: &str,
    what: impl fmt::Display,
) -> Result<(u64, T), BadRecord> {
    let entry = parse(text).map_err(|error| {
        // Its position is not the one in the file.
        let position = format!(" at line {} column {}", error.line(), error.column());
        let reason = error.to_string().replace(&position, "");
        BadRecord {
            number,
            reason: format!("{what} cannot be read: {reason}"),
        }
    })?;
    Ok((number, entry))
}

/// For a log with an entry on each line.
pub(super) fn each_line<T: DeserializeOwned>(
    path: &Path,
    sink: &mut EntrySink<'_, T>,
) -> Result<(), BadLog> {
    json_rows::read(path, &mut |row| {
        sink(row.and_then(|row| entry(row.number, row.json, "this line of the log")))
    })
}

/// For a log that is one object. What `T` has no field for takes no memory.
pub(super) fn outline<T: DeserializeOwned>(path: &Path) -> Result<T, BadLog> {
    serde_json::from_reader(open(path)?).map_err(unreadable)
}

/// For a log that is one object, in which `keys` lead to the list of its entries.
pub(super) fn each_item<T: DeserializeOwned>(
    path: &Path,
    keys: &[&str],
    sink: &mut EntrySink<'_, T>,
) -> Result<(), BadLog> {
    let mut number = 0;
    let mut flow = ControlFlow::Continue(());
    let take = &mut |text: &str| {
        number += 1;
        flow = sink(entry(
            number,
            text,
            format_args!("entry {number} of the log"),
        ));
        flow
    };
    let mut log = serde_json::Deserializer::from_reader(open(path)?);
    let read = Walk { keys, take }.deserialize(&mut log);
    if flow.is_break() {
        return Ok(());
    }
    read.and_then(|()| log.end()).map_err(unreadable)
}

fn unreadable(error: serde_json::Error) -> BadLog {
    if error.is_eof() {
        let line = error.line();
        return format!("the log is cut off at line {line}; copy it again, whole").into();
    }
    format!("the log cannot be read: {error}; import it as its program wrote it").into()
}

/// With null for each number that JSON cannot hold, and with no half of a surrogate pair.
fn mended(text: &str) -> String {
    let text: Cow<'_, str> = json::mend_surrogates(text);
    let mut mended = String::with_capacity(text.len());
    let mut copied = 0;
    for (offset, byte) in json::unquoted(&text) {
        let starts_here = |word: &&str| text[offset..].starts_with(word);
        if offset >= copied
            && matches!(byte, b'N' | b'I' | b'-')
            && let Some(word) = NOT_FINITE.into_iter().find(starts_here)
        {
            mended += &text[copied..offset];
            mended += "null";
            copied = offset + word.len();
        }
    }
    mended + &text[copied..]
}

fn open(path: &Path) -> Result<impl Read, BadLog> {
    Ok(BufReader::new(MendedLines {
        file: LineStream::open(path)?,
        line: Cursor::default(),
    }))
}

/// No string of JSON spans lines, so each line can be mended by itself.
struct MendedLines {
    file: LineStream,
    line: Cursor<String>,
}

impl Read for MendedLines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.fill_buf()?.is_empty() {
            let mut line = String::new();
            self.file.bytes().read_line(&mut line)?;
            self.line = Cursor::new(mended(&line));
        }
        self.line.read(buffer)
    }
}

/// Follows `keys` down to a list, and gives each item's text to `take`.
struct Walk<'a> {
    keys: &'a [&'a str],
    take: &'a mut dyn FnMut(&str) -> ControlFlow<()>,
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        value.deserialize_any(self)
    }
}

impl<'de> de::Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("the log's entries")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            match self.keys.split_first() {
                Some((wanted, keys)) if *wanted == key => {
                    let take = &mut *self.take;
                    members.next_value_seed(Walk { keys, take })?;
                }
                _ => _ = members.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            if (self.take)(item.get()).is_break() {
                return Err(de::Error::custom("the reading was broken off"));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn only_bare_words_become_null() {
        let text = r#"[NaN, "NaN \" NaN", -Infinity, -1, {"é": Infinity}, "\ud83d"]"#;
        assert_eq!(
            super::parse::<Value>(text).unwrap(),
            json!([null, "NaN \" NaN", null, -1, { "é": null }, "\u{fffd}"])
        );
    }
}
