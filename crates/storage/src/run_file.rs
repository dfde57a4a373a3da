//! An open run, and what it says of itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repeval_core::{Experiment, FrozenFile, Limits, Shard, Spending, Status, sha256};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use crate::columns::{Json, Typed};
use crate::error::InFile;
use crate::{Error, Lock, Result, TOOL_VERSION, database, now};

pub struct RunFile {
    pub(crate) connection: Connection,
    path: PathBuf,
    pub experiment: Arc<Experiment>,
    pub suite_hash: String,
    pub tool_version: String,
    pub created_at: String,
    /// The share of the plan that this file runs, unless that is all of it.
    pub shard: Option<Shard>,
    suite_folder: PathBuf,
}

/// Trials by status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Counts {
    pub replied: u64,
    pub errors: u64,
    pub pending: u64,
}

impl Counts {
    pub fn total(&self) -> u64 {
        self.replied + self.errors + self.pending
    }

    pub fn add(&mut self, status: Status) {
        match status {
            Status::Replied => self.replied += 1,
            Status::Error => self.errors += 1,
            Status::Pending => self.pending += 1,
        }
    }
}

/// How one `run` or `resume` operated.
#[derive(Clone, Debug)]
pub struct Launch {
    pub limits: Limits,
    /// By model.
    pub base_urls: BTreeMap<String, String>,
}

impl RunFile {
    pub fn open(path: &Path) -> Result<Self> {
        Self::with_connection(path, database::open_checked(path)?)
    }

    /// Whether `path` is a run file of any version, by its header alone.
    pub fn is_one(path: &Path) -> bool {
        !matches!(database::check_header(path), Err(Error::NotARun(_) | Error::Io { .. }))
    }

    /// A run's suite name and time of creation, without the cost of checking the whole file.
    pub fn peek(path: &Path) -> Result<(String, String)> {
        database::check_header(path)?;
        database::open(path)?.query_row("SELECT name, created_at FROM run", [], |row| row.try_into()).in_file(path)
    }

    /// The same run, for another thread.
    pub fn reopen(&self) -> Result<Self> {
        Self::with_connection(&self.path, database::open(&self.path)?)
    }

    pub(crate) fn with_connection(path: &Path, connection: Connection) -> Result<Self> {
        let sql = "SELECT experiment, suite_hash, tool_version, created_at, suite_folder FROM run";
        let read = |row: &Row<'_>| {
            Ok((row.json::<Experiment>(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get::<_, String>(4)?))
        };
        let (experiment, suite_hash, tool_version, created_at, folder) =
            connection.query_row(sql, [], read).in_file(path)?;
        if experiment
            .cells
            .iter()
            .any(|cell| cell.model >= experiment.models.len() || cell.condition >= experiment.conditions.len())
        {
            return Err(Error::damaged(path, "a cell names a model or condition that the run lacks"));
        }
        let suite_folder = path.with_file_name("").join(folder);
        let (index, count) =
            connection.query_row("SELECT shard, shards FROM run", [], |row| row.try_into()).in_file(path)?;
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
            .and_then(|()| self.connection.query_row("SELECT id FROM run", [], |_| Ok(())))
            .in_file(&self.path)?;
        Ok(self)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The file's name without its ending.
    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn counts(&self) -> Result<Counts> {
        let sql = "SELECT count(final_call), count(error_cause), count(*) FROM measured_trial";
        let counts = |row: &Row<'_>| {
            let (replied, errors, total): (u64, u64, u64) = row.try_into()?;
            Ok(Counts { replied, errors, pending: total.saturating_sub(replied + errors) })
        };
        self.connection.query_row(sql, [], counts).in_file(&self.path)
    }

    /// The indexes of the models that have pending trials or, if those count, errors.
    pub fn models_with_work(&self, errors_count: bool) -> Result<Vec<usize>> {
        let sql = "SELECT cell FROM measured_trial WHERE status = 'pending' OR (?1 AND error_message IS NOT NULL)
                   UNION SELECT cell FROM trial WHERE preflight AND (status = 'pending' OR (?1 AND status = 'error'))
                   UNION SELECT cell FROM call CROSS JOIN trial ON position = call.trial WHERE state = 'sent' AND batch IS NOT NULL";
        let cells = self.all(sql, [errors_count], |row| row.index(0, self.experiment.cells.len()))?;
        let models: std::collections::BTreeSet<_> =
            cells.into_iter().map(|cell| self.experiment.cells[cell].model).collect();
        Ok(models.into_iter().collect())
    }

    /// Trials that have a first reply, and whose repair got none.
    pub fn unanswered_repairs(&self) -> Result<u64> {
        if self.experiment.conditions.iter().all(|condition| condition.repairs == 0) {
            return Ok(0);
        }
        let sql = "SELECT count(*) FROM measured_trial WHERE status = 'replied' AND error_message IS NOT NULL";
        self.connection.query_row(sql, [], |row| row.get(0)).in_file(&self.path)
    }

