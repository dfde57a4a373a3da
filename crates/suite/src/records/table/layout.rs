//! What a caller expects of a table's columns, and how a title is matched with a schema's field.

use std::sync::LazyLock;

use indexmap::IndexSet;
use repeval_core::SheetSettings;
use repeval_scorer::Shape;

use super::grid::normalized;
use crate::records::DottedPath;

/// In bytes. A longer one is not searched for in a schema that may be recursive.
const LONGEST_TITLE: usize = 60;
/// Words that people put beside a field's name to mark a column of labels.
pub(super) const LABEL_WORDS: &[&str] = &[
    "expected",
    "expect",
    "correct",
    "gold",
    "golden",
    "true",
    "truth",
    "groundtruth",
    "label",
    "labels",
    "right",
    "target",
];
/// The keys of a task whose parts have columns of their own.
const PREFIXES: [&str; 3] = ["input", "expect", "tags"];

/// How the columns of a table are read. `expect.PATH` and `tags.NAME` are as in a task.
#[derive(Clone)]
pub(crate) struct Layout<'a> {
    /// The column by which the header is known.
    pub(crate) key: &'a str,
    /// Columns that are keys of the record itself.
    pub(crate) own: &'a [&'a str],
    /// What gives each label its type.
    pub(crate) shape: Option<Shape<'a>>,
    /// The spellings of input keys that templates use.
    pub(crate) inputs: &'a [String],
    pub(crate) purpose: Purpose,
    pub(crate) settings: &'a SheetSettings,
}

/// What a file is read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// A family's tasks. If the settings map any column, no other is read.
    Tasks,
    /// A first look at a file of tasks. Columns that the settings do not map are guessed at.
    Survey,
    /// Corrected labels. The file need not have all the columns that the settings map.
    Labels,
    /// Any other records. The header must have the key, and an unknown column is input.
    Other,
}

impl<'a> Layout<'a> {
    /// For a table without a schema.
    pub(crate) fn plain(key: &'a str, own: &'a [&'a str]) -> Self {
        Self {
            key,
            own,
            shape: None,
            inputs: &[],
            purpose: Purpose::Other,
            settings: Self::no_settings(),
        }
    }

    pub(crate) fn of_tasks(shape: Option<Shape<'a>>, inputs: &'a [String]) -> Self {
        let own = &["id", "group", "decision", "split", "attachments"];
        Self {
            shape,
            inputs,
            ..Self::plain("id", own)
        }
    }

    pub(crate) fn no_settings() -> &'static SheetSettings {
        static NONE: LazyLock<SheetSettings> = LazyLock::new(SheetSettings::default);
        &NONE
    }

    pub(crate) fn has_mappings(&self) -> bool {
        !self.settings.columns.is_empty()
    }

    /// Whether a table that has the column `key` is taken at its word, with no guess at which
    /// sheet, header or rows are meant.
    pub(super) fn goes_by_key(&self) -> bool {
        self.purpose != Purpose::Survey && !self.has_mappings()
    }

    /// Whether the settings name this title.
    pub(super) fn maps(&self, title: &str) -> bool {
        let title = normalized(title);
        let mut mappings = self.settings.columns.iter();
        mappings.any(|mapping| normalized(&mapping.column) == title)
    }

    /// Whether a title means more than any other text would.
    pub(super) fn knows(&self, title: &str) -> bool {
        self.maps(title)
            || self.own_key(title).is_some()
            || prefixed(title).is_some()
            || spelled_as(title, self.inputs).is_some()
            || (title.len() <= LONGEST_TITLE && self.names_a_field(title))
    }

    pub(crate) fn names_a_field(&self, title: &str) -> bool {
        self.field(title).is_some()
            || self.marked_field(title).is_some()
            || self.names_an_item(title)
    }

