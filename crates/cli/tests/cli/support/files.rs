//! Files of the repository, and the content of the files that tests write.

use std::fs;
use std::path::{Path, PathBuf};

pub(crate) fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path)
}

/// The paths of what a folder holds.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

pub(crate) fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for source in entries(from) {
        let copy = to.join(source.file_name().unwrap());
        if source.is_dir() {
            copy_folder(&source, &copy);
        } else {
            fs::copy(source, copy).unwrap();
        }
    }
}

/// Lets a file be written in a test, indented like the code around it.
///
/// `text` starts on the line after its opening quote. That line is line 1 of the result, and its
/// indentation is taken off every line.
pub(crate) fn unindent(text: &str) -> String {
    let text = text.strip_prefix('\n').expect("a line break comes first");
    let width = text.len() - text.trim_start_matches(' ').len();
    let indentation = &text[..width];
    text.trim_end_matches(' ')
        .split_inclusive('\n')
        .map(|line| line.strip_prefix(indentation).unwrap_or(line))
        .collect()
}

/// As Windows saves "Unicode": little-endian, with a byte order mark.
pub(crate) fn utf16(text: &str) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// For text whose characters are those of Latin-1, and the euro sign.
pub(crate) fn windows_1252(text: &str) -> Vec<u8> {
    let byte = |character| match character {
        '€' => 0x80,
        latin => u8::try_from(latin).unwrap(),
    };
    text.chars().map(byte).collect()
}
