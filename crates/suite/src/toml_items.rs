//! Typed reading of TOML that logs each mistake at its line and goes on.

use std::ops::{Range, RangeInclusive};
use std::str::FromStr;

use repeval_core::text::choose_from;
use repeval_core::{Limits, Usd, Word, json, pointer};
use serde_json::{Number, Value};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::files::Source;
use crate::pasted;
use crate::problem::{Log, Place};

pub(crate) struct Document<'a> {
    source: &'a Source,
    log: &'a Log,
    root: Spanned<DeValue<'a>>,
}

impl<'a> Document<'a> {
    pub(crate) fn parse(source: &'a Source, log: &'a Log) -> Option<Self> {
        match DeTable::parse(&source.text) {
            Ok(root) => Some(Self {
                source,
                log,
                root: Spanned::new(root.span(), DeValue::Table(root.into_inner())),
            }),
            Err(error) => {
                let span = error.span().unwrap_or_default();
                // The parser may take such a character for a key, and fail at the word after it.
                let before = source.text.get(..span.start).unwrap_or_default();
                let unquoted = before.rfind(['\n', '"', '\'']).map_or(0, |at| at + 1);
                let hint = pasted::hint(&source.text, unquoted..span.end.max(span.start + 1));
                log.error(
                    &place_of(source, span),
                    format!("this is not TOML: {}{hint}", error.message().trim()),
                );
                None
            }
        }
    }

    /// The top table. Its `format` must be 1.
    pub(crate) fn root(&self, keys: &[&str]) -> Option<Table<'_>> {
        let root = Item {
            source: self.source,
            log: self.log,
            name: "the file",
            value: &self.root,
        };
        match root
            .entries()
            .into_iter()
            .find(|item| item.name == "format")
        {
            Some(format)
                if format
                    .integer(0..=u64::MAX)
                    .is_some_and(|number| number != 1) =>
            {
                format.error("this version of repeval reads `format = 1`; a later format needs a later version");
                return None;
            }
            Some(_) => {}
            None => root.error("`format` is missing: start the file with `format = 1`"),
        }
        root.table(keys)
    }
}

fn place_of(source: &Source, span: Range<usize>) -> Place {
    source.place.at(source
        .text
        .bytes()
        .take(span.start)
        .filter(|byte| *byte == b'\n')
        .count()
        + 1)
}

/// A value, with the key that it stands under.
#[derive(Clone, Copy)]
pub(crate) struct Item<'a> {
    source: &'a Source,
    pub(crate) log: &'a Log,
    pub(crate) name: &'a str,
    value: &'a Spanned<DeValue<'a>>,
}

/// A table whose keys have been checked.
#[derive(Clone)]
pub(crate) struct Table<'a> {
    pub(crate) item: Item<'a>,
    entries: Vec<Item<'a>>,
}

impl<'a> Table<'a> {
    pub(crate) fn get(&self, key: &str) -> Option<Item<'a>> {
        self.entries.iter().find(|item| item.name == key).copied()
    }

    pub(crate) fn require(&self, key: &str) -> Option<Item<'a>> {
        if self.get(key).is_none() {
            self.item
                .error(format!("`{key}` is missing from {}", self.item.title()));
        }
        self.get(key)
    }

    pub(crate) fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.text()
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.get(key)?.flag()
    }

    pub(crate) fn integer(&self, key: &str, range: RangeInclusive<u32>) -> Option<u32> {
        self.get(key)?
            .integer(u64::from(*range.start())..=u64::from(*range.end()))
            .map(|number| number as u32)
    }

    /// The items of the list under `key`; none if it is absent.
    pub(crate) fn list(&self, key: &str) -> Vec<Item<'a>> {
        self.get(key).map(Item::list).unwrap_or_default()
    }

    /// The entries of the table under `key`, whose keys the user chooses; none if it is absent.
    pub(crate) fn entries(&self, key: &str) -> Vec<Item<'a>> {
        self.get(key).map(Item::entries).unwrap_or_default()
    }

    /// The table under `key`, as JSON.
    pub(crate) fn object(&self, key: &str) -> serde_json::Map<String, Value> {
        self.entries(key)
            .into_iter()
            .map(|item| (item.name.to_owned(), item.json()))
            .collect()
    }
}

impl<'a> Item<'a> {
    pub(crate) fn place(&self) -> Place {
        place_of(self.source, self.value.span())
    }

    pub(crate) fn error(&self, message: impl Into<String>) {
        self.log.error(&self.place(), message);
    }

    pub(crate) fn check<T>(&self, result: Result<T, String>) -> Option<T> {
        result.map_err(|message| self.error(message)).ok()
    }

    fn title(&self) -> String {
        if self.name == "the file" {
            self.name.to_owned()
        } else {
            format!("`{}`", self.name)
        }
    }

    fn expect<T>(&self, found: Option<T>, wanted: &str) -> Option<T> {
        if found.is_none() {
            self.error(format!(
                "{} must be {wanted}, not {}",
                self.title(),
                json::brief(&self.json())
            ));
        }
        found
    }

