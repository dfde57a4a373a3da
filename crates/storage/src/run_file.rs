//! An open run, and what it says of itself.

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use repeval_core::{Experiment, Shard};

use crate::columns::Columns;
use crate::database::Database;
use crate::database::header::Header;
use crate::{Error, Result};

pub struct RunFile {
    pub experiment: Arc<Experiment>,
    pub suite_hash: String,
    /// Of the repeval that made the run.
    pub tool_version: String,
    pub created_at: String,
    /// The share of the plan that this file runs, unless that is all of it.
    pub shard: Option<Shard>,
    /// Where the suite is, if it has not moved apart from the run.
    pub suite_folder: PathBuf,
    pub(crate) database: Database,
    /// Empty while a scan has them.
    pub(crate) helpers: Cell<Vec<RunFile>>,
}

/// What tells one run from another, when choosing among many.
pub struct RunHeading {
    /// The suite's name.
    pub suite: String,
    pub created_at: String,
}

impl RunFile {
    /// Opens a run of any format up to this version's. One of an older format is left as it is
    /// until a method that takes the [`Lock`](crate::Lock) has stored something.
    pub fn open(path: &Path) -> Result<Self> {
        Self::load(Database::open(path)?)
    }

    /// Whether `path` is a run file of any version, by its header alone.
    pub fn is_one(path: &Path) -> bool {
        !matches!(
            Header::read(path),
            Err(Error::NotARun(_) | Error::Io { .. })
        )
    }

    /// Reads a run's heading, without the cost of checking the whole file.
    pub fn peek(path: &Path) -> Result<RunHeading> {
        let database = Database::open_to_peek(path)?;
        database.one("SELECT name, created_at FROM run", [], |row| {
            Ok(RunHeading {
                suite: row.get()?,
                created_at: row.get()?,
            })
        })
    }

    /// The same run, for another thread. If this one has yet to write, the other must be dropped
    /// before it does: on a run of an older format, the other would not see the writes.
    pub fn reopen(&self) -> Result<Self> {
        Self::load(self.database.reopen()?)
    }

    /// The time up to which the run is whole, if it was never closed and has lost its log.
    pub fn whole_until(&self) -> Result<Option<String>> {
        self.database.whole_until()
    }

    pub fn path(&self) -> &Path {
        self.database.path()
    }

    /// The file's name without its ending.
    pub fn name(&self) -> String {
        name_of(self.path())
    }

    pub(crate) fn load(database: Database) -> Result<Self> {
        let sql = "
            SELECT experiment, suite_hash, tool_version, created_at, suite_folder, shard, shards
            FROM run";
        let row = database.one(sql, [], read_run)?;
        let path = database.path();
        if !has_what_its_cells_name(&row.experiment) {
            let problem = "a cell names a model or condition that the run lacks";
            return Err(Error::damaged(path, problem));
        }
        Ok(Self {
            experiment: Arc::new(row.experiment),
            suite_hash: row.suite_hash,
            tool_version: row.tool_version,
            created_at: row.created_at,
            shard: (row.shard.count > 1).then_some(row.shard),
            suite_folder: path.with_file_name(row.suite_folder),
            database,
            helpers: Cell::default(),
        })
    }
}

pub(crate) fn name_of(run: &Path) -> String {
    let stem = run.file_stem().unwrap_or_default();
    stem.to_string_lossy().into_owned()
}

struct RunRow {
    experiment: Experiment,
    suite_hash: String,
    tool_version: String,
    created_at: String,
    /// As seen from the run's own folder.
    suite_folder: String,
    shard: Shard,
}

fn read_run(row: &mut Columns<'_>) -> rusqlite::Result<RunRow> {
    Ok(RunRow {
        experiment: row.json()?,
        suite_hash: row.get()?,
        tool_version: row.get()?,
        created_at: row.get()?,
        suite_folder: row.get()?,
        shard: Shard {
            index: row.get()?,
            count: row.get()?,
        },
    })
}

fn has_what_its_cells_name(experiment: &Experiment) -> bool {
    experiment.cells.iter().all(|cell| {
        cell.model < experiment.models.len() && cell.condition < experiment.conditions.len()
    })
}
