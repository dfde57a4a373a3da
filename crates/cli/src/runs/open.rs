//! The two ways to open a run: to read it, or as its one writer.

use std::path::Path;

use repeval_storage::{Lock, Result, RunFile};

/// A run, with the right to write to it.
pub(crate) struct LockedRun {
    pub(crate) run: RunFile,
    pub(crate) lock: Lock,
}

pub(crate) fn open_to_read(path: &Path) -> Result<RunFile> {
    RunFile::open(path)
}

pub(crate) fn open_to_write(path: &Path) -> Result<LockedRun> {
    let run = RunFile::open(path)?;
    let lock = Lock::acquire(run.path())?;
    Ok(LockedRun { run, lock })
}

/// The run as it is at this moment, though another process may go on writing to it.
pub(crate) fn snapshot(path: &Path) -> Result<RunFile> {
    open_to_read(path)?.snapshot()
}
