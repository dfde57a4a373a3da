//! How the shared types are held in columns.

use repeval_core::{Usd, Word, json};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Row, RowIndex, ToSql};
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
        serde_json::from_str(value.as_str()?).map(Self).map_err(|error| FromSqlError::Other(error.into()))
    }
}

struct Spelled<W>(W);

impl<W: Word> FromSql for Spelled<W> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        W::parse_or_hint(value.as_str()?).map(Self).map_err(|error| FromSqlError::Other(error.into()))
    }
}

pub(crate) struct Money(pub(crate) Usd);

impl ToSql for Money {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.0.to_string().into())
    }
}

impl FromSql for Money {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        value.as_str()?.parse().map(Self).map_err(|error: String| FromSqlError::Other(error.into()))
    }
}

pub(crate) trait Typed {
    fn json<T: DeserializeOwned>(&self, index: impl RowIndex) -> rusqlite::Result<T>;
    fn maybe_json<T: DeserializeOwned>(&self, index: impl RowIndex) -> rusqlite::Result<Option<T>>;
    fn word<W: Word>(&self, index: impl RowIndex) -> rusqlite::Result<W>;
    fn maybe_word<W: Word>(&self, index: impl RowIndex) -> rusqlite::Result<Option<W>>;
    fn money(&self, index: impl RowIndex) -> rusqlite::Result<Option<Usd>>;
    /// An index into a list of `length` things.
    fn index(&self, index: usize, length: usize) -> rusqlite::Result<usize>;
}

impl Typed for Row<'_> {
    fn json<T: DeserializeOwned>(&self, index: impl RowIndex) -> rusqlite::Result<T> {
        self.get(index).map(|Json(value)| value)
    }

    fn maybe_json<T: DeserializeOwned>(&self, index: impl RowIndex) -> rusqlite::Result<Option<T>> {
        Ok(self.get::<_, Option<_>>(index)?.map(|Json(value)| value))
    }

    fn word<W: Word>(&self, index: impl RowIndex) -> rusqlite::Result<W> {
        self.get(index).map(|Spelled(word)| word)
    }

    fn maybe_word<W: Word>(&self, index: impl RowIndex) -> rusqlite::Result<Option<W>> {
        Ok(self.get::<_, Option<_>>(index)?.map(|Spelled(word)| word))
    }

    fn money(&self, index: impl RowIndex) -> rusqlite::Result<Option<Usd>> {
        Ok(self.get::<_, Option<_>>(index)?.map(|Money(amount)| amount))
    }

    fn index(&self, index: usize, length: usize) -> rusqlite::Result<usize> {
        let value: usize = self.get(index)?;
        if value < length { Ok(value) } else { Err(rusqlite::Error::IntegralValueOutOfRange(index, value as i64)) }
    }
}
