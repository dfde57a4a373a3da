//! A target's version, where that is a hash of its files. The files themselves are not frozen: they
//! are the user's product, and may be large or private.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use glob::{MatchOptions, Pattern, glob_with};
use repeval_core::{Hasher, sha256};

use crate::files::paths::tidy;

/// Enough to tell versions apart, and short enough to read in a comparison.
const DIGITS: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum VersionFilesError {
    #[error("`{pattern}` is no pattern of paths: {reason}")]
    Malformed {
        pattern: String,
        reason: &'static str,
    },
    #[error("`{pattern}` matches no file in {}; mend it, or take it out of `version`", folder.display())]
    NoMatch { pattern: String, folder: PathBuf },
    #[error("cannot read {}, which is part of `version`: {error}", path.display())]
    Unreadable { path: PathBuf, error: io::Error },
}

/// Covers the path and the content of each file, so it is the same wherever `folder` lies.
pub fn hash_files(folder: &Path, patterns: &[String]) -> Result<String, VersionFilesError> {
    let mut names = BTreeSet::new();
    for pattern in patterns {
        names.extend(matching_files(folder, pattern)?);
    }
    let mut hasher = Hasher::default();
    for name in names {
        let path = folder.join(&name);
        let bytes =
            fs::read(&path).map_err(|error| VersionFilesError::Unreadable { path, error })?;
        hasher = hasher.bytes(name).bytes(sha256(&bytes));
    }
    Ok(hasher.hex()[..DIGITS].to_owned())
}

/// Their paths as seen from `folder`. A folder stands for all that is below it. A wildcard passes
/// over hidden files and Python's caches, which change when a program only runs.
pub(crate) fn matching_files(
    folder: &Path,
    pattern: &str,
) -> Result<Vec<String>, VersionFilesError> {
    let folder = Path::new(".").join(folder);
    let root = folder.canonicalize().unwrap_or(folder);
    let mut wanted = tidy(pattern);
    if root.join(&wanted).is_file() {
        return Ok(vec![wanted]);
    }
    if wanted.ends_with("**") {
        wanted += "/*";
    } else if root.join(&wanted).is_dir() {
        wanted = tidy(&format!("./{}/**/*", Pattern::escape(&wanted)));
    }

    let options = MatchOptions {
        require_literal_leading_dot: true,
        ..MatchOptions::new()
    };
    let whole = Path::new(&Pattern::escape(&root.to_string_lossy())).join(wanted);
    let found = glob_with(&whole.to_string_lossy(), options).map_err(|error| {
        let pattern = pattern.to_owned();
        let reason = error.msg;
        VersionFilesError::Malformed { pattern, reason }
    })?;
    let mut names = Vec::new();
    for path in found {
        let path = path.map_err(|error| VersionFilesError::Unreadable {
            path: error.path().to_owned(),
            error: error.into(),
        })?;
        let name = path.strip_prefix(&root).unwrap_or(&path);
        if path.is_file() && !name.iter().any(|part| part == "__pycache__") {
            names.push(tidy(&name.to_string_lossy()));
        }
    }
    if names.is_empty() {
        return Err(VersionFilesError::NoMatch {
            pattern: pattern.to_owned(),
            folder: root,
        });
    }
    Ok(names)
}
