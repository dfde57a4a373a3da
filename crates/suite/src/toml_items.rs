//! Typed reading of TOML that logs each mistake at its line and goes on.
//!
//! Serde would stop at the first. Here a getter returns `None` both for a key that is absent and
//! for a wrong value, which it logs, so the caller can take a default and read the next key.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use repeval_core::text::choose_from;
use repeval_core::{Limits, Usd, Word, json, pointer};
use repeval_scorer::{Scope, check_expression};
use serde_json::{Map, Number, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::files::text::line_at;
use crate::files::{Files, Source, pasted};
use crate::problems::{Log, Place};

/// What messages call the top table, which stands under no key.
const ROOT_NAME: &str = "the file";

/// A file that is valid TOML.
pub(crate) struct Document<'a> {
    source: &'a Source,
    log: &'a Log,
    root: Spanned<DeValue<'a>>,
}

/// A table whose keys have been checked.
#[derive(Clone)]
pub(crate) struct Table<'a> {
    /// The table itself, for the mistakes that belong to none of its keys.
    pub(crate) item: Item<'a>,
    entries: Vec<Item<'a>>,
}

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub(crate) struct Item<'a> {
    source: &'a Source,
    pub(crate) log: &'a Log,
    pub(crate) name: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Document<'a> {
    pub(crate) fn parse(source: &'a Source, log: &'a Log) -> Option<Self> {
        let table = DeTable::parse(&source.text)
            .inspect_err(|error| log_syntax_error(source, error, log))
            .ok()?;
        let root = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        Some(Self { source, log, root })
    }

    /// The top table, which may have `keys`. Its `format` must be 1.
    pub(crate) fn root(&self, keys: &[&str]) -> Option<Table<'_>> {
        let root = Item {
            source: self.source,
            log: self.log,
            name: ROOT_NAME,
            value: &self.root,
        };
        let entries = root.entries();
        let Some(format) = entries.iter().find(|item| item.name == "format") else {
            root.error("`format` is missing: start the file with `format = 1`");
            return root.table(keys);
        };
        let number = format.integer(0..=u64::MAX);
        if number.is_some_and(|number| number != 1) {
            format.error(
                "this version of repeval reads `format = 1`; a later format needs a later version",
            );
            return None;
        }
        root.table(keys)
    }
}

fn log_syntax_error(source: &Source, error: &toml::de::Error, log: &Log) {
    let span = error.span().unwrap_or_default();
    // The parser may take a pasted character for a key, and fail at the word after it. So the
    // search starts at the last quote or line break before the error.
    let before = source.text.get(..span.start).unwrap_or_default();
    let start = before.rfind(['\n', '"', '\'']).map_or(0, |at| at + 1);
    let end = span.end.max(span.start + 1);
    let hint = pasted::hint(&source.text, start..end);
    log.error(
        &place_of(source, span.start),
        format!("this is not TOML: {}{hint}", error.message().trim()),
    );
}

fn place_of(source: &Source, offset: usize) -> Place {
    source.place.at(line_at(&source.text, offset))
}

impl<'a> Table<'a> {
    pub(crate) fn get(&self, key: &str) -> Option<Item<'a>> {
        self.entries.iter().find(|item| item.name == key).copied()
    }

    /// Like [`Self::get`], but an absent key is a mistake.
    pub(crate) fn require(&self, key: &str) -> Option<Item<'a>> {
        let found = self.get(key);
        if found.is_none() {
            let title = self.item.title();
            self.item.error(format!("`{key}` is missing from {title}"));
        }
        found
    }

    pub(crate) fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.text()
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.flag()
    }

    pub(crate) fn word<W: Word>(&self, key: &str) -> Option<W> {
        self.get(key)?.word()
    }

    pub(crate) fn pointer(&self, key: &str) -> Option<String> {
        self.get(key)?.pointer()
    }

    pub(crate) fn integer(&self, key: &str, range: RangeInclusive<u32>) -> Option<u32> {
        let range = u64::from(*range.start())..=u64::from(*range.end());
        let number = self.get(key)?.integer(range)?;
        Some(number as u32)
    }

    /// The table under `key`, which may have `keys`.
    pub(crate) fn table(&self, key: &str, keys: &[&str]) -> Option<Self> {
        self.get(key)?.table(keys)
    }

    /// The items of the list under `key`; none if it is absent.
    pub(crate) fn list(&self, key: &str) -> Vec<Item<'a>> {
        self.get(key).map(Item::list).unwrap_or_default()
    }

    /// What `read` makes of each item of the list under `key`, but for those with a mistake.
    pub(crate) fn list_of<T>(&self, key: &str, read: impl FnMut(Item<'a>) -> Option<T>) -> Vec<T> {
        self.list(key).into_iter().filter_map(read).collect()
    }

    /// The entries of the table under `key`, whose keys the user chooses; none if it is absent.
    pub(crate) fn entries(&self, key: &str) -> Vec<Item<'a>> {
        self.get(key).map(Item::entries).unwrap_or_default()
    }

    /// The table under `key`, as JSON.
    pub(crate) fn object(&self, key: &str) -> Map<String, Value> {
        self.get(key).map(Item::object).unwrap_or_default()
    }
}

