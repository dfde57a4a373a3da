//! `[conditions]` × `[factors]`: which conditions a suite has, and the tables that each is made of.

use std::collections::{BTreeMap, HashSet};

use crate::toml_items::{Item, Table};

const MAX_CONDITIONS: usize = 1000;
const NAME_JOINT: &str = "+";
/// Tables that several parts may add to, as long as each has names of its own.
const SHARED_KEYS: [&str; 3] = ["vars", "params", "tags"];

/// What the manifest says of one condition.
#[derive(Clone)]
pub(super) struct Recipe<'a> {
    pub(super) name: String,
    /// Its entry in `[conditions]`, and a level of each factor.
    pub(super) parts: Vec<Table<'a>>,
    /// By the names of their factors.
    pub(super) levels: BTreeMap<String, String>,
    /// Where to report what belongs to none of its keys.
    pub(super) item: Item<'a>,
}

impl<'a> Recipe<'a> {
    pub(super) fn get(&self, key: &str) -> Option<Item<'a>> {
        self.parts.iter().find_map(|part| part.get(key))
    }

    /// Where to report on `key`: at the entry that gives it.
    pub(super) fn entry_with(&self, key: &str) -> Item<'a> {
        let part = self.parts.iter().find(|part| part.get(key).is_some());
        part.map_or(self.item, |part| part.item)
    }

    fn of(item: Item<'a>, keys: &[&str]) -> Self {
        Self {
            name: item.name.to_owned(),
            parts: Vec::from_iter(item.table(keys)),
            levels: BTreeMap::new(),
            item,
        }
    }

    fn joined_with(&self, other: &Self) -> Self {
        let mut joined = self.clone();
        joined.name = [self.name.as_str(), &other.name].join(NAME_JOINT);
        joined.parts.extend_from_slice(&other.parts);
        joined.levels.extend(other.levels.clone());
        joined
    }
}

/// Each entry of `[conditions]` with each level of each factor. The last factor changes fastest.
pub(super) fn cross<'a>(root: &Table<'a>, keys: &[&str]) -> Vec<Recipe<'a>> {
    let entries = root.entries("conditions").into_iter();
    let mut recipes: Vec<_> = entries.map(|item| Recipe::of(item, keys)).collect();
    for factor in root.entries("factors") {
        let levels = read_levels(factor, keys);
        let count = recipes.len().max(1) * levels.len();
        if count > MAX_CONDITIONS {
            factor.error(format!(
                "with `{}` the factors make {count} conditions, and the most is {MAX_CONDITIONS}; \
                 take out a factor or some levels",
                factor.name
            ));
            break;
        }
        recipes = combine(recipes, levels);
    }
    refuse_equal_names(&recipes);
    for recipe in &recipes {
        refuse_overlaps(recipe, keys);
    }
    recipes
}

fn read_levels<'a>(factor: Item<'a>, keys: &[&str]) -> Vec<Recipe<'a>> {
    let mut levels = Vec::new();
    for item in factor.entries() {
        let mut level = Recipe::of(item, keys);
        level.levels = [(factor.name.to_owned(), item.name.to_owned())].into();
        levels.push(level);
    }
    if levels.is_empty() && factor.is_table() {
        factor.error(format!(
            "the factor `{}` has no level; add one, such as warm = {{ temperature = 0.7 }}",
            factor.name
        ));
    }
    levels
}

fn combine<'a>(recipes: Vec<Recipe<'a>>, levels: Vec<Recipe<'a>>) -> Vec<Recipe<'a>> {
    if recipes.is_empty() {
        return levels;
    }
    if levels.is_empty() {
        return recipes;
    }
    recipes
        .iter()
        .flat_map(|recipe| levels.iter().map(|level| recipe.joined_with(level)))
        .collect()
}

fn refuse_equal_names(recipes: &[Recipe<'_>]) {
    let mut seen = HashSet::new();
    for Recipe { name, item, .. } in recipes {
        let is_new = seen.insert(name);
        if !is_new {
            item.error(format!(
                "two conditions would be named `{name}`; take the `{NAME_JOINT}` out of the \
                 levels' names"
            ));
        }
    }
}

/// If one part overrode another, a factor's effect would be measured where it has none.
fn refuse_overlaps(recipe: &Recipe<'_>, keys: &[&str]) {
    let mut setters = BTreeMap::new();
    for part in &recipe.parts {
        let name = part.item.name;
        for setting in settings_of(part, keys) {
            if let Some(earlier) = setters.insert(setting.clone(), name) {
                part.item.error(format!(
                    "`{earlier}` and `{name}` are crossed, and both set `{setting}`; leave it to \
                     one factor"
                ));
            }
        }
    }
    for factor in recipe.levels.keys() {
        if let Some(setter) = setters.get(&format!("tags.{factor}")) {
            recipe.item.error(format!(
                "`{setter}` sets `tags.{factor}`, which the factor of that name sets; take it out"
            ));
        }
    }
}

/// As in `output` and `vars.tone`.
fn settings_of(part: &Table<'_>, keys: &[&str]) -> Vec<String> {
    let mut settings = Vec::new();
    for item in keys.iter().filter_map(|key| part.get(key)) {
        if SHARED_KEYS.contains(&item.name) {
            add_leaves(item, item.name, &mut settings);
        } else {
            settings.push(item.name.to_owned());
        }
    }
    settings
}

fn add_leaves(table: Item<'_>, path: &str, settings: &mut Vec<String>) {
    for entry in table.entries() {
        let path = format!("{path}.{}", entry.name);
        if entry.is_table() {
            add_leaves(entry, &path, settings);
        } else {
            settings.push(path);
        }
    }
}
