//! The sizes of a schema that platforms set limits on.

use std::collections::{HashMap, HashSet};

use repeval_core::{pointer, word};
use serde_json::Value;

use crate::fit::{is_object_schema, optional_properties};
use crate::subschemas;

/// From this many values on, OpenAI limits the characters of a single enum.
const LARGE_ENUM: usize = 251;

word! {
    /// Spelled as in `rules.json`, and in the order of the alphabet.
    pub(crate) enum Size {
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

pub(crate) fn measure(schema: &Value, size: Size) -> usize {
    let all = subschemas(schema);
    let each = |count: &dyn Fn(&Value) -> usize| {
        all.iter()
            .map(|(_, schema)| count(schema))
            .collect::<Vec<_>>()
            .into_iter()
    };
    let is_union = |schema: &&Value| {
        schema.get("anyOf").or(schema.get("oneOf")).is_some() || schema["type"].is_array()
    };
    match size {
        Size::Properties => each(&|schema| named(schema, "properties").count()).sum(),
        Size::OptionalProperties => each(&|schema| optional_properties(schema).count()).sum(),
        Size::UnionProperties => each(&|schema| {
            named(schema, "properties")
                .map(|(_, field)| field)
                .filter(is_union)
                .count()
        })
        .sum(),
        Size::EnumValues => each(&|schema| listed(schema).len()).sum(),
        Size::LargeEnumCharacters => each(&|schema| {
            if listed(schema).len() >= LARGE_ENUM {
                listed(schema).iter().map(characters).sum()
            } else {
                0
            }
        })
        .max()
        .unwrap_or(0),
        Size::Characters => each(&|schema| {
            let names = ["properties", "$defs", "definitions"]
                .into_iter()
                .flat_map(|keyword| named(schema, keyword));
            names
                .map(|(name, _)| name.chars().count())
                .chain(
                    listed(schema)
                        .iter()
                        .chain(schema.get("const"))
                        .map(characters),
                )
                .sum()
        })
        .sum(),
        Size::Levels => levels(schema, schema, &mut HashMap::new(), 0),
    }
}

fn named<'a>(schema: &'a Value, keyword: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    schema[keyword].as_object().into_iter().flatten()
}

fn listed(schema: &Value) -> &[Value] {
    schema["enum"].as_array().map_or(&[], Vec::as_slice)
}

fn characters(value: &Value) -> usize {
    value.as_str().map_or(0, |text| text.chars().count())
}

/// Objects within objects. A reference counts as what it names, and a cycle as nothing more.
fn levels<'a>(
    root: &'a Value,
    schema: &'a Value,
    known: &mut HashMap<&'a str, usize>,
    hops: usize,
) -> usize {
    let mut deepest = 0;
    if let Some(reference) = schema["$ref"].as_str().filter(|_| hops < 200) {
        if !known.contains_key(reference) {
            known.insert(reference, 0);
            let found = pointer::referenced(root, schema)
                .map_or(0, |target| levels(root, target, known, hops + 1));
            known.insert(reference, found);
        }
        deepest = known[reference];
    }
    let members = ["anyOf", "oneOf", "allOf", "prefixItems"]
        .into_iter()
        .flat_map(|keyword| schema[keyword].as_array().into_iter().flatten());
    let inner = named(schema, "properties")
        .map(|(_, field)| field)
        .chain(schema.get("items"))
        .chain(members);
    inner.fold(deepest, |deepest, inner| {
        deepest.max(levels(root, inner, known, hops + 1))
    }) + usize::from(is_object_schema(schema))
}

/// Whether some reference leads back to itself.
pub(crate) fn is_recursive(schema: &Value) -> bool {
    let all = subschemas(schema);
    let references: Vec<_> = all
        .iter()
        .filter_map(|(path, schema)| Some((path.as_str(), pointer::of_reference(schema)?)))
        .collect();
    let targets: HashSet<_> = references.iter().map(|(_, target)| &**target).collect();
    targets.into_iter().any(|start| {
        let (mut seen, mut open) = (HashSet::new(), vec![start]);
        while let Some(place) = open.pop() {
            let inside = references
                .iter()
                .filter(|(path, _)| pointer::is_within(path, place));
            open.extend(
                inside
                    .map(|(_, target)| &**target)
                    .filter(|target| seen.insert(*target)),
            );
        }
        seen.contains(start)
    })
}