/// Reporting.
impl Item<'_> {
    pub(crate) fn place(&self) -> Place {
        place_of(self.source, self.value.span().start)
    }

    pub(crate) fn error(&self, message: impl Display) {
        self.log.error(&self.place(), message);
    }

    pub(crate) fn warn(&self, message: impl Display) {
        self.log.warn(&self.place(), message);
    }

    /// The value, or `None` with its error logged.
    pub(crate) fn check<T>(&self, result: Result<T, impl Display>) -> Option<T> {
        result.inspect_err(|error| self.error(error)).ok()
    }

    fn title(&self) -> String {
        if self.name == ROOT_NAME {
            self.name.to_owned()
        } else {
            format!("`{}`", self.name)
        }
    }

    /// Passes `found` on. If it is `None`, logs what was `wanted`.
    fn expect<T>(&self, found: Option<T>, wanted: &str) -> Option<T> {
        if found.is_none() {
            let title = self.title();
            let given = json::brief(&self.json());
            self.error(format!("{title} must be {wanted}, not {given}"));
        }
        found
    }
}

/// Looking at the value, where it may be of several kinds. These log nothing.
impl<'a> Item<'a> {
    pub(crate) fn as_str(&self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub(crate) fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    pub(crate) fn is_list(&self) -> bool {
        self.value.get_ref().is_array()
    }
}

/// Reading the value as one kind. Any other is a mistake.
impl<'a> Item<'a> {
    pub(crate) fn text(self) -> Option<String> {
        let text = self.expect(self.as_str(), "text in quotes")?;
        let filled = Some(text).filter(|text| !text.is_empty());
        self.expect(filled, "text of at least one character")
            .map(str::to_owned)
    }

    pub(crate) fn flag(self) -> Option<bool> {
        self.expect(self.value.get_ref().as_bool(), "true or false")
    }

    pub(crate) fn integer(self, range: RangeInclusive<u64>) -> Option<u64> {
        let has_a_maximum = *range.end() < u64::from(u32::MAX);
        let wanted = if has_a_maximum {
            format!("a whole number from {} to {}", range.start(), range.end())
        } else {
            format!("a whole number from {} up", range.start())
        };
        let number = self.json().as_u64().filter(|number| range.contains(number));
        self.expect(number, &wanted)
    }

    /// A number from 0 up, as written.
    pub(crate) fn number(self) -> Option<Number> {
        let value = self.json();
        let number = value
            .as_number()
            .filter(|number| number.as_f64().is_some_and(|float| float >= 0.0));
        self.expect(number, "a number from 0 up").cloned()
    }

    pub(crate) fn seconds_from_zero(self) -> Option<f64> {
        self.seconds("from 0", |seconds| seconds >= 0.0)
    }

    pub(crate) fn seconds_above_zero(self) -> Option<f64> {
        self.seconds("above 0", |seconds| seconds > 0.0)
    }

    fn seconds(self, least: &str, is_enough: fn(f64) -> bool) -> Option<f64> {
        let most = Limits::MAX_SECONDS;
        let given = self.json().as_f64();
        let seconds = given.filter(|seconds| is_enough(*seconds) && *seconds <= most);
        let wanted = format!("a number of seconds {least}, up to {most}");
        self.expect(seconds, &wanted)
    }

