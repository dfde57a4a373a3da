//! Reads the files of a suite, each once, and keeps their bytes for freezing.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use repeval_core::text::nearest;
use repeval_core::{FrozenFile, sha256};

use crate::problem::Place;

pub(crate) const MAX_FILE_BYTES: u64 = 512 << 20;

/// Files with their bytes, in order of their paths.
pub type Contents = Vec<Content>;
type Content = (FrozenFile, Arc<[u8]>);

pub(crate) struct Files {
    folder: PathBuf,
    may_leave_folder: bool,
    read: RefCell<BTreeMap<String, Content>>,
}

/// A file's text, and where to say it came from.
pub(crate) struct Source {
    pub(crate) place: Place,
    pub(crate) text: String,
}

impl Files {
    /// The folder that holds `path`, and the file's name in it.
    pub(crate) fn beside(path: &Path, may_leave_folder: bool) -> (Self, String) {
        let folder = path.parent().unwrap_or(Path::new("")).to_owned();
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        (
            Self {
                folder,
                may_leave_folder,
                read: RefCell::default(),
            },
            name,
        )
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

    pub(crate) fn source(&self, name: &str) -> Result<Source, String> {
        let (_, bytes) = self.freeze(name)?;
        let text = decode_text(&bytes).map_err(|error| format!("`{name}`: {error}"))?;
        Ok(Source {
            place: self.place(name),
            text,
        })
    }

    pub(crate) fn freeze(&self, name: &str) -> Result<Content, String> {
        let name = tidy(name);
        if let Some(known) = self.read.borrow().get(&name) {
            return Ok(known.clone());
        }
        let bytes: Arc<[u8]> = self
            .read_from_disk(&name)
            .map_err(|error| format!("cannot read `{name}`: {error}"))?
            .into();
        let frozen = (
            FrozenFile {
                path: name.clone(),
                sha256: sha256(&bytes),
            },
            bytes,
        );
        self.read.borrow_mut().insert(name, frozen.clone());
        Ok(frozen)
    }

    fn read_from_disk(&self, name: &str) -> Result<Vec<u8>, String> {
        let folder = Path::new(".").join(&self.folder);
        let path = folder
            .join(name)
            .canonicalize()
            .map_err(|error| match error.kind() {
                std::io::ErrorKind::NotFound => not_found(&folder.join(name)),
                _ => error.to_string(),
            })?;
        // A suite may come from a stranger, and what it reads is sent to a provider.
        if !self.may_leave_folder
            && !folder
                .canonicalize()
                .is_ok_and(|folder| path.starts_with(folder))
        {
            return Err(
                "it lies outside the suite's folder; move it in, or pass --allow-outside-files"
                    .to_owned(),
            );
        }
        if path.file_name().is_some_and(|name| name == ".env") {
            return Err("a .env file holds keys, so it is never part of a suite".to_owned());
        }
        match fs::metadata(&path).map_err(|error| error.to_string())? {
            metadata if !metadata.is_file() => Err("it is not a file".to_owned()),
            metadata if metadata.len() > MAX_FILE_BYTES => {
                Err(format!("it is over {} MiB; split it", MAX_FILE_BYTES >> 20))
            }
            _ => fs::read(&path).map_err(|error| error.to_string()),
        }
    }

    pub(crate) fn contents(&self) -> Contents {
        self.read.borrow().values().cloned().collect()
    }
}

fn not_found(path: &Path) -> String {
    let entries = path
        .parent()
        .and_then(|folder| fs::read_dir(folder).ok())
        .into_iter()
        .flatten()
        .flatten();
    let names: Vec<_> = entries
        .take(10_000)
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    match nearest(
        &path.file_name().unwrap_or_default().to_string_lossy(),
        names.iter().map(String::as_str),
    ) {
        Some(name) => format!("there is no such file; did you mean `{name}`?"),
        None => "there is no such file".to_owned(),
    }
}

/// One spelling for each path: forward slashes, and no `.` or needless `..`.
pub(crate) fn tidy(name: &str) -> String {
    let name = name.replace('\\', "/");
    let mut path = PathBuf::new();
    for component in Path::new(&name).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => drop(path.pop()),
            other => path.push(other),
        }
    }
    path.to_string_lossy().replace('\\', "/")
}

/// `name` as seen from the folder of the file `origin`.
pub(crate) fn relative_to(origin: &str, name: &str) -> String {
    tidy(
        &Path::new(&tidy(origin))
            .with_file_name("")
            .join(name)
            .to_string_lossy(),
    )
}

/// UTF-8, or what a byte-order mark says.
pub fn decode_text(bytes: &[u8]) -> Result<String, String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => Ok(text.into_owned()),
        (text, ..) => {
            let line = text
                .split(['\u{fffd}', '\0'])
                .next()
                .unwrap_or_default()
                .matches('\n')
                .count()
                + 1;
            let what = if text.contains('\0') {
                "has a NUL byte, or is not UTF-8 text"
            } else {
                "is not UTF-8 text"
            };
            Err(format!("line {line} {what}; save the file as UTF-8"))
        }
    }
}

/// Like [`decode_text`], for data, which older programs save as Windows-1252.
pub(crate) fn decode_saved(bytes: &[u8]) -> Result<String, String> {
    decode_text(bytes).or_else(|error| {
        // Beside sound UTF-8, a stray byte is damage, and reading it all as Windows-1252 would garble the rest.
        let is_legacy =
            !bytes.contains(&0) && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii());
        if is_legacy {
            Ok(encoding_rs::WINDOWS_1252.decode(bytes).0.into_owned())
        } else {
            Err(error)
        }
    })
}
