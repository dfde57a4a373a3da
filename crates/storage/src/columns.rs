//! How the shared types are held in columns, and how a query's rows are read.

use repeval_core::{Usd, Word, json};
use rusqlite::types::{FromSql, FromSqlError, FromSqlResult, ToSqlOutput, ValueRef};
use rusqlite::{Connection, Params, Row, ToSql, params_from_iter};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

/// A value stored as JSON text.
pub(crate) struct Json<T>(pub(crate) T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(json::to_text(&self.0).into())
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let parsed = serde_json::from_str(value.as_str()?).map_err(unreadable)?;
        Ok(Self(parsed))
    }
}

/// An amount stored as decimal text, which is exact.
pub(crate) struct Money(pub(crate) Usd);

impl ToSql for Money {
    fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
        Ok(self.0.to_string().into())
    }
}

/// Reads a row's columns one after another, in the order that its query names them. A struct that
/// is filled from one must therefore list its fields in the query's order.
pub(crate) struct Columns<'a> {
    row: &'a Row<'a>,
    next: usize,
}

impl<'a> Columns<'a> {
    pub(crate) fn of(row: &'a Row<'a>) -> Self {
        Self { row, next: 0 }
    }

    /// Steps over the next column, and returns its number.
    fn advance(&mut self) -> usize {
        let column = self.next;
        self.next += 1;
        column
    }

    /// The value as SQLite holds it, without a copy.
    pub(crate) fn raw(&mut self) -> rusqlite::Result<ValueRef<'a>> {
        let column = self.advance();
        self.row.get_ref(column)
    }

    pub(crate) fn get<T: FromSql>(&mut self) -> rusqlite::Result<T> {
        let column = self.advance();
        self.row.get(column)
    }

    pub(crate) fn text(&mut self) -> rusqlite::Result<&'a str> {
        Ok(self.raw()?.as_str()?)
    }

    pub(crate) fn maybe_text(&mut self) -> rusqlite::Result<Option<&'a str>> {
        Ok(self.raw()?.as_str_or_null()?)
    }

    /// JSON that is checked, and left as text.
    pub(crate) fn json_text(&mut self) -> rusqlite::Result<Option<&'a str>> {
        let text = self.maybe_text()?;
        if let Some(text) = text {
            serde_json::from_str::<IgnoredAny>(text).map_err(unreadable)?;
        }
        Ok(text)
    }

    pub(crate) fn json<T: DeserializeOwned>(&mut self) -> rusqlite::Result<T> {
        let Json(value) = self.get()?;
        Ok(value)
    }

    pub(crate) fn maybe_json<T: DeserializeOwned>(&mut self) -> rusqlite::Result<Option<T>> {
        let stored: Option<Json<T>> = self.get()?;
        Ok(stored.map(|Json(value)| value))
    }

    pub(crate) fn word<W: Word>(&mut self) -> rusqlite::Result<W> {
        Ok(self.maybe_word()?.ok_or(FromSqlError::InvalidType)?)
    }

    pub(crate) fn maybe_word<W: Word>(&mut self) -> rusqlite::Result<Option<W>> {
        let Some(text) = self.maybe_text()? else {
            return Ok(None);
        };
        let word = W::parse_or_hint(text).map_err(unreadable)?;
        Ok(Some(word))
    }

    pub(crate) fn money(&mut self) -> rusqlite::Result<Option<Usd>> {
        let Some(text) = self.maybe_text()? else {
            return Ok(None);
        };
        let amount = text.parse::<Usd>().map_err(unreadable)?;
        Ok(Some(amount))
    }

    /// A body, which need not be UTF-8.
    pub(crate) fn lossy_text(&mut self) -> rusqlite::Result<Option<String>> {
        let bytes = self.raw()?.as_bytes_or_null()?;
        Ok(bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
    }

    /// An index into a list of `length` things.
    pub(crate) fn index(&mut self, length: usize) -> rusqlite::Result<usize> {
        let column = self.advance();
        let index: usize = self.row.get(column)?;
        if index >= length {
            return Err(rusqlite::Error::IntegralValueOutOfRange(
                column,
                index as i64,
            ));
        }
        Ok(index)
    }
}

fn unreadable(reason: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> FromSqlError {
    FromSqlError::Other(reason.into())
}

/// Runs statements through the connection's cache, so that one in a loop is prepared once.
pub(crate) trait Statements {
    /// The first row, which must exist.
    fn one<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnOnce(&mut Columns<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T>;

    fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&mut Columns<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>>;

    /// A statement that returns no rows.
    fn change(&self, sql: &str, parameters: impl Params) -> rusqlite::Result<()>;

    /// Like [`Self::change`], for a statement that runs for every trial. The parameters must come
    /// in the statement's order, since looking them up by name costs as much as running it.
    fn change_in_order(&self, sql: &str, parameters: &[(&str, &dyn ToSql)])
    -> rusqlite::Result<()>;
}

impl Statements for Connection {
    fn one<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnOnce(&mut Columns<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        let mut statement = self.prepare_cached(sql)?;
        statement.query_row(parameters, |row| read(&mut Columns::of(row)))
    }

    fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        mut read: impl FnMut(&mut Columns<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Vec<T>> {
        let mut statement = self.prepare_cached(sql)?;
        let rows = statement.query_map(parameters, |row| read(&mut Columns::of(row)))?;
        rows.collect()
    }

    fn change(&self, sql: &str, parameters: impl Params) -> rusqlite::Result<()> {
        self.prepare_cached(sql)?.execute(parameters)?;
        Ok(())
    }

    fn change_in_order(
        &self,
        sql: &str,
        parameters: &[(&str, &dyn ToSql)],
    ) -> rusqlite::Result<()> {
        let mut statement = self.prepare_cached(sql)?;
        for (number, (name, _)) in (1..).zip(parameters) {
            debug_assert_eq!(statement.parameter_name(number), Some(*name));
        }
        statement.execute(params_from_iter(parameters.iter().map(|(_, value)| value)))?;
        Ok(())
    }
}