    /// An amount of dollars, as a number or as text.
    pub(crate) fn usd(self) -> Option<Usd> {
        let amount = match self.as_str() {
            Some(text) => text.to_owned(),
            None => self.json().to_string(),
        };
        self.check(amount.parse())
    }

    pub(crate) fn word<W: Word>(self) -> Option<W> {
        self.check(W::parse_or_hint(&self.text()?))
    }

    pub(crate) fn parse<T: FromStr<Err: Display>>(self) -> Option<T> {
        self.check(self.text()?.parse())
    }

    pub(crate) fn pointer(self) -> Option<String> {
        let wanted = "a JSON pointer, which starts with a slash, as in \"/customer/name\"";
        let pointer = self.as_str().filter(|text| pointer::is_valid(text));
        self.expect(pointer, wanted).map(str::to_owned)
    }

    /// The source of a CEL expression that uses only what `scope` has.
    pub(crate) fn expression(self, scope: Scope) -> Option<String> {
        let source = self.text()?;
        self.check(check_expression(&source, scope))?;
        Some(source)
    }

    /// The text of the file that it names.
    pub(crate) fn source(self, files: &Files) -> Option<Source> {
        self.check(files.source(&self.text()?))
    }

    /// Text that must be one of `names`, each the name of some `thing`.
    pub(crate) fn one_of(self, thing: &str, names: &[&str]) -> Option<String> {
        let name = self.text()?;
        if !names.contains(&name.as_str()) {
            let hint = choose_from(&name, names.iter().copied());
            self.error(format!("there is no {thing} `{name}`: {hint}"));
            return None;
        }
        Some(name)
    }

    /// The items of a list, each under the list's name.
    pub(crate) fn list(self) -> Vec<Self> {
        let wanted = "a list in [brackets], or [[double]] brackets for tables";
        let Some(values) = self.expect(self.value.get_ref().as_array(), wanted) else {
            return Vec::new();
        };
        values.iter().map(|value| Self { value, ..self }).collect()
    }

    /// The entries of a table whose keys the user chooses, in the order written.
    pub(crate) fn entries(self) -> Vec<Self> {
        let Some(table) = self.expect(self.value.get_ref().as_table(), "a table") else {
            return Vec::new();
        };
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        entries
            .into_iter()
            .map(|(key, value)| Self {
                name: key.get_ref(),
                value,
                ..self
            })
            .collect()
    }

    /// A table that may have `keys`. Any other key is a mistake.
    pub(crate) fn table(self, keys: &[&str]) -> Option<Table<'a>> {
        let entries = self.entries();
        if !self.is_table() {
            return None;
        }
        for unknown in entries.iter().filter(|item| !keys.contains(&item.name)) {
            let key = unknown.name;
            let hint = choose_from(key, keys.iter().copied());
            unknown.error(format!("`{key}` is not a key of {}: {hint}", self.title()));
        }
        Some(Table {
            item: self,
            entries,
        })
    }

    fn object(self) -> Map<String, Value> {
        self.entries()
            .into_iter()
            .map(|item| (item.name.to_owned(), item.json()))
            .collect()
    }

    /// Any value. Only a float that JSON lacks, such as `inf`, is a mistake.
    pub(crate) fn json(self) -> Value {
        match self.value.get_ref() {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Datetime(time) => time.to_string().into(),
            DeValue::Integer(integer) => i128::from_str_radix(integer.as_str(), integer.radix())
                .ok()
                .and_then(Number::from_i128)
                .map_or(Value::Null, Value::Number),
            DeValue::Float(float) => self.float(float.as_str()),
            DeValue::Array(_) => self.list().into_iter().map(Self::json).collect(),
            DeValue::Table(_) => self.object().into(),
        }
    }

    fn float(self, written: &str) -> Value {
        let Ok(parsed) = json::parse(written.trim_start_matches('+')) else {
            self.error(format!("{} must be a finite number", self.title()));
            return Value::Null;
        };
        parsed.value
    }
}
