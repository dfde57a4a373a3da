//! Quotes words, so that a command in a message can be pasted into a shell.

use std::path::Path;

pub fn quote(word: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || "-_./:=@+,".contains(c);
    if !word.is_empty() && word.chars().all(is_safe) {
        return word.to_owned();
    }
    format!("'{}'", word.replace('\'', r"'\''"))
}

pub fn quote_path(path: &Path) -> String {
    quote(&path.to_string_lossy())
}
