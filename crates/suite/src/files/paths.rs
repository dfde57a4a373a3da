//! Paths as a suite writes them, which must mean the same on every system.

use std::path::{Component, Path, PathBuf};

/// One spelling for each path: forward slashes, and no `.` or needless `..`.
pub(crate) fn tidy(name: &str) -> String {
    let name = name.replace('\\', "/");
    let mut path = PathBuf::new();
    for component in Path::new(&name).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => {
                path.pop();
            }
            other => path.push(other),
        }
    }
    path.to_string_lossy().replace('\\', "/")
}

/// `name` as seen from the folder of the file `origin`.
pub(crate) fn relative_to(origin: &str, name: &str) -> String {
    let folder = Path::new(&tidy(origin)).with_file_name("");
    tidy(&folder.join(name).to_string_lossy())
}

/// The last part of `path`; empty if it has none.
pub(crate) fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into_owned()
}
