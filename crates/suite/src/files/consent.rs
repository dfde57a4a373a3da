//! Lets one suite read one file outside its folder.
//!
//! A team's sheet stays where the team keeps it. But a suite may come from a stranger, so the suite
//! cannot be what says that it may read a file. A note beside the file says so.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

use super::paths::tidy;

const NOTE_ENDING: &str = "repeval";
const NOTE_HEADING: &str =
    "# The repeval suites in these folders may read the file of this name.\n";

/// A file that a suite may now read.
pub struct Shared {
    /// As seen from the suite's folder.
    pub name: String,
    /// The note that allows it, which a file inside that folder does not need.
    pub note: Option<PathBuf>,
}

/// `folder` is the suite's, and must exist.
pub fn share_with_suite(file: &Path, folder: &Path) -> io::Result<Shared> {
    let file = file.canonicalize()?;
    let folder = folder.canonicalize()?;
    let name = seen_from(&folder, &file);
    if file.starts_with(&folder) {
        return Ok(Shared { name, note: None });
    }
    let note = file.with_added_extension(NOTE_ENDING);
    if !is_given(&file, &folder) {
        let heading = match fs::read(&note) {
            Ok(written) if written.ends_with(b"\n") => "",
            // An editor may have dropped the last newline.
            Ok(_) => "\n",
            Err(_) => NOTE_HEADING,
        };
        let line = seen_from(&file.with_file_name(""), &folder);
        let mut writer = OpenOptions::new().create(true).append(true).open(&note)?;
        writeln!(writer, "{heading}{line}")?;
    }
    let note = Some(note);
    Ok(Shared { name, note })
}

/// `file` has its links followed, so that a suite cannot bring a link and a note of its own.
pub(super) fn is_given(file: &Path, folder: &Path) -> bool {
    let note = fs::read_to_string(file.with_added_extension(NOTE_ENDING));
    let (Ok(note), Ok(folder)) = (note, folder.canonicalize()) else {
        return false;
    };
    let wanted = seen_from(&file.with_file_name(""), &folder);
    note.lines().any(|line| line == wanted)
}

/// Both paths are absolute. On another drive, `path` stays so.
pub fn seen_from(folder: &Path, path: &Path) -> String {
    let pairs = folder.components().zip(path.components());
    let shared = pairs.take_while(|(left, right)| left == right).count();
    let upwards = folder.components().skip(shared);
    let mut relative: PathBuf = upwards.map(|_| Component::ParentDir).collect();
    relative.extend(path.components().skip(shared));
    tidy(&relative.to_string_lossy())
}