    pub(super) fn own_key(&self, title: &str) -> Option<&'a str> {
        let title = normalized(title);
        self.own
            .iter()
            .copied()
            .find(|own| normalized(own) == title)
    }

    /// Whether a title such as `items[0].sku` leads into a list of the schema.
    pub(super) fn names_an_item(&self, title: &str) -> bool {
        let path = DottedPath::new(title);
        let keys = path.keys();
        let Some(position) = keys.iter().position(|key| key.parse::<usize>().is_ok()) else {
            return false;
        };
        let list = self.field(&keys[..position].concat());
        let shape = list.and_then(|list| self.shape_at(&list));
        shape.is_some_and(|shape| shape.declares("array"))
    }

    fn shape_at(&self, keys: &[&str]) -> Option<Shape<'a>> {
        let root = self.shape.clone()?;
        Some(keys.iter().fold(root, |shape, key| shape.property(key)))
    }

    /// The keys of the field that a title such as `Team`, `Amount (USD)`, `Urgent?` or
    /// `Vendor name` names.
    pub(super) fn field(&self, title: &str) -> Option<Vec<&'a str>> {
        let shape = self.shape.as_ref()?;
        title_readings(title).find_map(|letters| field_spelled(&letters, shape))
    }

    /// The same for a title such as `Expected team` or `gold_team`.
    pub(super) fn marked_field(&self, title: &str) -> Option<Vec<&'a str>> {
        let shape = self.shape.as_ref()?;
        // A field may itself have a name such as `target_date`.
        if field_spelled(&letters(title), shape).is_some() {
            return None;
        }
        for reading in title_readings(title) {
            for word in LABEL_WORDS {
                let unmarked = reading.strip_prefix(word).or(reading.strip_suffix(word));
                if let Some(keys) = unmarked.and_then(|name| self.field(name)) {
                    return Some(keys);
                }
            }
        }
        None
    }
}

/// A title such as `Expect.Team`, as one of [`PREFIXES`] and the rest. Only `expect` may stand alone.
pub(super) fn prefixed(title: &str) -> Option<(&'static str, &str)> {
    let (prefix, rest) = title.split_once('.').unwrap_or((title, ""));
    let prefix = normalized(prefix);
    let known = PREFIXES.into_iter().find(|known| *known == prefix)?;
    (known == "expect" || !rest.is_empty()).then_some((known, rest))
}

/// The one of `known` that `given` is, or else the first that differs only in case and separators.
pub(super) fn spelled_as<'a>(given: &str, known: &'a [impl AsRef<str>]) -> Option<&'a str> {
    let loose = |name: &str| normalized(name).replace(['_', '-'], "");
    let mut names = known.iter().map(AsRef::as_ref);
    let exact = names.clone().find(|name| *name == given.trim());
    exact.or_else(|| names.find(|name| loose(name) == loose(given)))
}

/// The letters of a title: all of them, and then without a unit in brackets.
fn title_readings(title: &str) -> impl Iterator<Item = String> {
    let without_unit = title.split(['(', '[']).next().unwrap_or(title);
    [title, without_unit].into_iter().map(letters)
}

/// In lower case, with digits but nothing else.
pub(super) fn letters(name: &str) -> String {
    name.to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "")
}

/// The field whose keys, run together, are `wanted`. A shallow one comes before a deep one.
fn field_spelled<'a>(wanted: &str, shape: &Shape<'a>) -> Option<Vec<&'a str>> {
    let names: IndexSet<_> = shape
        .property_names()
        .into_iter()
        .filter(|name| !letters(name).is_empty())
        .collect();
    if let Some(name) = names.iter().find(|name| letters(name) == wanted) {
        return Some(vec![name]);
    }
    if wanted.len() > LONGEST_TITLE {
        return None;
    }
    for name in names {
        if let Some(rest) = wanted.strip_prefix(&letters(name))
            && let Some(mut keys) = field_spelled(rest, &shape.property(name))
        {
            keys.insert(0, name);
            return Some(keys);
        }
    }
    None
}
