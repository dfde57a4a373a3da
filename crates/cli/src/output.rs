//! Writes a command's output: to the file that the user named, or else to the caller's writer.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use repeval_report::{AnswerFormat, Format};
use repeval_storage::RunFile;
use tempfile::NamedTempFile;

use crate::Error;

/// Where output goes when no file is named, or the name is `-`.
pub type Writer<'a> = dyn Write + Send + 'a;

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error("cannot write the output: {0}")]
    Write(io::Error),
    #[error("cannot write {}: {source}", path.display())]
    Create { path: PathBuf, source: io::Error },
    #[error("{} is a run file, which is never overwritten; choose another name", .0.display())]
    IsRunFile(PathBuf),
    #[error(
        "no report ends in .{0}: use .txt, .md, .html, .tex, .json or .xml, or name the --format"
    )]
    UnknownReportEnding(String),
    #[error(
        "no report ends in .{0}: use .txt, .md, .html, .tex, .json, .csv or .jsonl, or name the \
         --format"
    )]
    UnknownAnswerEnding(String),
}

const BUFFER_BYTES: usize = 64 << 10;

pub fn write_text(path: Option<&Path>, writer: &mut Writer<'_>, text: &str) -> Result<(), Error> {
    write_with(path, writer, |output| {
        output
            .write_all(text.as_bytes())
            .map_err(|error| OutputError::Write(error).into())
    })
}

/// Writes a result whose exit code matters more than whether anyone reads it to the end.
pub fn write_verdict(
    path: Option<&Path>,
    writer: &mut Writer<'_>,
    text: &str,
) -> Result<(), Error> {
    match write_text(path, writer, text) {
        Err(error) if error.is_closed_pipe() => Ok(()),
        written => written,
    }
}

/// Lets `write` stream the output. A file appears whole or not at all, and never in place of a run.
pub(crate) fn write_with(
    path: Option<&Path>,
    writer: &mut Writer<'_>,
    write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let Some(path) = path.filter(|path| *path != "-") else {
        return write_buffered(writer, write);
    };
    // A device or a named pipe cannot be replaced by a draft.
    if path.exists() && !path.is_file() {
        let mut device = File::create(path).map_err(|error| cannot_create(path, error))?;
        return write_buffered(&mut device, write);
    }
    if RunFile::is_one(path) {
        return Err(OutputError::IsRunFile(path.to_owned()).into());
    }

    // The file that a link leads to is replaced, and the link stays.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // Only the error's kind is kept, since its text names the draft.
    let mut draft =
        draft_beside(&target).map_err(|error| cannot_create(path, error.kind().into()))?;
    write_buffered(&mut draft, write)?;
    draft
        .persist(&target)
        .map_err(|failure| cannot_create(path, failure.error))?;
    Ok(())
}

/// The format that was named, or else the one that the file's ending stands for.
pub(crate) fn report_format(
    named: Option<Format>,
    path: Option<&Path>,
) -> Result<Format, OutputError> {
    if let Some(format) = named {
        return Ok(format);
    }
    match path.and_then(|path| path.extension()?.to_str()) {
        None => Ok(Format::Text),
        Some(ending) => Format::of_extension(&ending.to_lowercase())
            .ok_or_else(|| OutputError::UnknownReportEnding(ending.to_owned())),
    }
}

/// As [`report_format`], for a comparison, a plan or a history.
pub(crate) fn answer_format(
    named: Option<AnswerFormat>,
    path: Option<&Path>,
) -> Result<AnswerFormat, OutputError> {
    if let Some(format) = named {
        return Ok(format);
    }
    match path.and_then(|path| path.extension()?.to_str()) {
        None => Ok(AnswerFormat::Text),
        Some(ending) => AnswerFormat::of_extension(&ending.to_lowercase())
            .ok_or_else(|| OutputError::UnknownAnswerEnding(ending.to_owned())),
    }
}

fn write_buffered(
    output: &mut Writer<'_>,
    write: impl FnOnce(&mut Writer<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut buffered = BufWriter::with_capacity(BUFFER_BYTES, output);
    write(&mut buffered)?;
    buffered.flush().map_err(OutputError::Write)?;
    Ok(())
}

fn draft_beside(target: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    repeval_system::as_any_new_file(&mut builder);
    let folder = Path::new(".").join(target.with_file_name(""));
    builder.tempfile_in(folder)
}

fn cannot_create(path: &Path, source: io::Error) -> OutputError {
    OutputError::Create {
        path: path.to_owned(),
        source,
    }
}
