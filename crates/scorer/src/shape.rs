//! What a schema says of each place in an output, read loosely through `$ref`s and combinators.
//!
//! This guides choices and warnings. Validity is decided by [`Contract`](crate::Contract) alone.

use std::mem::discriminant;

use repeval_core::pointer;
use serde_json::{Map, Value};

/// Stops a cycle of references, and bounds the work on a schema of many unions.
const MAX_BRANCHES: usize = 256;

/// The subschemas that may apply at one place.
#[derive(Clone, Debug)]
pub struct Shape<'a> {
    root: &'a Value,
    /// Empty where the schema says nothing.
    branches: Vec<&'a Value>,
}

impl<'a> Shape<'a> {
    /// The shape of a whole output.
    pub fn of(schema: &'a Value) -> Self {
        Self::gather(schema, vec![schema])
    }

    /// The shape of a place that `part`, a subschema of `root`, describes.
    pub(crate) fn of_part(root: &'a Value, part: &'a Value) -> Self {
        Self::gather(root, vec![part])
    }

    /// The shape of the field `key` of an object here.
    pub fn property(&self, key: &str) -> Self {
        self.below(|branch| property_schema(branch, key))
    }

    /// The shape of the item at `index` of a list here.
    pub fn item(&self, index: usize) -> Self {
        self.below(|branch| item_schema(branch, index))
    }

    /// The place that one key of a pointer or pattern leads to.
    pub fn step(&self, key: &str) -> Self {
        let index = if key == "*" { Ok(0) } else { key.parse() };
        match index {
            Ok(index) if self.declares("array") => self.item(index),
            _ => self.property(key),
        }
    }

    /// Whether some branch names this JSON Schema type.
    pub fn declares(&self, kind: &str) -> bool {
        self.branches.iter().any(|branch| names_type(branch, kind))
    }

    /// The branches that name the type `string`.
    pub fn of_text(&self) -> impl Iterator<Item = &'a Value> {
        self.branches
            .iter()
            .copied()
            .filter(|branch| names_type(branch, "string"))
    }

    /// Whether `value` is of a kind that may stand here. True where the schema does not say.
    pub fn allows_kind_of(&self, value: &Value) -> bool {
        let listed = self.listed_values();
        if listed.is_empty() && self.keyword("type").is_none() {
            return true;
        }
        let is_declared = match value {
            Value::Null => self.declares("null"),
            Value::Bool(_) => self.declares("boolean"),
            Value::Number(_) => self.declares("number") || self.declares("integer"),
            Value::String(_) => self.declares("string"),
            Value::Array(_) => self.declares("array"),
            Value::Object(_) => self.declares("object"),
        };
        let is_same_kind = |other: &Value| discriminant(other) == discriminant(value);
        is_declared || listed.into_iter().any(is_same_kind)
    }

    /// The values of `enum` and `const`, in every branch.
    pub fn listed_values(&self) -> Vec<&'a Value> {
        let mut values = Vec::new();
        for &branch in &self.branches {
            if let Some(listed) = branch["enum"].as_array() {
                values.extend(listed);
            }
            if let Some(constant) = branch.get("const") {
                values.push(constant);
            }
        }
        values
    }

    /// The keys of `properties`, in every branch.
    pub fn property_names(&self) -> Vec<&'a str> {
        let names = self.properties().flat_map(Map::keys);
        names.map(String::as_str).collect()
    }

    /// The `properties` of each branch that has them.
    pub(crate) fn properties(&self) -> impl Iterator<Item = &'a Map<String, Value>> {
        let branches = self.branches.iter();
        branches.filter_map(|branch| branch["properties"].as_object())
    }

    /// Whether the schema lists its fields here, `key` is not among them, and it invites no others.
    pub fn lacks(&self, key: &str) -> bool {
        let names = self.property_names();
        if names.is_empty() || names.contains(&key) {
            return false;
        }
        !self.branches.iter().copied().any(invites_other_keys)
    }

    /// The first value that any branch gives `keyword`.
    pub fn keyword(&self, keyword: &str) -> Option<&'a Value> {
        self.branches.iter().find_map(|branch| branch.get(keyword))
    }

    /// Each text that a branch gives `keyword`.
    pub(crate) fn texts_of(&self, keyword: &str) -> impl Iterator<Item = &'a str> {
        let branches = self.branches.iter();
        branches.filter_map(move |branch| branch[keyword].as_str())
    }

    /// Whether a list here has a schema for each position.
    pub(crate) fn is_tuple(&self) -> bool {
        self.branches
            .iter()
            .any(|branch| branch["prefixItems"].is_array() || branch["items"].is_array())
    }

    fn below(&self, schema_of_child: impl Fn(&'a Value) -> Option<&'a Value>) -> Self {
        let branches = self.branches.iter().copied().filter_map(schema_of_child);
        Self::gather(self.root, branches.collect())
    }

    /// Adds to `branches` every subschema that they bring in at the same place.
    fn gather(root: &'a Value, mut branches: Vec<&'a Value>) -> Self {
        let mut next = 0;
        while next < branches.len() && branches.len() < MAX_BRANCHES {
            let schema = branches[next];
            next += 1;
            if !brings_in_others(schema) {
                continue;
            }
            let conditional = ["then", "else"]
                .into_iter()
                .filter_map(|keyword| schema.get(keyword));
            for member in combined_with(root, schema).chain(conditional) {
                let is_known = branches.iter().any(|known| std::ptr::eq(*known, member));
                if !is_known {
                    branches.push(member);
                }
            }
        }
        Self { root, branches }
    }
}

/// Most schemas do not, and going through their few keys is quicker than looking up each keyword.
fn brings_in_others(schema: &Value) -> bool {
    let mut keywords = schema.as_object().into_iter().flat_map(Map::keys);
    keywords.any(|keyword| {
        matches!(
            keyword.as_str(),
            "$ref" | "allOf" | "anyOf" | "oneOf" | "then" | "else"
        )
    })
}

/// What the `$ref` of `schema` names, and then the members of its combinators.
pub(crate) fn combined_with<'a>(
    root: &'a Value,
    schema: &'a Value,
) -> impl Iterator<Item = &'a Value> {
    let target = pointer::referenced(root, schema);
    let members = ["allOf", "anyOf", "oneOf"]
        .into_iter()
        .filter_map(|keyword| schema[keyword].as_array())
        .flatten();
    target.into_iter().chain(members)
}

fn property_schema<'a>(schema: &'a Value, key: &str) -> Option<&'a Value> {
    let declared = schema["properties"].get(key);
    declared.or_else(|| object_under(schema, "additionalProperties"))
}

pub(crate) fn item_schema(schema: &Value, index: usize) -> Option<&Value> {
    schema["prefixItems"]
        .get(index)
        // Before draft 2020-12, `items` could be a list, with a schema for each position.
        .or_else(|| schema["items"].get(index))
        .or_else(|| object_under(schema, "items"))
}

fn object_under<'a>(schema: &'a Value, keyword: &str) -> Option<&'a Value> {
    schema.get(keyword).filter(|value| value.is_object())
}

fn invites_other_keys(schema: &Value) -> bool {
    let additional = schema.get("additionalProperties");
    additional.is_some_and(|additional| additional != false)
        || schema.get("patternProperties").is_some()
        || schema.get("dependentSchemas").is_some()
}

fn names_type(schema: &Value, kind: &str) -> bool {
    match &schema["type"] {
        Value::Array(kinds) => kinds.iter().any(|declared| declared == kind),
        declared => declared == kind,
    }
}
