//! `init`: writes a suite that runs as it is.
//!
//! Each [`Start`] gives a list of new files, which are written together or not at all.

mod bfcl;
mod own;
mod target;
mod tasks;

use std::path::{Path, PathBuf};
use std::{fs, io};

use repeval_suite::{Problems, Suite};

pub use self::target::{OwnTarget, TargetError, TargetKind};
pub use self::tasks::TaskFile;
use crate::{Error, Events, shell};

pub struct InitOptions {
    pub folder: PathBuf,
    pub start: Start,
}

/// What a new suite is made from.
pub enum Start {
    /// Nothing: the starter suite is written.
    Example,
    Own(OwnFiles),
    Target(OwnTarget),
    /// The folder of BFCL's data.
    Bfcl(PathBuf),
}

/// What the user has already.
pub struct OwnFiles {
    pub schema: PathBuf,
    pub tasks: Option<TaskFile>,
}

pub struct InitSummary {
    pub tasks: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum InitError {
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{} already exists, so nothing was written; choose another folder", .0.display())]
    Exists(PathBuf),
    #[error("cannot write to {}: {source}", folder.display())]
    Write { folder: PathBuf, source: io::Error },
    #[error(
        "the suite was written to {}, but must be mended there: {problems}",
        shell::quote_path(folder)
    )]
    NeedsMending { folder: PathBuf, problems: Problems },
}

/// A file to be written into the suite's folder.
struct NewFile {
    name: String,
    bytes: Vec<u8>,
}

macro_rules! starter_file {
    ($name:literal) => {
        NewFile::new($name, include_str!(concat!("../../../starter/", $name)))
    };
}

impl NewFile {
    fn new(name: &str, content: impl Into<Vec<u8>>) -> Self {
        Self {
            name: name.to_owned(),
            bytes: content.into(),
        }
    }
}

pub async fn init(options: InitOptions, events: &Events) -> Result<InitSummary, Error> {
    let folder = options.folder;
    let files = match &options.start {
        Start::Example => starter_files(&folder),
        Start::Own(own) => own::suite_files(own, &folder, events)?,
        Start::Target(own) => target::suite_files(own, &folder, events).await?,
        Start::Bfcl(data) => bfcl::suite_files(data, events)?,
    };
    write_new(&files, &folder)?;
    let suite = Suite::load(&folder, &repeval_suite::Options::default())
        .map_err(|problems| InitError::NeedsMending { folder, problems })?;
    events.warn_of(&suite.warnings);
    Ok(InitSummary {
        tasks: suite.planned_tasks().len(),
    })
}

fn starter_files(folder: &Path) -> Vec<NewFile> {
    let mut files = vec![
        starter_file!("suite.toml"),
        starter_file!("system.md"),
        starter_file!("prompt.md"),
        starter_file!("ticket.schema.json"),
        starter_file!("tickets.jsonl"),
        starter_file!("verifier.toml"),
        starter_file!("fixtures.jsonl"),
    ];
    // A project's own README is no reason to refuse, and is never replaced.
    let readme = starter_file!("README.md");
    if !folder.join(&readme.name).exists() {
        files.push(readme);
    }
    files
}

/// Writes nothing if any of the files exists.
fn write_new(files: &[NewFile], folder: &Path) -> Result<(), InitError> {
    check_free(files.iter().map(|file| file.name.as_str()), folder)?;
    create_folder(folder)?;
    for file in files {
        fs::write(folder.join(&file.name), &file.bytes).map_err(cannot_write(folder))?;
    }
    Ok(())
}

fn check_free<'a>(names: impl Iterator<Item = &'a str>, folder: &Path) -> Result<(), InitError> {
    let mut paths = names.map(|name| folder.join(name));
    match paths.find(|path| path.symlink_metadata().is_ok()) {
        Some(taken) => Err(InitError::Exists(taken)),
        None => Ok(()),
    }
}

fn create_folder(folder: &Path) -> Result<(), InitError> {
    fs::create_dir_all(folder).map_err(cannot_write(folder))
}

fn cannot_write(folder: &Path) -> impl FnOnce(io::Error) -> InitError {
    let folder = folder.to_owned();
    |source| InitError::Write { folder, source }
}

fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}
