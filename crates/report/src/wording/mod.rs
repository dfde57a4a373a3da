//! Sentences and figures in words that several sections, formats or commands share.

pub(crate) mod causes;
pub(crate) mod caveats;
pub(crate) mod drafts;
pub(crate) mod imported;
pub(crate) mod legend;
pub(crate) mod numbers;
pub(crate) mod overview;
pub(crate) mod settings;
pub(crate) mod standing;

use std::collections::BTreeSet;

const SHORT_HASH_CHARS: usize = 12;
const SHORT_TRIAL_ID_CHARS: usize = 8;
const LISTED_NAMES: usize = 8;

pub(crate) fn short_hash(hash: &str) -> &str {
    hash.get(..SHORT_HASH_CHARS).unwrap_or(hash)
}

/// Enough of a trial's id for `repeval show` to find it.
pub(crate) fn short_trial_id(id: &str) -> String {
    id.chars().take(SHORT_TRIAL_ID_CHARS).collect()
}

/// A provider can return a new name with every reply, so only the first few are listed.
pub(crate) fn first_names(names: &BTreeSet<String>) -> String {
    let first: Vec<&str> = names
        .iter()
        .take(LISTED_NAMES)
        .map(String::as_str)
        .collect();
    first.join(", ")
}

/// `a, b, c and 4 more`, with at most `limit` names.
pub(crate) fn some_names(names: &[impl AsRef<str>], limit: usize) -> String {
    let first: Vec<&str> = names.iter().take(limit).map(AsRef::as_ref).collect();
    match (names.len() - first.len(), first.split_last()) {
        (0, Some((last, others @ [_, ..]))) => format!("{} and {last}", others.join(", ")),
        (0, _) => first.concat(),
        (more, _) => format!("{} and {more} more", first.join(", ")),
    }
}

/// The empty pointer stands for the whole output.
pub(crate) fn field_name(pointer: &str) -> &str {
    if pointer.is_empty() {
        "(whole)"
    } else {
        pointer
    }
}
