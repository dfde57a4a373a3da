//! One value of an exported row, as text that any format can take without a copy.

use std::borrow::Cow;
use std::fmt::Display;

use repeval_core::{Word, json};
use serde::Serialize;
use serde_json::Value;

use super::columns::Kind;

pub(super) enum Cell<'a> {
    Null,
    Text(Cow<'a, str>),
    /// Numbers and booleans too.
    Json(Cow<'a, str>),
}

impl<'a> Cell<'a> {
    pub(super) fn of_value(kind: Kind, value: &'a Value) -> Self {
        match value {
            Value::String(text) if kind != Kind::Json => Self::text(text.as_str()),
            other => Self::json(other),
        }
    }

    pub(super) fn text(text: impl Into<Option<&'a str>>) -> Self {
        text.into()
            .map_or(Self::Null, |text| Self::Text(text.into()))
    }

    pub(super) fn word(word: Option<impl Word>) -> Self {
        Self::text(word.map(Word::as_str))
    }

    pub(super) fn shown(value: Option<impl Display>) -> Self {
        value.map_or(Self::Null, |value| Self::Text(value.to_string().into()))
    }

    pub(super) fn json(value: &impl Serialize) -> Self {
        Self::json_text(json::to_text(value))
    }

    pub(super) fn json_text(text: impl Into<Cow<'a, str>>) -> Self {
        match text.into() {
            text if text == "null" => Self::Null,
            text => Self::Json(text),
        }
    }

    pub(super) fn number(number: Option<u64>) -> Self {
        number.map_or(Self::Null, |number| Self::Json(number.to_string().into()))
    }

    pub(super) fn boolean(value: Option<bool>) -> Self {
        match value {
            Some(true) => Self::Json("true".into()),
            Some(false) => Self::Json("false".into()),
            None => Self::Null,
        }
    }

    /// `None` for null.
    pub(super) fn into_content(self) -> Option<String> {
        match self {
            Self::Null => None,
            Self::Text(text) | Self::Json(text) => Some(text.into_owned()),
        }
    }
}
