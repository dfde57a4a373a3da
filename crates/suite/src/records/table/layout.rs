//! What a caller expects of a table's columns, and how a title is matched with a schema's field.

use indexmap::IndexSet;
use repeval_scorer::Shape;

/// In bytes. A longer one is not searched for in a schema that may be recursive.
const LONGEST_TITLE: usize = 60;
/// Words that people put beside a field's name to mark a column of labels.
const LABEL_WORDS: &[&str] = &[
    "expected", "expect", "correct", "gold", "true", "label", "right", "target",
];

/// How the columns of a table are read. `expect.PATH` and `tags.NAME` are as in a task, and other
/// columns are input.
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
    /// A column that is named like a field of the schema, and is none of `inputs`, is its label
    /// even without `expect.`.
    pub(crate) fields_are_labels: bool,
}

impl<'a> Layout<'a> {
    /// For a table without a schema.
    pub(crate) fn plain(key: &'a str, own: &'a [&'a str]) -> Self {
        Self {
            key,
            own,
            shape: None,
            inputs: &[],
            fields_are_labels: false,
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

/// The letters of a title: all of them, and then without a unit in brackets.
fn title_readings(title: &str) -> impl Iterator<Item = String> {
    let without_unit = title.split(['(', '[']).next().unwrap_or(title);
    [title, without_unit].into_iter().map(letters)
}

/// In lower case, with digits but nothing else.
fn letters(name: &str) -> String {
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
