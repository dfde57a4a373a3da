//! Where each part of a verifier was written, for warnings that come once the file is closed.

use std::collections::HashMap;
use std::path::Path;

use repeval_core::pointer;

use crate::problems::Place;
use crate::toml_items::Item;

/// A part is named by a pointer into the TOML, such as `/rules/0`.
pub struct VerifierPlaces {
    file: Place,
    parts: HashMap<String, Place>,
}

impl VerifierPlaces {
    /// For a verifier that has no file of its own: every part is reported at `path`.
    pub fn all_at(path: &Path) -> Self {
        Self::without_parts(Place::file(&path.to_string_lossy()))
    }

    pub(crate) fn without_parts(file: Place) -> Self {
        let parts = HashMap::new();
        Self { file, parts }
    }

    pub(super) fn read(root: Item<'_>, file: Place) -> Self {
        let mut places = Self::without_parts(file);
        for item in root.entries() {
            places.add(pointer::child("", item.name), item);
        }
        places
    }

    /// That of the part, or else of the nearest one that holds it.
    pub(crate) fn of(&self, mut part: &str) -> &Place {
        while let Some((holder, _)) = part.rsplit_once('/') {
            if let Some(place) = self.parts.get(part) {
                return place;
            }
            part = holder;
        }
        &self.file
    }

    /// Whether the file itself has this key of the top level, table or list.
    pub(crate) fn has(&self, part: &str) -> bool {
        self.parts.contains_key(part)
    }

    fn add(&mut self, part: String, item: Item<'_>) {
        if item.is_table() {
            for entry in item.entries() {
                self.add_if_nested(pointer::child(&part, entry.name), entry);
            }
        } else if item.is_list() {
            for (index, member) in item.list().into_iter().enumerate() {
                self.add_if_nested(pointer::child(&part, index), member);
            }
        }
        self.parts.insert(part, item.place());
    }

    fn add_if_nested(&mut self, part: String, item: Item<'_>) {
        if item.is_table() || item.is_list() {
            self.add(part, item);
        }
    }
}
