//! `init`: writes a suite that runs as it is.

mod own;

use std::path::{Path, PathBuf};
use std::{fs, io};

use repeval_suite::{Problems, Suite};

use crate::{Error, Events, shell};

pub struct InitOptions {
    pub folder: PathBuf,
    /// Without these, the starter suite is written.
    pub own: Option<OwnFiles>,
}

/// What the user has already.
pub struct OwnFiles {
    pub schema: PathBuf,
    pub tasks: Option<PathBuf>,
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

pub fn init(options: InitOptions, events: &Events) -> Result<InitSummary, Error> {
    let folder = options.folder;
    let files = match &options.own {
        Some(own) => own::suite_files(own, &folder, events)?,
        None => starter_files(&folder),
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
    for file in files {
        let path = folder.join(&file.name);
        if path.symlink_metadata().is_ok() {
            return Err(InitError::Exists(path));
        }
    }
    let cannot_write = |source| InitError::Write {
        folder: folder.to_owned(),
        source,
    };
    fs::create_dir_all(folder).map_err(cannot_write)?;
    for file in files {
        fs::write(folder.join(&file.name), &file.bytes).map_err(cannot_write)?;
    }
    Ok(())
}
