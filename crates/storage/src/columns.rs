//! How the shared types are held in columns.

use repeval_core::{Usd, Word, json};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Row, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A value stored as JSON text.
pub(crate) struct Json<T>(pub(crate) T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(json::to_text(&self.0).into())
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?)
            .map(Self)
            .map_err(|error| FromSqlError::Other(error.into()))
    }
}

pub(crate) struct Money(pub(crate) Usd);

impl ToSql for Money {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.0.to_string().into())
    }
}

/// Reads a row's columns one after another, in the order that its query names them.
pub(crate) struct Columns<'a> {
    row: &'a Row<'a>,
    read: usize,
}

impl<'a> Columns<'a> {
    pub(crate) fn of(row: &'a Row<'a>) -> Self {
        Self { row, read: 0 }
    }

    /// Without a copy.
    pub(crate) fn raw(&mut self) -> rusqlite::Result<ValueRef<'a>> {
        self.read += 1;
        self.row.get_ref(self.read - 1)
    }

    pub(crate) fn get<T: FromSql>(&mut self) -> rusqlite::Result<T> {
        self.read += 1;
        self.row.get(self.read - 1)
    }

    pub(crate) fn json<T: DeserializeOwned>(&mut self) -> rusqlite::Result<T> {
        self.get().map(|Json(value)| value)
    }

    pub(crate) fn maybe_json<T: DeserializeOwned>(&mut self) -> rusqlite::Result<Option<T>> {
        Ok(self.get::<Option<_>>()?.map(|Json(value)| value))
    }

    pub(crate) fn word<W: Word>(&mut self) -> rusqlite::Result<W> {
        Ok(self.maybe_word()?.ok_or(FromSqlError::InvalidType)?)
    }

    pub(crate) fn maybe_word<W: Word>(&mut self) -> rusqlite::Result<Option<W>> {
        Ok(self
            .raw()?
            .as_str_or_null()?
            .map(W::parse_or_hint)
            .transpose()
            .map_err(unreadable)?)
    }

    pub(crate) fn money(&mut self) -> rusqlite::Result<Option<Usd>> {
        Ok(self
            .raw()?
            .as_str_or_null()?
            .map(str::parse)
            .transpose()
            .map_err(unreadable)?)
    }

    /// A body, which need not be UTF-8.
    pub(crate) fn lossy_text(&mut self) -> rusqlite::Result<Option<String>> {
        Ok(self
            .raw()?
            .as_bytes_or_null()?
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
    }

    /// An index into a list of `length` things.
    pub(crate) fn index(&mut self, length: usize) -> rusqlite::Result<usize> {
        match self.get()? {
            index if index < length => Ok(index),
            index => Err(rusqlite::Error::IntegralValueOutOfRange(
                self.read - 1,
                index as i64,
            )),
        }
    }
}

fn unreadable(reason: String) -> FromSqlError {
    FromSqlError::Other(reason.into())
}
