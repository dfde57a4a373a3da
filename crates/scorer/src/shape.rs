//! What a schema says of each place in an output, read loosely through `$ref`s and combinators.
//!
//! This guides choices and warnings. Validity is decided by [`Contract`](crate::Contract) alone.

use serde_json::Value;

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
    pub fn of(schema: &'a Value) -> Self {
        Self::gather(schema, vec![schema])
    }

    fn gather(root: &'a Value, mut branches: Vec<&'a Value>) -> Self {
        let mut next = 0;
        while next < branches.len() && branches.len() < MAX_BRANCHES {
            let schema = branches[next];
            let target = repeval_core::pointer::referenced(root, schema);
            let members = ["allOf", "anyOf", "oneOf"]
                .into_iter()
                .filter_map(|key| schema[key].as_array())
                .flatten();
            let conditional = ["then", "else"]
                .into_iter()
                .filter_map(|key| schema.get(key));
            for member in target.into_iter().chain(members).chain(conditional) {
                if !branches.iter().any(|known| std::ptr::eq(*known, member)) {
                    branches.push(member);
                }
            }
            next += 1;
        }
        Self { root, branches }
    }

    pub fn property(&self, key: &str) -> Self {
        let own = |schema: &&'a Value| {
            schema["properties"].get(key).or_else(|| {
                schema
                    .get("additionalProperties")
                    .filter(|rest| rest.is_object())
            })
        };
        Self::gather(self.root, self.branches.iter().filter_map(own).collect())
    }

    pub fn item(&self, index: usize) -> Self {
        let own = |schema: &&'a Value| {
            let positional = schema["prefixItems"]
                .get(index)
                .or_else(|| schema["items"].get(index));
            positional.or_else(|| schema.get("items").filter(|items| items.is_object()))
        };
        Self::gather(self.root, self.branches.iter().filter_map(own).collect())
    }

    /// The place that one key of a pointer or pattern leads to.
    pub fn step(&self, key: &str) -> Self {
        match key.parse() {
            Ok(index) if self.declares("array") => self.item(index),
            _ if key == "*" && self.declares("array") => self.item(0),
            _ => self.property(key),
        }
    }

    /// Whether some branch names this JSON Schema type.
    pub fn declares(&self, kind: &str) -> bool {
        self.branches.iter().any(|schema| names_type(schema, kind))
    }

    /// The branches that name the type `string`.
    pub fn of_text(&self) -> impl Iterator<Item = &'a Value> {
        self.branches
            .iter()
            .copied()
            .filter(|schema| names_type(schema, "string"))
    }

    /// Whether `value` is of a kind that may stand here. True where the schema does not say.
    pub fn allows_kind_of(&self, value: &Value) -> bool {
        let listed = self.listed_values();
        if listed.is_empty()
            && self
                .branches
                .iter()
                .all(|schema| schema.get("type").is_none())
        {
            return true;
        }
        let declared = match value {
            Value::Null => self.declares("null"),
            Value::Bool(_) => self.declares("boolean"),
            Value::Number(_) => self.declares("number") || self.declares("integer"),
            Value::String(_) => self.declares("string"),
            Value::Array(_) => self.declares("array"),
            Value::Object(_) => self.declares("object"),
        };
        declared
            || listed
                .iter()
                .any(|listed| std::mem::discriminant(*listed) == std::mem::discriminant(value))
    }

    /// The values of `enum` and `const`, in every branch.
    pub fn listed_values(&self) -> Vec<&'a Value> {
        let own = |schema: &&'a Value| {
            schema["enum"]
                .as_array()
                .into_iter()
                .flatten()
                .chain(schema.get("const"))
        };
        self.branches.iter().flat_map(own).collect()
    }

    pub fn property_names(&self) -> Vec<&'a str> {
        let own = |schema: &&'a Value| {
            schema["properties"]
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.keys())
        };
        self.branches
            .iter()
            .flat_map(own)
            .map(String::as_str)
            .collect()
    }

    /// Whether the schema lists its fields here, `key` is not among them, and it invites no others.
    pub fn lacks(&self, key: &str) -> bool {
        let invites_others = |schema: &&Value| {
            schema.get("patternProperties").is_some()
                || schema.get("dependentSchemas").is_some()
                || schema
                    .get("additionalProperties")
                    .is_some_and(|rest| rest != false)
        };
        let names = self.property_names();
        !names.is_empty() && !names.contains(&key) && !self.branches.iter().any(invites_others)
    }

    /// The first value that any branch gives `keyword`.
    pub fn keyword(&self, keyword: &str) -> Option<&'a Value> {
        self.branches.iter().find_map(|schema| schema.get(keyword))
    }
}

fn names_type(schema: &Value, kind: &str) -> bool {
    match &schema["type"] {
        Value::Array(kinds) => kinds.iter().any(|declared| declared == kind),
        declared => declared == kind,
    }
}
