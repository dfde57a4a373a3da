//! What a reader of another program's log is given, and what it gives back.

use std::ops::ControlFlow;
use std::path::Path;

use super::ImportRecord;

/// How much of a file's start a [`Harness`] is shown, to tell whether the file is its own.
pub(crate) const HEAD_BYTES: usize = 64 * 1024;

/// A program whose logs are read without `--map`.
pub(crate) struct Harness {
    /// As reports name it, such as "Inspect".
    pub(crate) name: &'static str,
    /// `head` is the file's first [`HEAD_BYTES`], as they are on disk.
    pub(crate) recognises: fn(file_name: &str, head: &[u8]) -> bool,
    pub(crate) read: fn(LogFile<'_>, &mut Sink<'_>) -> Result<LogNotes, BadLog>,
}

#[derive(Clone, Copy)]
pub(crate) struct LogFile<'a> {
    pub(crate) path: &'a Path,
    /// What it was recognised by.
    pub(crate) head: &'a [u8],
    /// `--scorer`: which of the log's scorers or filters stands behind `success`.
    pub(crate) scorer: Option<&'a str>,
}

/// Takes each record as it is read. On `Break`, the reader returns `Ok` at once.
pub(crate) type Sink<'a> = dyn FnMut(Result<ImportRecord, BadRecord>) -> ControlFlow<()> + 'a;

/// One record that cannot be read. It ends the import, unless the user asks to skip such records.
#[derive(Debug)]
pub struct BadRecord {
    /// As [`ImportRecord::number`].
    pub number: u64,
    pub reason: String,
}

/// Why a whole log cannot be read, with the remedy. The caller puts the file's name before it.
pub(crate) type BadLog = Box<dyn std::error::Error + Send + Sync>;

/// What a log says of all its records.
#[derive(Debug, Default)]
pub(crate) struct LogNotes {
    /// The scorer or filter behind `success`. If no file has one, `--scorer` is refused.
    pub(crate) scorer: Option<String>,
    /// Whole sentences for the user, such as that the log's run did not finish. Reports keep them.
    pub(crate) remarks: Vec<String>,
}
