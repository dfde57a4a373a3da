//! A run's frozen copies of its suite's files.

use repeval_core::{FrozenFile, sha256};

use crate::columns::Columns;
use crate::{Error, Result, RunFile};

impl RunFile {
    /// The suite's files that now differ from their frozen copies. None if the suite is not there at all.
    pub fn changed_suite_files(&self) -> Result<Vec<String>> {
        let frozen = |row: &mut Columns<'_>| {
            Ok((
                FrozenFile {
                    path: row.get()?,
                    sha256: row.get()?,
                },
                row.get::<u64>()?,
            ))
        };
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
            on_disk(file)
                .metadata()
                .is_ok_and(|metadata| metadata.is_file() && metadata.len() == size)
                && std::fs::read(on_disk(file)).is_ok_and(|bytes| sha256(bytes) == file.sha256)
        };
        Ok(files
            .into_iter()
            .filter(|(file, size)| !is_unchanged(file, *size))
            .map(|(file, _)| file.path)
            .collect())
    }

    pub fn content(&self, file: &FrozenFile) -> Result<Vec<u8>> {
        self.blob(&file.sha256)?.ok_or_else(|| {
            Error::damaged(self.path(), format!("its copy of {} is missing", file.path))
        })
    }

    pub fn blob(&self, sha256: &str) -> Result<Option<Vec<u8>>> {
        Ok(self
            .all("SELECT bytes FROM blob WHERE sha256 = ?", [sha256], |row| {
                row.get()
            })?
            .pop())
    }

    /// The path in the suite of a frozen file.
    pub fn file_name(&self, sha256: &str) -> Result<String> {
        Ok(self
            .all(
                "SELECT path FROM file WHERE sha256 = ? LIMIT 1",
                [sha256],
                |row| row.get(),
            )?
            .pop()
            .unwrap_or_default())
    }
}
