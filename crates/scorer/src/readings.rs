//! Foresees the work of naming a schema violation, which doubles at each level of a recursive union.

use serde_json::Value;

const MAX_READINGS: usize = 500;
/// Ends a cycle of references that passes through no field.
const MAX_HOPS: usize = 8;

/// Subschemas, each with the number of paths through the schema that lead to it.
type Readings<'a> = Vec<(&'a Value, usize)>;

/// Whether some part of `value` would be held against one subschema very many times.
pub(crate) fn are_too_many(schema: &Value, value: &Value) -> bool {
    exceeds(schema, vec![(schema, 1)], value)
}

fn exceeds<'a>(root: &'a Value, entered: Readings<'a>, value: &Value) -> bool {
    let (mut readings, mut layer) = (Readings::new(), entered);
    for _ in 0..MAX_HOPS {
        let mut next = Readings::new();
        for (schema, paths) in layer {
            add(&mut readings, schema, paths);
            let target = repeval_core::pointer::referenced(root, schema);
            let members = ["allOf", "anyOf", "oneOf"]
                .into_iter()
                .filter_map(|key| schema[key].as_array())
                .flatten();
            target
                .into_iter()
                .chain(members)
                .for_each(|member| add(&mut next, member, paths));
        }
        layer = next;
    }
    let below = |value, step: &dyn Fn(&'a Value) -> Option<&'a Value>| {
        let entered: Readings<'a> = readings
            .iter()
            .filter_map(|(schema, paths)| Some((step(schema)?, *paths)))
            .collect();
        !entered.is_empty() && exceeds(root, entered, value)
    };
    readings.iter().any(|(_, paths)| *paths > MAX_READINGS)
        || match value {
            Value::Object(fields) => fields.iter().any(|(key, value)| {
                below(value, &|schema| {
                    schema["properties"]
                        .get(key)
                        .or(schema.get("additionalProperties"))
                })
            }),
            Value::Array(items) => items.iter().enumerate().any(|(index, item)| {
                below(item, &|schema| {
                    schema["prefixItems"].get(index).or(schema.get("items"))
                })
            }),
            _ => false,
        }
}

fn add<'a>(readings: &mut Readings<'a>, schema: &'a Value, paths: usize) {
    match readings
        .iter_mut()
        .find(|(known, _)| std::ptr::eq(*known, schema))
    {
        Some((_, known)) => *known = known.saturating_add(paths),
        None => readings.push((schema, paths)),
    }
}