    /// A request that was refused for what it holds would be refused again.
    pub fn has_errors_worth_retrying(&self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM measured_trial
                              WHERE error_message IS NOT NULL AND error_cause IS NOT 'request_rejected')";
        self.connection.query_row(sql, [], |row| row.get(0)).in_file(&self.path)
    }

    /// The cells whose preflight brought no usable reply, each with what it brought instead.
    pub fn left_out(&self) -> Result<Vec<(usize, String)>> {
        let cells = self.experiment.cells.len();
        self.all("SELECT cell, evidence FROM left_out_cells ORDER BY cell", [], |row| {
            Ok((row.index(0, cells)?, row.get(1)?))
        })
    }

    /// All that counts against the run's budget.
    pub fn spending(&self) -> Result<Spending> {
        self.spending_on("NOT reused")
    }

    pub(crate) fn spending_on(&self, calls: &str) -> Result<Spending> {
        let mut spending = Spending::default();
        self.each(
            &format!("SELECT cost_usd, allowance_usd FROM call WHERE {calls}"),
            [],
            |row| Ok((row.money(0)?, row.money(1)?)),
            |(cost, allowance)| {
                spending.add_call(cost, allowance);
                Ok::<_, Error>(())
            },
        )?;
        Ok(spending)
    }

    pub fn last_launch(&self) -> Result<Option<Launch>> {
        let sql = "SELECT limits, base_urls FROM launch ORDER BY id DESC LIMIT 1";
        let launch = |row: &Row<'_>| Ok(Launch { limits: row.json(0)?, base_urls: row.json(1)? });
        self.connection.query_row(sql, [], launch).optional().in_file(&self.path)
    }

    /// Records a launch. Calls still in flight become lost, and their number is returned. Those in batches are kept if
    /// the launch will collect them.
    pub fn begin_launch(&self, _lock: &Lock, launch: &Launch) -> Result<usize> {
        let record = || {
            let transaction = self.connection.unchecked_transaction()?;
            transaction.execute(
                "INSERT INTO launch (started_at, tool_version, limits, base_urls) VALUES (?, ?, ?, ?)",
                params![now(), TOOL_VERSION, Json(&launch.limits), Json(&launch.base_urls)],
            )?;
            let sql = "UPDATE call SET state = 'lost', error = 'lost: the run ended while this call was in flight' WHERE state = 'sent' AND (batch IS NULL OR NOT ?)";
            let lost = transaction.execute(sql, [launch.limits.batch])?;
            transaction.commit().map(|()| lost)
        };
        record().in_file(&self.path)
    }

    /// The suite's files that now differ from their frozen copies. None if the suite is not there at all.
    pub fn changed_suite_files(&self) -> Result<Vec<String>> {
        let frozen = |row: &Row<'_>| Ok((FrozenFile { path: row.get(0)?, sha256: row.get(1)? }, row.get::<_, u64>(2)?));
        let files = self.all(
            "SELECT path, sha256, length(bytes) FROM file JOIN blob USING (sha256) WHERE scoring = 1",
            [],
            frozen,
        )?;
        let on_disk = |file: &FrozenFile| self.suite_folder.join(&file.path);
        if !files.iter().any(|(file, _)| on_disk(file).is_file()) {
            return Ok(Vec::new());
        }
        let is_unchanged = |file: &FrozenFile, size: u64| {
            on_disk(file).metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() == size)
                && std::fs::read(on_disk(file)).is_ok_and(|bytes| sha256(bytes) == file.sha256)
        };
        Ok(files.into_iter().filter(|(file, size)| !is_unchanged(file, *size)).map(|(file, _)| file.path).collect())
    }

    pub fn content(&self, file: &FrozenFile) -> Result<Vec<u8>> {
        self.blob(&file.sha256)?
            .ok_or_else(|| Error::damaged(&self.path, format!("its copy of {} is missing", file.path)))
    }

    pub fn blob(&self, sha256: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.all("SELECT bytes FROM blob WHERE sha256 = ?", [sha256], |row| row.get(0))?.pop())
    }

    /// The path in the suite of a frozen file.
    pub fn file_name(&self, sha256: &str) -> Result<String> {
        Ok(self
            .all("SELECT path FROM file WHERE sha256 = ? LIMIT 1", [sha256], |row| row.get(0))?
            .pop()
            .unwrap_or_default())
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let query =
            || self.connection.prepare_cached(sql)?.query_map(parameters, read)?.collect::<rusqlite::Result<_>>();
        query().in_file(&self.path)
    }

    /// Streams rows, so that memory does not grow with the run.
    pub(crate) fn each<T, E: From<Error>>(
        &self,
        sql: &str,
        parameters: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
        mut visit: impl FnMut(T) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut statement = self.connection.prepare_cached(sql).in_file(&self.path)?;
        statement.query_map(parameters, read).in_file(&self.path)?.try_for_each(|row| visit(row.in_file(&self.path)?))
    }
}
