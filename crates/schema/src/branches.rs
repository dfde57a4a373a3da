//! Flattens a schema into branches: plain schemas, without references or combinators, of which a
//! value must fit one.

use repeval_core::pointer;
use serde_json::{Map, Value, json};

use crate::keywords::{decimal, list};

/// How far references and combinators are followed. Beyond that, anything is taken to be allowed.
const MAX_DEPTH: usize = 6;
/// Unions multiply, so only the first branches are kept.
const MAX_BRANCHES: usize = 32;
/// The most subschemas of one depth that are searched for a `oneOf`.
const MAX_SEARCHED: usize = 5000;

/// The branches of `schema`, which is a part of `root`. Those of null come last.
pub(crate) fn branches(root: &Value, schema: &Value) -> Vec<Value> {
    let mut branches = expand(root, schema, 0);
    branches.truncate(MAX_BRANCHES);
    branches.sort_by_key(|branch| branch["type"] == "null");
    branches
}

/// Whether [`branches`] leaves out something that `schema` says.
pub(crate) fn is_cut_short(root: &Value, schema: &Value) -> bool {
    let mut level = vec![schema];
    for _ in 0..MAX_DEPTH {
        level = next_level(root, level);
    }
    !level.is_empty() || expand(root, schema, 0).len() > MAX_BRANCHES
}

/// The members of each `oneOf` that [`branches`] folds in.
pub(crate) fn one_ofs<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a [Value]> {
    let mut found = Vec::new();
    let mut level = vec![schema];
    for _ in 0..MAX_DEPTH {
        for schema in &level {
            if let Some(members) = schema["oneOf"].as_array() {
                found.push(members.as_slice());
            }
        }
        level = next_level(root, level);
    }
    found
}

fn next_level<'a>(root: &'a Value, level: Vec<&'a Value>) -> Vec<&'a Value> {
    level
        .into_iter()
        .flat_map(|schema| folded_in(root, schema))
        .take(MAX_SEARCHED)
        .collect()
}

fn folded_in<'a>(root: &'a Value, schema: &'a Value) -> impl Iterator<Item = &'a Value> {
    ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .flat_map(|keyword| list(schema, keyword))
        .chain(pointer::referenced(root, schema))
}

fn expand(root: &Value, schema: &Value, depth: usize) -> Vec<Value> {
    let keywords = match schema {
        Value::Object(keywords) if depth < MAX_DEPTH => keywords,
        _ => return vec![json!({})],
    };
    let mut branches = vec![own_keywords(keywords)];
    for options in choices(root, schema, depth) {
        branches = branches
            .iter()
            .flat_map(|base| options.iter().map(|option| merged(base, option)))
            // The one more shows that there were too many.
            .take(MAX_BRANCHES + 1)
            .collect();
    }
    branches
}

/// What a schema says by itself, which all of its branches share.
fn own_keywords(keywords: &Map<String, Value>) -> Value {
    let mut own = keywords.clone();
    for folded in ["$ref", "allOf", "anyOf", "oneOf"] {
        own.remove(folded);
    }
    own.retain(|keyword, _| keyword != "$defs" && keyword != "definitions");
    Value::Object(own)
}

/// A value must fit one option of each of these choices.
fn choices(root: &Value, schema: &Value, depth: usize) -> Vec<Vec<Value>> {
    let options_of = |inner: &Value| expand(root, inner, depth + 1);
    let mut choices = Vec::new();
    if let Some(kinds) = schema["type"].as_array() {
        choices.push(kinds.iter().map(|kind| json!({ "type": kind })).collect());
    }
    if let Some(target) = pointer::referenced(root, schema) {
        choices.push(options_of(target));
    }
    for member in list(schema, "allOf") {
        choices.push(options_of(member));
    }
    for union in ["anyOf", "oneOf"] {
        let members = list(schema, union);
        if !members.is_empty() {
            choices.push(members.iter().flat_map(options_of).collect());
        }
    }
    choices
}

/// `required` and `properties` add up, and the stricter of two bounds holds. For any other keyword,
/// `extra` wins.
fn merged(base: &Value, extra: &Value) -> Value {
    let mut merged = base.clone();
    for (keyword, value) in extra.as_object().into_iter().flatten() {
        if has_stricter_bound(base, extra, keyword) {
            continue;
        }
        match (&mut merged[keyword], value) {
            (Value::Array(names), Value::Array(more)) if keyword == "required" => {
                names.extend_from_slice(more);
            }
            (Value::Object(properties), Value::Object(more)) if keyword == "properties" => {
                merge_properties(properties, more);
            }
            (present, _) => *present = value.clone(),
        }
    }
    merged
}

fn has_stricter_bound(schema: &Value, other: &Value, keyword: &str) -> bool {
    let (Some(own), Some(others)) = (decimal(schema, keyword), decimal(other, keyword)) else {
        return false;
    };
    match keyword {
        "minimum" | "exclusiveMinimum" | "minLength" | "minItems" | "minProperties" => own > others,
        "maximum" | "exclusiveMaximum" | "maxLength" | "maxItems" | "maxProperties" => own < others,
        _ => false,
    }
}

fn merge_properties(properties: &mut Map<String, Value>, more: &Map<String, Value>) {
    for (name, schema) in more {
        let combined = match properties.get(name) {
            Some(first) => json!({ "allOf": [first, schema] }),
            None => schema.clone(),
        };
        properties.insert(name.clone(), combined);
    }
}
