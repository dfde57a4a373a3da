//! `tags`, on a family, a model or a condition.

use std::collections::BTreeMap;

use crate::records::scalar_text;
use crate::toml_items::Table;

pub(super) fn read(table: &Table<'_>) -> BTreeMap<String, String> {
    let mut tags = BTreeMap::new();
    for item in table.entries("tags") {
        // What is no scalar is no text either, and `text` logs that.
        if let Some(value) = scalar_text(&item.json()).or_else(|| item.text()) {
            tags.insert(item.name.to_owned(), value);
        }
    }
    tags
}
