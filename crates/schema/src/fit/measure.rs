//! The sizes of a schema that platforms set limits on, and whether it has no end.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use repeval_core::{pointer, word};
use serde_json::Value;

use crate::keywords::{
    enum_and_const, has_any, is_object_schema, list, named, optional_properties,
};
use crate::subschemas;

/// From this many values on, OpenAI limits the characters of a single enum.
const LARGE_ENUM: usize = 251;
/// No reference is followed from deeper than this, which protects the stack.
const MAX_HOPS: usize = 200;

word! {
    /// Spelled as in `rules.json`, and in the order of the alphabet.
    pub(super) enum Size {
        #[strum(serialize = "characters in names and values")]
        Characters,
        #[strum(serialize = "characters in one large enum")]
        LargeEnumCharacters,
        #[strum(serialize = "enum values")]
        EnumValues,
        Levels,
        #[strum(serialize = "optional properties")]
        OptionalProperties,
        Properties,
        #[strum(serialize = "union properties")]
        UnionProperties,
    }
}

pub(super) fn measure(schema: &Value, size: Size) -> usize {
    let parts = subschemas(schema).into_iter().map(|part| part.schema);
    match size {
        Size::Characters => parts.map(characters_in_names_and_values).sum(),
        Size::LargeEnumCharacters => parts.map(characters_in_large_enum).max().unwrap_or(0),
        Size::EnumValues => parts.map(|part| list(part, "enum").len()).sum(),
        Size::Levels => Levels::of(schema),
        Size::OptionalProperties => parts.flat_map(optional_properties).count(),
        Size::Properties => parts.flat_map(property_schemas).count(),
        Size::UnionProperties => {
            let properties = parts.flat_map(property_schemas);
            properties.filter(|property| is_union(property)).count()
        }
    }
}

fn property_schemas(schema: &Value) -> impl Iterator<Item = &Value> {
    named(schema, "properties").map(|(_, property)| property)
}

fn is_union(schema: &Value) -> bool {
    has_any(schema, &["anyOf", "oneOf"]) || schema["type"].is_array()
}

fn characters_in_names_and_values(schema: &Value) -> usize {
    let in_names: usize = ["properties", "$defs", "definitions"]
        .into_iter()
        .flat_map(|keyword| named(schema, keyword))
        .map(|(name, _)| name.chars().count())
        .sum();
    let in_values: usize = enum_and_const(schema).map(characters).sum();
    in_names + in_values
}

fn characters_in_large_enum(schema: &Value) -> usize {
    let values = list(schema, "enum");
    if values.len() < LARGE_ENUM {
        return 0;
    }
    values.iter().map(characters).sum()
}

fn characters(value: &Value) -> usize {
    value.as_str().map_or(0, |text| text.chars().count())
}

/// Counts objects within objects. A reference counts as what it names, and a cycle as no more.
struct Levels<'a> {
    root: &'a Value,
    by_reference: HashMap<&'a str, usize>,
}

impl<'a> Levels<'a> {
    fn of(root: &'a Value) -> usize {
        let mut levels = Self {
            root,
            by_reference: HashMap::new(),
        };
        levels.count(root, 0)
    }

    fn count(&mut self, schema: &'a Value, hops: usize) -> usize {
        let members = ["anyOf", "oneOf", "allOf", "prefixItems"]
            .into_iter()
            .flat_map(|keyword| list(schema, keyword));
        let children = property_schemas(schema)
            .chain(schema.get("items"))
            .chain(members);

        let mut deepest = self.count_referenced(schema, hops);
        for child in children {
            deepest = deepest.max(self.count(child, hops + 1));
        }
        if is_object_schema(schema) {
            deepest + 1
        } else {
            deepest
        }
    }

    fn count_referenced(&mut self, schema: &'a Value, hops: usize) -> usize {
        let Some(reference) = schema["$ref"].as_str() else {
            return 0;
        };
        if hops >= MAX_HOPS {
            return 0;
        }
        if let Some(&known) = self.by_reference.get(reference) {
            return known;
        }
        // A cycle that comes back to this reference finds the zero.
        self.by_reference.insert(reference, 0);
        let Some(target) = pointer::referenced(self.root, schema) else {
            return 0;
        };
        let levels = self.count(target, hops + 1);
        self.by_reference.insert(reference, levels);
        levels
    }
}

/// A `$ref`, as two pointers into the schema.
struct Reference<'a> {
    holder: String,
    target: Cow<'a, str>,
}

/// Whether some reference leads back to itself.
pub(super) fn is_recursive(schema: &Value) -> bool {
    let mut references = Vec::new();
    for part in subschemas(schema) {
        if let Some(target) = pointer::of_reference(part.schema) {
            references.push(Reference {
                holder: part.path,
                target,
            });
        }
    }
    let targets: HashSet<&str> = references
        .iter()
        .map(|reference| reference.target.as_ref())
        .collect();
    targets
        .into_iter()
        .any(|target| reachable_from(target, &references).contains(target))
}

/// The targets of the references within `start`, of those within these targets, and so on.
fn reachable_from<'a>(start: &'a str, references: &'a [Reference<'_>]) -> HashSet<&'a str> {
    let mut reached = HashSet::new();
    let mut to_search = vec![start];
    while let Some(place) = to_search.pop() {
        for reference in references {
            let target = reference.target.as_ref();
            if pointer::is_within(&reference.holder, place) && !reached.contains(target) {
                reached.insert(target);
                to_search.push(target);
            }
        }
    }
    reached
}
