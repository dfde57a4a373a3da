//! Finds the run that a name stands for.

use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};

use repeval_core::text::choose_from;
use repeval_storage::{RunFile, RunHeading};

use super::{EXTENSION, FOLDER, LATEST};
use crate::Events;
use crate::event::Warning;

#[derive(Debug, thiserror::Error)]
pub enum LocateError {
    #[error(
        "there is no run `{0}`: only `compare` narrows a run so; use --scoring or --by, or narrow \
         a gate, as in 'condition=schema:success>=0.9'"
    )]
    Narrowed(String),
    #[error(
        "there is no run under {FOLDER}/; give the path of a run file, or start one with \
         `repeval run`"
    )]
    NoLatest,
    #[error("there is no run file `{0}`, and no run under {FOLDER}/")]
    NoRuns(String),
    #[error("there is no run `{name}`: {hint}")]
    UnknownRun { name: String, hint: String },
    #[error("the run has no scoring `{name}`: {hint}")]
    UnknownScoring { name: String, hint: String },
}

/// A run that a name may stand for. The newest is the greatest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    created_at: String,
    path: PathBuf,
}

/// `name` is a path, a file under `runs/`, `latest`, or a suite, whose newest run is then meant.
pub(crate) fn locate(name: &str, events: &Events) -> Result<PathBuf, LocateError> {
    let folder = Path::new(FOLDER);
    let spellings = [
        PathBuf::from(name),
        folder.join(name),
        folder.join(format!("{name}.{EXTENSION}")),
    ];
    if let Some(path) = spellings.into_iter().find(|path| path.is_file()) {
        return Ok(path);
    }

    let files = run_files(folder);
    let mut candidates = Vec::new();
    for path in &files {
        match candidate(path, name) {
            Ok(Some(candidate)) => candidates.push(candidate),
            Ok(None) => {}
            // It may be the very run that was meant, so it is not passed over in silence.
            Err(error) => events.warn(Warning::UnreadableRun(error)),
        }
    }
    let Some(newest) = candidates.into_iter().max() else {
        return Err(not_found(name, &files));
    };
    if let Some(newer) = newer_in_working_directory(&newest, name) {
        events.warn(Warning::NewerRun {
            name: name.to_owned(),
            chosen: newest.path.clone(),
            newer,
        });
    }
    Ok(newest.path)
}

/// The files in `folder` that are or should be runs, in order of their names.
pub(crate) fn run_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = entries(folder)
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .filter(|path| has_run_ending(path) || RunFile::is_one(path))
        .collect();
    paths.sort();
    paths
}

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    match (a.canonicalize(), b.canonicalize()) {
        (Ok(a), Ok(b)) => a == b,
        _ => false,
    }
}

/// `None` for a run of a suite that `name` does not mean.
fn candidate(path: &Path, name: &str) -> repeval_storage::Result<Option<Candidate>> {
    let RunHeading { suite, created_at } = RunFile::peek(path)?;
    if name != LATEST && name != suite {
        return Ok(None);
    }
    Ok(Some(Candidate {
        created_at,
        path: path.to_owned(),
    }))
}

/// A run that `--out` put there is not among the runs, but may be the one that was meant.
fn newer_in_working_directory(chosen: &Candidate, name: &str) -> Option<PathBuf> {
    entries(Path::new("."))
        .map(|entry| PathBuf::from(entry.file_name()))
        .filter(|path| has_run_ending(path))
        .filter_map(|path| candidate(&path, name).ok()?)
        .filter(|other| other.created_at > chosen.created_at)
        .map(|other| other.path)
        .max()
}

fn not_found(name: &str, files: &[PathBuf]) -> LocateError {
    if name.contains(':') && name.contains('=') {
        return LocateError::Narrowed(name.to_owned());
    }
    if name == LATEST {
        return LocateError::NoLatest;
    }
    let stems: Vec<_> = files
        .iter()
        .filter_map(|path| path.file_stem()?.to_str())
        .collect();
    if stems.is_empty() {
        return LocateError::NoRuns(name.to_owned());
    }
    LocateError::UnknownRun {
        name: name.to_owned(),
        hint: choose_from(name, stems),
    }
}

/// A folder that cannot be read counts as empty.
fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> {
    let listing = fs::read_dir(folder).into_iter().flatten();
    listing.filter_map(Result::ok)
}

fn has_run_ending(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == EXTENSION)
}
