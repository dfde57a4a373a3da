//! Foresees the work of naming a violation, which doubles at each level of a recursive union.

use serde_json::Value;

use crate::shape::{combined_with, item_schema};

/// The most times that one part of a value may be held against one subschema.
const MAX_PATHS: usize = 500;
/// Ends a cycle of references that passes through no field.
const MAX_HOPS: usize = 8;

/// A subschema that a part of the value would be held against.
#[derive(Clone, Copy)]
struct Reading<'a> {
    schema: &'a Value,
    /// How many paths through the whole schema lead to it.
    paths: usize,
}

/// Whether some part of `value` would be held against one subschema very many times.
pub(super) fn are_too_many(schema: &Value, value: &Value) -> bool {
    exceeds(schema, vec![Reading { schema, paths: 1 }], value)
}

/// `entered` are the subschemas that the parent of `value` names for it.
fn exceeds<'a>(root: &'a Value, entered: Vec<Reading<'a>>, value: &Value) -> bool {
    if entered.is_empty() {
        return false;
    }
    let readings = expand(root, entered);
    if readings.iter().any(|reading| reading.paths > MAX_PATHS) {
        return true;
    }
    match value {
        Value::Object(fields) => fields.iter().any(|(key, field)| {
            let entered = enter(&readings, |schema| schema_of_field(schema, key));
            exceeds(root, entered, field)
        }),
        Value::Array(items) => items.iter().enumerate().any(|(index, item)| {
            let entered = enter(&readings, |schema| item_schema(schema, index));
            exceeds(root, entered, item)
        }),
        _ => false,
    }
}

/// Follows references and combinators, which lead to more readings of the same value.
fn expand<'a>(root: &'a Value, entered: Vec<Reading<'a>>) -> Vec<Reading<'a>> {
    let mut readings = Vec::new();
    let mut this_hop = entered;
    for _ in 0..MAX_HOPS {
        let mut next_hop = Vec::new();
        for Reading { schema, paths } in this_hop {
            add_paths(&mut readings, schema, paths);
            for member in combined_with(root, schema) {
                add_paths(&mut next_hop, member, paths);
            }
        }
        this_hop = next_hop;
    }
    readings
}

fn add_paths<'a>(readings: &mut Vec<Reading<'a>>, schema: &'a Value, paths: usize) {
    let known = readings
        .iter_mut()
        .find(|known| std::ptr::eq(known.schema, schema));
    match known {
        Some(known) => known.paths = known.paths.saturating_add(paths),
        None => readings.push(Reading { schema, paths }),
    }
}

/// Carries the readings of a value down to one of its children.
fn enter<'a>(
    readings: &[Reading<'a>],
    schema_of_child: impl Fn(&'a Value) -> Option<&'a Value>,
) -> Vec<Reading<'a>> {
    let mut entered = Vec::new();
    for reading in readings {
        if let Some(schema) = schema_of_child(reading.schema) {
            entered.push(Reading { schema, ..*reading });
        }
    }
    entered
}

fn schema_of_field<'a>(schema: &'a Value, key: &str) -> Option<&'a Value> {
    let declared = schema["properties"].get(key);
    declared.or(schema.get("additionalProperties"))
}
