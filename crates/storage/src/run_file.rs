//! An open run, and what it says of itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use repeval_core::{Experiment, Shard};
use rusqlite::{Connection, Params};

use crate::columns::{Columns, Json};
use crate::error::InFile;
use crate::{Error, Result, database};

pub struct RunFile {
    pub(crate) connection: Connection,
    path: PathBuf,
    pub experiment: Arc<Experiment>,
    pub suite_hash: String,
    pub tool_version: String,
    pub created_at: String,
    /// The share of the plan that this file runs, unless that is all of it.
    pub shard: Option<Shard>,
    pub(crate) suite_folder: PathBuf,
}

impl RunFile {
    pub fn open(path: &Path) -> Result<Self> {
        Self::with_connection(path, database::open_checked(path)?)
    }

    /// Whether `path` is a run file of any version, by its header alone.
    pub fn is_one(path: &Path) -> bool {
        !matches!(
            database::check_header(path),
            Err(Error::NotARun(_) | Error::Io { .. })
        )
    }

    /// A run's suite name and time of creation, without the cost of checking the whole file.
    pub fn peek(path: &Path) -> Result<(String, String)> {
        database::check_header(path)?;
        database::open(path)?
            .query_row("SELECT name, created_at FROM run", [], |row| row.try_into())
            .in_file(path)
    }

    /// The same run, for another thread.
    pub fn reopen(&self) -> Result<Self> {
        Self::with_connection(&self.path, database::open(&self.path)?)
    }

    pub(crate) fn with_connection(path: &Path, connection: Connection) -> Result<Self> {
        let sql = "SELECT experiment, suite_hash, tool_version, created_at, suite_folder, shard, shards FROM run";
        let (
            Json::<Experiment>(experiment),
            suite_hash,
            tool_version,
            created_at,
            folder,
            index,
            count,
        ): (_, _, _, _, String, _, _) = connection
            .query_row(sql, [], |row| row.try_into())
            .in_file(path)?;
        if experiment.cells.iter().any(|cell| {
            cell.model >= experiment.models.len() || cell.condition >= experiment.conditions.len()
        }) {
            return Err(Error::damaged(
                path,
                "a cell names a model or condition that the run lacks",
            ));
        }
        let suite_folder = path.with_file_name("").join(folder);
        Ok(Self {
            connection,
            path: path.to_owned(),
            experiment: experiment.into(),
            suite_hash,
            tool_version,
            created_at,
            shard: (count > 1).then_some(Shard { index, count }),
            suite_folder,
        })
    }

    /// From here on, every query sees the run as it is now, though another process goes on writing.
    pub fn snapshot(self) -> Result<Self> {
        self.connection
            .execute_batch("BEGIN")
            .and_then(|()| {
                self.connection
                    .query_row("SELECT id FROM run", [], |_| Ok(()))
            })
            .in_file(&self.path)?;
        Ok(self)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's name without its ending.
    pub fn name(&self) -> String {
        self.path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    pub(crate) fn one<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnOnce(&mut Columns<'_>) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        self.connection
            .prepare_cached(sql)?
            .query_row(parameters, |row| read(&mut Columns::of(row)))
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&mut Columns<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, parameters, read, |row| {
            rows.push(row);
            Ok::<_, Error>(())
        })?;
        Ok(rows)
    }

    /// Streams rows, so that memory does not grow with the run.
    pub(crate) fn each<T, E: From<Error>>(
        &self,
        sql: &str,
        parameters: impl Params,
        mut read: impl FnMut(&mut Columns<'_>) -> rusqlite::Result<T>,
        mut visit: impl FnMut(T) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut statement = self.connection.prepare_cached(sql).in_file(&self.path)?;
        let rows = statement.query_map(parameters, |row| read(&mut Columns::of(row)));
        rows.in_file(&self.path)?
            .try_for_each(|row| visit(row.in_file(&self.path)?))
    }
}
