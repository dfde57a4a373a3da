//! Reads the files of a suite, each once, and keeps their bytes for freezing.

pub(crate) mod consent;
pub(crate) mod pasted;
pub(crate) mod paths;
pub(crate) mod text;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use repeval_core::text::nearest;
use repeval_core::{FrozenFile, sha256};

use self::paths::tidy;
use self::text::{DecodeError, decode_text};
use crate::problems::Place;

/// Bytes in a mebibyte, the unit in which messages give limits.
pub(crate) const MIB: usize = 1 << 20;
pub(crate) const MAX_FILE_BYTES: usize = 512 * MIB;
/// How many of a folder's names are searched for the one that a missing file was meant to have.
const MAX_NEIGHBOURS: usize = 10_000;

/// Files with their bytes, in order of their paths.
pub type Contents = Vec<(FrozenFile, Arc<[u8]>)>;

/// One folder's files, by their paths relative to it.
pub(crate) struct Files {
    folder: PathBuf,
    reach: Reach,
    /// For a run's copy of a suite: all that counts as its own folder.
    unpacked_in: Option<PathBuf>,
    read: RefCell<BTreeMap<String, Content>>,
}

/// Where the files that are read may lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// A suite may come from a stranger, and what it reads is sent to a provider.
    OwnFolder,
    Anywhere,
}

/// A file that has been read.
#[derive(Clone)]
pub(crate) struct Content {
    pub(crate) file: FrozenFile,
    pub(crate) bytes: Arc<[u8]>,
}

/// A file's text, and where to say it came from.
pub(crate) struct Source {
    pub(crate) place: Place,
    pub(crate) text: String,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum FileError {
    #[error("cannot read `{name}`: {reason}")]
    Unreadable { name: String, reason: Unreadable },
    #[error("`{name}`: {reason}")]
    NotText { name: String, reason: DecodeError },
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("there is no such file")]
    Missing,
    #[error("there is no such file; did you mean `{nearest}`?")]
    Misspelled { nearest: String },
    #[error("it lies outside the suite's folder; move it in, or pass --allow-outside-files")]
    Outside,
    #[error("a .env file holds keys, so it is never part of a suite")]
    HoldsKeys,
    #[error("it is not a file")]
    NotAFile,
    #[error("it is over {} MiB; split it", MAX_FILE_BYTES / MIB)]
    TooLarge,
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Files {
    /// The files of the folder that holds `path`.
    pub(crate) fn beside(path: &Path, reach: Reach) -> Self {
        Self {
            folder: path.parent().unwrap_or(Path::new("")).to_owned(),
            reach,
            unpacked_in: None,
            read: RefCell::default(),
        }
    }

    pub(crate) fn unpacked_in(self, unpacked_in: Option<PathBuf>) -> Self {
        Self {
            unpacked_in,
            ..self
        }
    }

    /// A run's copy of a suite lacks the user's own programs.
    pub(crate) fn should_have_programs(&self) -> bool {
        self.unpacked_in.is_none()
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn place(&self, name: &str) -> Place {
        Place::file(&self.folder.join(tidy(name)).to_string_lossy())
    }

    pub(crate) fn exists(&self, name: &str) -> bool {
        self.folder.join(tidy(name)).is_file()
    }

    /// Like [`Self::freeze`], for text.
    pub(crate) fn source(&self, name: &str) -> Result<Source, FileError> {
        let content = self.freeze(name)?;
        let text = decode_text(&content.bytes).map_err(|reason| FileError::NotText {
            name: name.to_owned(),
            reason,
        })?;
        Ok(Source {
            place: self.place(name),
            text,
        })
    }

    /// Reads the file unless it has been read, and keeps it among [`Self::contents`].
    pub(crate) fn freeze(&self, name: &str) -> Result<Content, FileError> {
        let name = tidy(name);
        if let Some(known) = self.read.borrow().get(&name) {
            return Ok(known.clone());
        }
        let bytes = match self.read_from_disk(&name) {
            Ok(bytes) => bytes,
            Err(reason) => return Err(FileError::Unreadable { name, reason }),
        };
        let content = Content {
            file: FrozenFile {
                path: name.clone(),
                sha256: sha256(&bytes),
            },
            bytes: bytes.into(),
        };
        self.read.borrow_mut().insert(name, content.clone());
        Ok(content)
    }

    /// Every file that has been read.
    pub(crate) fn contents(&self) -> Contents {
        self.read
            .borrow()
            .values()
            .map(|content| (content.file.clone(), content.bytes.clone()))
            .collect()
    }

    fn read_from_disk(&self, name: &str) -> Result<Vec<u8>, Unreadable> {
        // The folder's path is empty for a file in the working directory.
        let folder = Path::new(".").join(&self.folder);
        let path = resolve(&folder.join(name))?;
        let own_folder = self.unpacked_in.as_ref().unwrap_or(&folder);
        let is_in_reach = self.reach == Reach::Anywhere
            || lies_within(&path, own_folder)
            || consent::is_given(&path, &folder);
        if !is_in_reach {
            return Err(Unreadable::Outside);
        }
        if path.file_name().is_some_and(|name| name == ".env") {
            return Err(Unreadable::HoldsKeys);
        }
        let metadata = fs::metadata(&path)?;
        if !metadata.is_file() {
            return Err(Unreadable::NotAFile);
        }
        if metadata.len() > MAX_FILE_BYTES as u64 {
            return Err(Unreadable::TooLarge);
        }
        Ok(fs::read(&path)?)
    }
}

/// The absolute path, with its links followed.
fn resolve(path: &Path) -> Result<PathBuf, Unreadable> {
    path.canonicalize().map_err(|error| {
        if error.kind() != io::ErrorKind::NotFound {
            return Unreadable::Io(error);
        }
        match nearest_neighbour(path) {
            Some(nearest) => Unreadable::Misspelled { nearest },
            None => Unreadable::Missing,
        }
    })
}

fn lies_within(resolved: &Path, folder: &Path) -> bool {
    folder
        .canonicalize()
        .is_ok_and(|folder| resolved.starts_with(folder))
}

/// The name in the same folder that is most like that of a missing file.
fn nearest_neighbour(missing: &Path) -> Option<String> {
    let entries = fs::read_dir(missing.parent()?).ok()?;
    let names: Vec<_> = entries
        .flatten()
        .take(MAX_NEIGHBOURS)
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    let wanted = paths::file_name(missing);
    nearest(&wanted, names.iter().map(String::as_str)).map(str::to_owned)
}
