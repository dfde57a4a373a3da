//! Makes a new run file, from a suite, from shards or from imported records. It appears whole
//! under its name, or not at all.

mod freeze;
mod import;
mod judges;
mod merge;
mod reuse;
mod tasks;
mod transfer;

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use rusqlite::Connection;
use tempfile::NamedTempFile;

pub use self::freeze::{Adaptation, Frozen};
pub use self::import::{ImportDraft, ImportFeed, ImportedTrial};
pub use self::merge::ShardSources;
pub use self::reuse::ReuseSource;
pub use self::tasks::FrozenTask;
use crate::database::Database;
use crate::database::untouched::{INDEX_SUFFIX, LOG_SUFFIX};
use crate::error::InFile;
use crate::transient::Transient;
use crate::{Error, Lock, Result, RunFile, sidecar};

/// The run's own name follows.
const DRAFT_PREFIX: &str = ".freezing-";

/// A hidden file in the folder of the run that it will become. Dropping it removes it.
struct Draft<'a> {
    file: NamedTempFile,
    run: &'a Path,
    _listed: Transient,
}

impl<'a> Draft<'a> {
    /// An empty draft of the run that `lock` is for.
    fn new(lock: &'a Lock) -> Result<Self> {
        let run = lock.run();
        if run.symlink_metadata().is_ok() {
            return Err(Error::Exists(run.to_owned()));
        }
        remove_abandoned_drafts(run);
        let name = draft_name(run);
        let listed = Transient::new(&run.with_file_name(&name));
        let mut builder = tempfile::Builder::new();
        builder.prefix(&name).rand_bytes(0);
        repeval_system::as_any_new_file(&mut builder);
        let file = builder.tempfile_in(folder_of(run)).in_file(run)?;
        Ok(Self {
            file,
            run,
            _listed: listed,
        })
    }

    fn path(&self) -> &Path {
        self.file.path()
    }

    /// Closes `connection`, which filled the draft, and gives the draft the run's name.
    fn publish(self, connection: Connection) -> Result<RunFile> {
        let run = self.run;
        connection
            .execute_batch("PRAGMA main.journal_mode = WAL")
            .in_file(run)?;
        connection
            .close()
            .map_err(|(_, error)| error)
            .in_file(run)?;
        self.file.as_file().sync_all().in_file(run)?;

        // The log of a deleted run of this name would be played into the new one.
        for suffix in [LOG_SUFFIX, INDEX_SUFFIX] {
            let _ = fs::remove_file(sidecar(run, suffix));
        }
        self.file
            .persist_noclobber(run)
            .map_err(|failure| failure.error)
            .in_file(run)?;
        RunFile::load(Database::open_new(run)?)
    }
}

/// Unlike [`Path::parent`], this is never the empty path.
fn folder_of(run: &Path) -> PathBuf {
    Path::new(".").join(run.with_file_name(""))
}

/// A relative path, so that a published run does not show how its author's disk is laid out.
fn path_between(from: &Path, to: &Path) -> PathBuf {
    let Ok(start) = from.canonicalize() else {
        return to.to_owned();
    };
    let Ok(end) = Path::new(".").join(to).canonicalize() else {
        return to.to_owned();
    };
    let pairs = start.components().zip(end.components());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    let up = start
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir);
    let down = end.components().skip(shared);
    up.chain(down).collect()
}

/// Removes the drafts of killed processes from the folder of `run`, whose lock the caller holds.
/// A draft whose run is not locked has nobody at work on it.
fn remove_abandoned_drafts(run: &Path) {
    let _ = fs::remove_file(run.with_file_name(draft_name(run)));
    let entries = fs::read_dir(folder_of(run)).into_iter().flatten();
    for entry in entries.filter_map(Result::ok) {
        let name = entry.file_name();
        if let Some(its_run) = name
            .to_str()
            .and_then(|name| name.strip_prefix(DRAFT_PREFIX))
            && let Ok(_lock) = Lock::acquire(&run.with_file_name(its_run))
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn draft_name(run: &Path) -> OsString {
    let mut name = OsString::from(DRAFT_PREFIX);
    name.push(run.file_name().unwrap_or_default());
    name
}
