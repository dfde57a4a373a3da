//! The files that `import` reads, as records.
//!
//! A log is read by its [`harness`]. Any other file gives rows of JSON, whatever its format, of
//! which `plain` makes records by the user's `mapping`. `fit` then holds their labels and schemas
//! against one another.

mod fit;
pub(crate) mod harness;
pub(super) mod json_rows;
mod mapping;
mod parquet_rows;
mod plain;
mod record;
mod row;
mod table_rows;
pub(super) mod values;

use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use repeval_core::{Blank, ImportedFile, SheetSettings, sha256_of_stream};
use repeval_scorer::Contract;

pub use self::fit::{RecordedSchemas, fit_labels};
pub use self::harness::BadRecord;
use self::harness::{BadLog, HEAD_BYTES, Harness, LogFile, LogNotes, Sink};
pub use self::mapping::{Key, MapError, Mapping};
use self::plain::{PlainReader, Subject};
pub use self::record::{ImportRecord, RecordedOutput, RecordedTask};
use self::row::RowText;
pub use self::values::calls_in;
use super::harnesses::HARNESSES;
use super::read_records;
use super::survey::settings_for;
use crate::problems::Log;
use crate::records::{Format, Layout, Purpose, Records};

#[derive(Debug, thiserror::Error)]
pub enum ImportFileError {
    #[error(
        "{}: no column is clearly the id, by which a record names its task; give that column the \
         title `id`",
        .0.display()
    )]
    TasksWithoutIds(PathBuf),
    #[error("cannot read {}: {reason}", .path.display())]
    CannotOpen { path: PathBuf, reason: io::Error },
    #[error("{} is not a file; name the files themselves, and save a stream to one first", .0.display())]
    NotAFile(PathBuf),
    #[error("{}: {reason}", .path.display())]
    Unreadable { path: PathBuf, reason: BadLog },
    #[error(transparent)]
    Mistakes(#[from] crate::Problems),
    #[error("--map {mapping}: no record has that path; the first has {paths}")]
    UnknownPath { mapping: String, paths: String },
    #[error("--map {0}: these files are logs, which are read without it; leave it out")]
    MapOfLog(String),
    #[error("--scorer {0}: none of these files is a log that has scorers; leave it out")]
    NoScorers(String),
}

/// Reads the files of one import in turn.
pub struct ImportReader<'a> {
    plain: PlainReader<'a>,
    mappings: &'a [Mapping],
    contract: Option<&'a Contract>,
    scorer: Option<&'a str>,
    has_scorer: bool,
}

/// Takes each row of a plain file. On `Break`, its reader returns `Ok` at once.
pub(super) type RowSink<'a> = dyn FnMut(Result<RowText<'_>, BadRecord>) -> ControlFlow<()> + 'a;

impl<'a> ImportReader<'a> {
    /// `contract` is that of the records which have none of their own.
    pub fn new(
        mappings: &'a [Mapping],
        scorer: Option<&'a str>,
        contract: Option<&'a Contract>,
    ) -> Self {
        Self {
            plain: PlainReader::new(Subject::Replies, mappings),
            mappings,
            contract,
            scorer,
            has_scorer: false,
        }
    }

    /// Gives each record of a file of replies to `sink`, until that breaks off.
    pub fn read(
        &mut self,
        path: &Path,
        sink: &mut Sink<'_>,
    ) -> Result<ImportedFile, ImportFileError> {
        let (mut file, head) = describe(path)?;
        let mut counting_sink = |mut record: Result<ImportRecord, BadRecord>| {
            if let Ok(record) = &mut record {
                file.records += 1;
                mapping::drop_unwanted(record, self.mappings);
            }
            sink(record)
        };

        let Some(harness) = harness_of(path, &head, self.mappings) else {
            let plain = &mut self.plain;
            let remarks = read_rows(path, self.mappings, self.contract, &mut |row| {
                counting_sink(row.and_then(|row| plain.read(row)))
            })?;
            return Ok(ImportedFile { remarks, ..file });
        };

        let log = LogFile {
            path,
            head: &head,
            scorer: self.scorer,
        };
        let notes = (harness.read)(log, &mut counting_sink);
        let LogNotes { scorer, remarks } = notes.map_err(|reason| unreadable(path, reason))?;
        self.has_scorer |= scorer.is_some();
        Ok(ImportedFile {
            harness: Some(harness.name.to_owned()),
            scorer,
            remarks,
            ..file
        })
    }

