//! One row of a plain file, and the paths into it. Its values stay as they were written, so that
//! an output is judged with its own spelling, and with any key that it gives twice.

use std::borrow::Cow;

use indexmap::IndexMap;
use repeval_core::json;
use serde_json::value::RawValue;

use crate::records::parse_json;

/// The path of the row itself.
const WHOLE: &str = ".";
const MAX_LISTED_DEPTH: usize = 3;
const MAX_LISTED_PATHS: usize = 60;

/// A row as JSON, whatever its file's format.
pub(crate) struct RowText<'a> {
    /// The line or the row where it starts, from 1.
    pub(crate) number: u64,
    /// The id of a record that has none.
    pub(super) ordinal: u64,
    pub(crate) json: &'a str,
}

impl<'a> RowText<'a> {
    pub(super) fn of_line(number: u64, json: &'a str) -> Self {
        Self {
            number,
            ordinal: number,
            json,
        }
    }
}

type Members<'a> = IndexMap<String, &'a RawValue>;

pub(super) struct Row<'a> {
    json: &'a str,
    members: Members<'a>,
}

impl<'a> Row<'a> {
    /// The error says why `json` is no row.
    pub(super) fn parse(json: &'a str) -> Result<Self, String> {
        if let Ok(members) = serde_json::from_str(json) {
            return Ok(Self { json, members });
        }
        Err(match parse_json(json.trim_end()) {
            Ok(value) => format!("a record must be a JSON object, not {}", json::kind(&value)),
            Err(_) if has_bare_nan(json) => {
                "this is not JSON, which has no NaN or Infinity; write null there".to_owned()
            }
            Err(mistake) => mistake.message,
        })
    }

    /// The JSON at a dotted path. A key that has a dot itself is found too.
    pub(super) fn find(&self, path: &str) -> Option<Cow<'a, str>> {
        if path == WHOLE {
            return Some(self.json.trim().into());
        }
        find_among(&self.members, path)
    }

    /// The name and the JSON of each key that is written as `KEY.NAME`.
    pub(super) fn flattened(&self, key: &str) -> impl Iterator<Item = (&str, &'a str)> {
        self.members.iter().filter_map(move |(title, value)| {
            let name = title.strip_prefix(key)?.strip_prefix('.')?;
            Some((name, value.get()))
        })
    }

    /// Those that `--map` could name, the shallow ones first, as a list for a message.
    pub(super) fn paths(&self) -> String {
        let mut paths = Vec::new();
        let mut level: Vec<_> = self.members.clone().into_iter().collect();
        for _ in 0..MAX_LISTED_DEPTH {
            let mut below = Vec::new();
            for (path, value) in level {
                below.extend(children(&path, value));
                paths.push(path);
            }
            level = below;
        }
        if paths.is_empty() {
            return "no key".to_owned();
        }
        if paths.len() > MAX_LISTED_PATHS {
            paths.truncate(MAX_LISTED_PATHS);
            paths.push("…".to_owned());
        }
        paths.join(", ")
    }
}

/// Python writes these unless it is told not to.
fn has_bare_nan(text: &str) -> bool {
    json::unquoted(text).any(|(at, _)| {
        let rest = &text.as_bytes()[at..];
        rest.starts_with(b"NaN") || rest.starts_with(b"Infinity")
    })
}

/// The first item of a list stands for all.
fn children<'a>(path: &str, value: &'a RawValue) -> Vec<(String, &'a RawValue)> {
    let mut members: Members<'a> = serde_json::from_str(value.get()).unwrap_or_default();
    let items: Vec<&RawValue> = serde_json::from_str(value.get()).unwrap_or_default();
    members.extend(items.first().map(|first| ("0".to_owned(), *first)));
    members
        .into_iter()
        .map(|(key, value)| (format!("{path}.{key}"), value))
        .collect()
}

fn find_among<'a>(members: &Members<'a>, path: &str) -> Option<Cow<'a, str>> {
    if let Some(value) = members.get(path) {
        return Some(value.get().into());
    }
    path.match_indices('.').find_map(|(dot, _)| {
        let parent = members.get(&path[..dot])?;
        find_within(parent.get(), &path[dot + 1..])
    })
}

/// A path also leads into JSON that was saved as text, as in a table's cell.
fn find_within<'a>(json: &'a str, path: &str) -> Option<Cow<'a, str>> {
    match json.bytes().next()? {
        b'{' => find_among(&serde_json::from_str(json).ok()?, path),
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
            let (index, rest) = path.split_once('.').unwrap_or((path, ""));
            let index = match index.strip_prefix('-') {
                Some(from_end) => items.len().checked_sub(from_end.parse().ok()?)?,
                None => index.parse().ok()?,
            };
            let item = items.get(index)?.get();
            if rest.is_empty() {
                return Some(item.into());
            }
            find_within(item, rest)
        }
        b'"' => {
            let text: String = serde_json::from_str(json).ok()?;
            Some(find_within(text.trim(), path)?.into_owned().into())
        }
        _ => None,
    }
}
