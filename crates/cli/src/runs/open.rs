//! The two ways to open a run: to read it, or as its one writer.

use std::path::Path;

use repeval_storage::{Lock, RunFile};

use super::locate::locate;
use crate::event::Warning;
use crate::{Error, Events};

/// A run, with the right to write to it.
pub(crate) struct LockedRun {
    pub(crate) run: RunFile,
    pub(crate) lock: Lock,
}

pub(crate) fn open_to_read(path: &Path, events: &Events) -> repeval_storage::Result<RunFile> {
    let run = RunFile::open(path)?;
    if let Some(whole_until) = run.whole_until()? {
        events.warn(Warning::LogLost {
            run: path.to_owned(),
            whole_until,
            pending: run.counts()?.pending,
        });
    }
    Ok(run)
}

/// `name` is as [`locate`] takes it.
pub(crate) fn open_to_write(name: &str, events: &Events) -> Result<LockedRun, Error> {
    let run = open_to_read(&locate(name, events)?, events)?;
    let lock = Lock::acquire(run.path())?;
    Ok(LockedRun { run, lock })
}

/// The run as it is at this moment, though another process may go on writing to it.
pub(crate) fn snapshot(path: &Path, events: &Events) -> repeval_storage::Result<RunFile> {
    open_to_read(path, events)?.snapshot()
}

/// A [`snapshot`] of the run that `name` stands for.
pub(crate) fn snapshot_named(name: &str, events: &Events) -> Result<RunFile, Error> {
    Ok(snapshot(&locate(name, events)?, events)?)
}

/// For a table, which has no place of its own to say so.
pub(crate) fn mention_subset(run: &RunFile, events: &Events) {
    for note in run.experiment.subset_notes(&run.name()) {
        events.warn(Warning::Subset(note));
    }
}