    pub(crate) fn as_str(&self) -> Option<&'a str> {
        self.value.get_ref().as_str()
    }

    pub(crate) fn is_table(&self) -> bool {
        self.value.get_ref().is_table()
    }

    pub(crate) fn is_list(&self) -> bool {
        self.value.get_ref().is_array()
    }

    pub(crate) fn text(self) -> Option<String> {
        let wanted = if self.as_str().is_some() {
            "text of at least one character"
        } else {
            "text in quotes"
        };
        self.expect(
            self.as_str()
                .filter(|text| !text.is_empty())
                .map(str::to_owned),
            wanted,
        )
    }

    pub(crate) fn flag(self) -> Option<bool> {
        self.expect(self.value.get_ref().as_bool(), "true or false")
    }

    pub(crate) fn integer(self, range: RangeInclusive<u64>) -> Option<u64> {
        let wanted = match *range.end() < u64::from(u32::MAX) {
            true => format!("a whole number from {} to {}", range.start(), range.end()),
            false => format!("a whole number from {} up", range.start()),
        };
        self.expect(
            self.json().as_u64().filter(|number| range.contains(number)),
            &wanted,
        )
    }

    /// A number from 0 up, as written.
    pub(crate) fn number(self) -> Option<Number> {
        let number = self
            .json()
            .as_number()
            .filter(|number| number.as_f64().is_some_and(|n| n >= 0.0))
            .cloned();
        self.expect(number, "a number from 0 up")
    }

    pub(crate) fn seconds(self, may_be_zero: bool) -> Option<f64> {
        let fits = |seconds: &f64| {
            (*seconds > 0.0 || (may_be_zero && *seconds == 0.0)) && *seconds <= Limits::MAX_SECONDS
        };
        let least = if may_be_zero { "from 0" } else { "above 0" };
        self.expect(
            self.json().as_f64().filter(fits),
            &format!("a number of seconds {least}, up to {}", Limits::MAX_SECONDS),
        )
    }

    pub(crate) fn usd(self) -> Option<Usd> {
        self.check(
            self.as_str()
                .map_or_else(|| self.json().to_string(), str::to_owned)
                .parse(),
        )
    }

    pub(crate) fn word<W: Word>(self) -> Option<W> {
        self.check(W::parse_or_hint(&self.text()?))
    }

    pub(crate) fn parse<T: FromStr<Err = String>>(self) -> Option<T> {
        self.check(self.text()?.parse())
    }

    pub(crate) fn pointer(self) -> Option<String> {
        let wanted = "a JSON pointer, which starts with a slash, as in \"/customer/name\"";
        self.expect(
            self.as_str()
                .filter(|text| pointer::is_valid(text))
                .map(str::to_owned),
            wanted,
        )
    }

    /// Text that must be one of `names`, each the name of some `thing`.
    pub(crate) fn one_of<'n>(
        self,
        thing: &str,
        names: impl IntoIterator<Item = &'n str> + Clone,
    ) -> Option<String> {
        let name = self.text()?;
        if !names.clone().into_iter().any(|known| known == name) {
            self.error(format!(
                "there is no {thing} `{name}`: {}",
                choose_from(&name, names)
            ));
            return None;
        }
        Some(name)
    }

    pub(crate) fn list(self) -> Vec<Self> {
        let items = self.expect(
            self.value.get_ref().as_array(),
            "a list in [brackets], or [[double]] brackets for tables",
        );
        items
            .into_iter()
            .flatten()
            .map(|value| Self { value, ..self })
            .collect()
    }

    pub(crate) fn entries(self) -> Vec<Self> {
        let table = self.expect(self.value.get_ref().as_table(), "a table");
        let mut entries: Vec<_> = table.into_iter().flatten().collect();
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

    pub(crate) fn table(self, keys: &[&str]) -> Option<Table<'a>> {
        let entries = self.entries();
        for unknown in entries.iter().filter(|item| !keys.contains(&item.name)) {
            let hint = choose_from(unknown.name, keys.iter().copied());
            unknown.error(format!(
                "`{}` is not a key of {}: {hint}",
                unknown.name,
                self.title()
            ));
        }
        self.is_table().then_some(Table {
            item: self,
            entries,
        })
    }

    pub(crate) fn json(self) -> Value {
        match self.value.get_ref() {
            DeValue::String(text) => text.as_ref().into(),
            DeValue::Boolean(flag) => (*flag).into(),
            DeValue::Datetime(time) => time.to_string().into(),
            DeValue::Integer(integer) => {
                let number = i128::from_str_radix(integer.as_str(), integer.radix())
                    .ok()
                    .and_then(Number::from_i128);
                number.map_or(Value::Null, Value::Number)
            }
            DeValue::Float(float) => match json::parse(float.as_str().trim_start_matches('+')) {
                Ok(parsed) => parsed.value,
                Err(_) => {
                    self.error(format!("{} must be a finite number", self.title()));
                    Value::Null
                }
            },
            DeValue::Array(_) => self.list().into_iter().map(Self::json).collect(),
            DeValue::Table(_) => self
                .entries()
                .into_iter()
                .map(|item| (item.name, item.json()))
                .collect(),
        }
    }
}
