//! Queries of an open run.

use rusqlite::{Connection, OptionalExtension, Params};

use super::{Access, Database};
use crate::columns::{Columns, Statements};
use crate::error::InFile;
use crate::{Error, Result};

impl Database {
    pub(crate) fn read<T>(
        &self,
        queries: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let result = queries(&self.connection.borrow());
        self.check_unchanged()?;
        result.in_file(&self.path)
    }

    /// The first row, which must exist.
    pub(crate) fn one<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnOnce(&mut Columns<'_>) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.read(|connection| connection.one(sql, parameters, read))
    }

    pub(crate) fn maybe_one<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnOnce(&mut Columns<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.read(|connection| connection.one(sql, parameters, read).optional())
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&mut Columns<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.read(|connection| connection.all(sql, parameters, read))
    }

    /// Streams rows, so that memory does not grow with the run. Stops if `visit` fails.
    pub(crate) fn each<T, E: From<Error>>(
        &self,
        sql: &str,
        parameters: impl Params,
        mut read: impl FnMut(&mut Columns<'_>) -> rusqlite::Result<T>,
        mut visit: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(), E> {
        self.read(|connection| {
            let mut statement = connection.prepare_cached(sql)?;
            let mut rows = statement.query(parameters)?;
            while let Some(row) = rows.next()? {
                let value = read(&mut Columns::of(row))?;
                if let Err(error) = visit(value) {
                    return Ok(Err(error));
                }
            }
            Ok(Ok(()))
        })?
    }

    fn check_unchanged(&self) -> Result<()> {
        let Access::Untouched(untouched) = self.access.get() else {
            return Ok(());
        };
        // A query made for each row of another is covered by the check that follows the outer one.
        if self.connection.borrow().is_busy() {
            return Ok(());
        }
        untouched.check_unchanged(&self.path)
    }
}
