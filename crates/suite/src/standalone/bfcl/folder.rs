//! Finds the files of each category, such as `BFCL_v4_parallel.json`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Wanted;

/// It has a file of the same name for each file of questions that has answers.
const ANSWERS_FOLDER: &str = "possible_answer";

/// The single-turn Python categories.
const CATEGORIES: [(&str, Wanted); 12] = [
    ("simple_python", Wanted::ListedCalls),
    // The name of `simple_python` before version 4.
    ("simple", Wanted::ListedCalls),
    ("multiple", Wanted::ListedCalls),
    ("parallel", Wanted::ListedCalls),
    ("parallel_multiple", Wanted::ListedCalls),
    ("irrelevance", Wanted::NoCall),
    ("live_simple", Wanted::ListedCalls),
    ("live_multiple", Wanted::ListedCalls),
    ("live_parallel", Wanted::ListedCalls),
    ("live_parallel_multiple", Wanted::ListedCalls),
    ("live_irrelevance", Wanted::NoCall),
    ("live_relevance", Wanted::AnyCall),
];

pub(super) struct Listing {
    /// There is at least one.
    pub(super) categories: Vec<CategoryFiles>,
    pub(super) other_categories: Vec<String>,
}

pub(super) struct CategoryFiles {
    pub(super) name: &'static str,
    pub(super) wanted: Wanted,
    pub(super) questions: PathBuf,
    pub(super) answers: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum FolderError {
    #[error("cannot read this folder: {0}; give the folder `data` of the package bfcl-eval")]
    Unreadable(#[from] io::Error),
    #[error(
        "there is no file of a single-turn Python category here, such as \
         BFCL_v4_simple_python.json; give the folder `data` of the package bfcl-eval"
    )]
    NoCategory,
    #[error("{0} and {1} are two versions of one category; keep one")]
    TwoVersions(String, String),
    #[error(
        "{ANSWERS_FOLDER}/{0} is missing; copy it from the package, or take {0} out to go without \
         that category"
    )]
    NoAnswers(String),
}

pub(super) fn list(folder: &Path) -> Result<Listing, FolderError> {
    let mut files = files_by_category(folder)?;
    let mut categories = Vec::new();
    for (name, wanted) in CATEGORIES {
        let Some(file) = files.remove(name) else {
            continue;
        };
        let has_answers = wanted == Wanted::ListedCalls;
        let answers = has_answers.then(|| folder.join(ANSWERS_FOLDER).join(&file));
        if answers.as_ref().is_some_and(|path| !path.exists()) {
            return Err(FolderError::NoAnswers(file));
        }
        categories.push(CategoryFiles {
            name,
            wanted,
            questions: folder.join(file),
            answers,
        });
    }
    if categories.is_empty() {
        return Err(FolderError::NoCategory);
    }
    Ok(Listing {
        categories,
        other_categories: files.into_keys().collect(),
    })
}

fn files_by_category(folder: &Path) -> Result<BTreeMap<String, String>, FolderError> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.sort();
    let mut files = BTreeMap::new();
    for name in names {
        if let Some(category) = category_of(&name)
            && let Some(earlier) = files.insert(category.to_owned(), name.clone())
        {
            return Err(FolderError::TwoVersions(earlier, name));
        }
    }
    Ok(files)
}

fn category_of(file: &str) -> Option<&str> {
    let stem = file.strip_prefix("BFCL_v")?.strip_suffix(".json")?;
    let (_version, category) = stem.split_once('_')?;
    Some(category)
}
