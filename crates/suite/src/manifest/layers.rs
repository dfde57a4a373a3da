//! How a family inherits its keys: a variant from its family, and the family from `[defaults]`.

use std::collections::BTreeMap;

use super::tags;
use crate::toml_items::{Item, Table};

/// The tables that are searched for a key of one family.
#[derive(Clone)]
pub(super) struct Layers<'a> {
    /// The family's entry in `[families]`.
    pub(super) family: Item<'a>,
    /// The first that has a key decides it.
    tables: Vec<Table<'a>>,
}

impl<'a> Layers<'a> {
    pub(super) fn new(family: Table<'a>, defaults: Option<Table<'a>>) -> Self {
        Self {
            family: family.item,
            tables: std::iter::once(family).chain(defaults).collect(),
        }
    }

    pub(super) fn with_variant(&self, variant: Table<'a>) -> Self {
        let mut layers = self.clone();
        layers.tables.insert(0, variant);
        layers
    }

    pub(super) fn get(&self, key: &str) -> Option<Item<'a>> {
        self.tables.iter().find_map(|table| table.get(key))
    }

    /// Only from the first of the tables.
    pub(super) fn get_own(&self, key: &str) -> Option<Item<'a>> {
        self.tables.first()?.get(key)
    }

    /// Like [`Self::get`], but an absent key is a mistake.
    pub(super) fn require(&self, key: &str) -> Option<Item<'a>> {
        let found = self.get(key);
        if found.is_none() {
            self.family.error(format!(
                "`{key}` is missing from the family `{}`; give it there or in [defaults]",
                self.family.name
            ));
        }
        found
    }

    /// False if it is absent.
    pub(super) fn flag(&self, key: &str) -> bool {
        self.get(key).and_then(Item::flag).unwrap_or(false)
    }

    /// The items of the list under `key`; none if it is absent.
    pub(super) fn list(&self, key: &str) -> Vec<Item<'a>> {
        self.get(key).map(Item::list).unwrap_or_default()
    }

    /// Those of every layer, the family's own first.
    pub(super) fn variants(&self) -> impl Iterator<Item = Item<'a>> {
        self.tables
            .iter()
            .flat_map(|table| table.entries("variants"))
    }

    /// Those of every layer. Of two with one name, the family's own wins.
    pub(super) fn tags(&self) -> BTreeMap<String, String> {
        self.tables.iter().rev().flat_map(tags::read).collect()
    }
}