    /// The same for a file of tasks, whose records have only an id, a family and a task. Also
    /// returns how the columns of a table were read.
    pub fn read_tasks(
        &self,
        path: &Path,
        blank: Blank,
        sink: &mut Sink<'_>,
    ) -> Result<(ImportedFile, SheetSettings), ImportFileError> {
        let (file, _) = describe(path)?;
        let mut plain = PlainReader::new(Subject::Tasks, &[]);
        let sink: &mut RowSink<'_> = &mut |row| sink(row.and_then(|row| plain.read(row)));
        let given = &SheetSettings {
            blank,
            ..SheetSettings::default()
        };
        let mut layout = Layout {
            settings: given,
            ..Layout::of_tasks(self.contract.map(Contract::shape), &[])
        };
        match Format::of(&file.name) {
            Format::Json => {
                read_rows(path, &[], self.contract, sink)?;
                return Ok((file, SheetSettings::default()));
            }
            Format::Yaml => {}
            // A team's sheet is read as `init` reads it.
            _ => layout.purpose = Purpose::Survey,
        }
        let records = read_whole(path, &layout, sink)?;
        if records.has_made_ids {
            return Err(ImportFileError::TasksWithoutIds(path.to_owned()));
        }
        let settings = records.outline.map(|outline| settings_for(&outline, given));
        Ok((file, settings.unwrap_or_default()))
    }

    /// Fails if a flag has had no effect on any file, since it is then most likely misspelled.
    pub fn finish(self) -> Result<(), ImportFileError> {
        self.plain.check_mappings_were_met()?;
        match self.scorer {
            Some(name) if !self.has_scorer => Err(ImportFileError::NoScorers(name.to_owned())),
            _ => Ok(()),
        }
    }
}

/// A user who says where the replies are has a log read as a plain file.
fn harness_of(path: &Path, head: &[u8], mappings: &[Mapping]) -> Option<&'static Harness> {
    if mappings.iter().any(Mapping::places_the_reply) {
        return None;
    }
    let name = path.file_name()?.to_string_lossy();
    HARNESSES
        .iter()
        .find(|harness| (harness.recognises)(&name, head))
}

/// The file's name and hash, and its first bytes.
fn describe(path: &Path) -> Result<(ImportedFile, Vec<u8>), ImportFileError> {
    let cannot_open = |reason| ImportFileError::CannotOpen {
        path: path.to_owned(),
        reason,
    };
    if path == "-" || !path.metadata().map_err(cannot_open)?.is_file() {
        return Err(ImportFileError::NotAFile(path.to_owned()));
    }
    let mut file = File::open(path).map_err(cannot_open)?;
    let mut head = Vec::new();
    let mut start = file.by_ref().take(HEAD_BYTES as u64);
    start.read_to_end(&mut head).map_err(cannot_open)?;
    file.rewind().map_err(cannot_open)?;

    // A published run must not show how its author's disk is laid out.
    let name = path.file_name().unwrap_or_default();
    let described = ImportedFile {
        name: name.to_string_lossy().into_owned(),
        sha256: sha256_of_stream(file).map_err(cannot_open)?,
        records: 0,
        harness: None,
        scorer: None,
        remarks: Vec::new(),
    };
    Ok((described, head))
}

/// Returns what the user should know of how the file was read.
fn read_rows(
    path: &Path,
    mappings: &[Mapping],
    contract: Option<&Contract>,
    sink: &mut RowSink<'_>,
) -> Result<Vec<String>, ImportFileError> {
    let mut remarks = Vec::new();
    let read = match Format::of(&path.to_string_lossy()) {
        _ if parquet_rows::is_parquet(path) => parquet_rows::read(path, sink),
        Format::Json => json_rows::read(path, sink),
        Format::Delimited => table_rows::read_delimited(path, mappings, contract, sink),
        Format::Workbook => table_rows::read_workbook(path, mappings, contract, sink)
            .map(|remark| remarks.extend(remark)),
        Format::Yaml => {
            read_whole(path, &Layout::plain("id", &[]), sink)?;
            Ok(())
        }
    };
    read.map_err(|reason| unreadable(path, reason))?;
    Ok(remarks)
}

/// As a suite's files are read.
fn read_whole(
    path: &Path,
    layout: &Layout<'_>,
    sink: &mut RowSink<'_>,
) -> Result<Records, ImportFileError> {
    let log = Log::default();
    let records = read_records(path, layout, &log);
    let records = log.finish(records)?.value;
    for record in records.texts() {
        if sink(Ok(RowText::of_line(record.line as u64, record.json))).is_break() {
            break;
        }
    }
    Ok(records)
}

fn unreadable(path: &Path, reason: impl Into<BadLog>) -> ImportFileError {
    ImportFileError::Unreadable {
        path: path.to_owned(),
        reason: reason.into(),
    }
}
