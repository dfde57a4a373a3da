//! The files that this process would remove in good order, for when it has to leave at once.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, mem};

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Lists a file until it is dropped. Its owner still removes the file in the usual case.
pub(crate) struct Transient(PathBuf);

impl Transient {
    pub(crate) fn new(path: &Path) -> Self {
        paths().push(path.to_owned());
        Self(path.to_owned())
    }
}

impl Drop for Transient {
    fn drop(&mut self) {
        paths().retain(|path| *path != self.0);
    }
}

/// Removes this process's drafts and lock files. It must exit next: any thread that goes on to make
/// or to drop such a file waits for ever.
pub fn remove_transient_files() {
    let paths = paths();
    // A draft goes before the lock that guards it.
    for path in paths.iter().rev() {
        let _ = fs::remove_file(path);
    }
    mem::forget(paths);
}

fn paths() -> MutexGuard<'static, Vec<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}
