//! What an import finds amiss in its records, and what it does about a broken one.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use repeval_core::text::excerpt;
use repeval_core::{Cases, Untidiness};
use serde::{Deserialize, Serialize};

use super::{ImportError, ImportOptions};

/// Reports keep the first cases, so each must be short.
const MAX_CASE_CHARS: usize = 240;

/// Where a record stands.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Origin {
    /// An index into the files of replies. `None` for the file of tasks.
    pub(super) file: Option<usize>,
    pub(super) number: u64,
}

pub(super) struct Findings {
    files: Vec<PathBuf>,
    tasks_file: PathBuf,
    skips_broken: bool,
    pub(super) untidy: BTreeMap<Untidiness, Cases>,
}

impl Findings {
    pub(super) fn new(options: &ImportOptions) -> Self {
        Self {
            files: options.files.clone(),
            tasks_file: options.tasks.clone().unwrap_or_default(),
            skips_broken: options.skip_broken,
            untidy: BTreeMap::new(),
        }
    }

    pub(super) fn path(&self, origin: Origin) -> &Path {
        origin
            .file
            .map_or(&self.tasks_file, |file| &self.files[file])
    }

    /// `FILE:LINE`, without the folder, which a run does not keep.
    pub(super) fn place(&self, origin: Origin) -> String {
        let name = self.path(origin).file_name().unwrap_or_default();
        format!("{}:{}", name.display(), origin.number)
    }

    pub(super) fn note(&mut self, kind: Untidiness, case: impl FnOnce() -> String) {
        let cases = self.untidy.entry(kind).or_default();
        cases.add(|| excerpt(&case(), MAX_CASE_CHARS).into_owned());
    }

    /// Ends the import, unless the user has asked to skip such records.
    pub(super) fn broken(&mut self, origin: Origin, reason: String) -> Result<(), ImportError> {
        if !self.skips_broken {
            let place = format!("{}:{}", self.path(origin).display(), origin.number);
            return Err(ImportError::Broken { place, reason });
        }
        let place = self.place(origin);
        self.note(Untidiness::BrokenRecord, || format!("{place}: {reason}"));
        Ok(())
    }

    /// With the wrong ids, every valid reply would pass, for want of a label.
    pub(super) fn check_some_task_was_met(&self, tasks: u64) -> Result<(), ImportError> {
        let Some(strangers) = self.untidy.get(&Untidiness::RecordWithoutTask) else {
            return Ok(());
        };
        if strangers.count < tasks {
            return Ok(());
        }
        let unmet = self.untidy.get(&Untidiness::TaskWithoutRecord);
        Err(ImportError::NoTaskMet {
            of_record: strangers.first.first().cloned().unwrap_or_default(),
            of_tasks: match unmet.and_then(|cases| cases.first.first()) {
                Some(id) => format!(", and the tasks such as `{id}`"),
                None => ", and that file has no task".to_owned(),
            },
        })
    }

    /// For an import that has come to no trial.
    pub(super) fn nothing_left(&self) -> ImportError {
        let first = self.untidy.values().find_map(|cases| cases.first.first());
        ImportError::NothingLeft(first.cloned().unwrap_or_default())
    }
}
