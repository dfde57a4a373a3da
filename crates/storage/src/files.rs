//! A run's frozen copies of its suite's files.

use std::fs;
use std::path::Path;

use repeval_core::{FrozenFile, sha256};

use crate::{Error, Result, RunFile, ScoringId};

impl RunFile {
    /// The paths of the suite's files that differ from their frozen copies. Empty if the suite is
    /// not there at all.
    pub fn changed_suite_files(&self) -> Result<Vec<String>> {
        let files = self.suite_files()?;
        let folder = &self.suite_folder;
        let is_suite_there = files.iter().any(|file| folder.join(&file.path).is_file());
        if !is_suite_there {
            return Ok(Vec::new());
        }
        let changed = files.into_iter().filter(|file| !file.is_same_in(folder));
        Ok(changed.map(|file| file.path).collect())
    }

    pub fn content(&self, file: &FrozenFile) -> Result<Vec<u8>> {
        let Some(bytes) = self.blob(&file.sha256)? else {
            let problem = format!("its copy of {} is missing", file.path);
            return Err(Error::damaged(self.path(), problem));
        };
        Ok(bytes)
    }

    /// The content of the frozen file with this hash.
    pub fn blob(&self, sha256: &str) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT bytes FROM blob WHERE sha256 = ?";
        self.database.maybe_one(sql, [sha256], |row| row.get())
    }

    /// The path in the suite of the frozen file with this hash.
    pub fn file_name(&self, sha256: &str) -> Result<String> {
        let sql = "SELECT path FROM file WHERE sha256 = ? LIMIT 1";
        let path = self.database.maybe_one(sql, [sha256], |row| row.get())?;
        Ok(path.unwrap_or_default())
    }

    fn suite_files(&self) -> Result<Vec<SuiteFile>> {
        let sql = "
            SELECT path, sha256, length(bytes)
            FROM file JOIN blob USING (sha256)
            WHERE scoring = ?";
        self.database.all(sql, [ScoringId::FROZEN], |row| {
            Ok(SuiteFile {
                path: row.get()?,
                sha256: row.get()?,
                bytes: row.get()?,
            })
        })
    }
}

/// A file of the suite, as it was when the run was frozen.
struct SuiteFile {
    path: String,
    sha256: String,
    bytes: u64,
}

impl SuiteFile {
    /// The size is compared first, so that a path in a stranger's run cannot have us read a device
    /// or a huge file.
    fn is_same_in(&self, folder: &Path) -> bool {
        let path = folder.join(&self.path);
        let has_same_size = path
            .metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.len() == self.bytes);
        has_same_size && fs::read(&path).is_ok_and(|bytes| sha256(bytes) == self.sha256)
    }
}
