//! The keys with which a file of JSON opens, by which a log is known.

use std::collections::HashSet;

use repeval_core::json;

/// The dotted paths in a file's first object, two levels deep.
pub(super) struct Opening(HashSet<String>);

impl Opening {
    /// `head` may end anywhere, so it is scanned and not parsed.
    pub(super) fn of(head: &[u8]) -> Self {
        let (text, ..) = encoding_rs::UTF_8.decode(head);
        let mut paths = HashSet::new();
        let mut depth = 0;
        let mut parent = "";
        let mut key_start = 0;
        for (offset, byte) in json::unquoted(&text) {
            match byte {
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth <= 1 => break,
                b'}' | b']' => depth -= 1,
                b':' => {
                    let key = text[key_start..offset].trim().trim_matches('"');
                    if depth == 1 {
                        parent = key;
                        paths.insert(key.to_owned());
                    } else if depth == 2 {
                        paths.insert(format!("{parent}.{key}"));
                    }
                }
                _ => {}
            }
            if matches!(byte, b'{' | b',') {
                key_start = offset + 1;
            }
        }
        Self(paths)
    }

    pub(super) fn has(&self, paths: &[&str]) -> bool {
        paths.iter().all(|path| self.0.contains(*path))
    }
}
