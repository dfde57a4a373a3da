//! Reads an absent key as its schema's `default`, as Pydantic and Zod do.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ptr;

use repeval_core::pointer;
use serde_json::{Map, Value};

use super::{Contract, ContractError};
use crate::Shape;
use crate::shape::item_schema;

/// Each empty object of a reply may grow by all of its schema's defaults.
const MAX_DEFAULTS: usize = 1_000_000;

/// The places in an output that hold a default, and not something that the model wrote.
#[derive(Default)]
pub(crate) struct Defaulted {
    paths: HashSet<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DefaultsError {
    #[error("the output leaves out over {MAX_DEFAULTS} keys that have defaults")]
    TooMany,
    #[error("a branch of a union does not compile by itself: {0}")]
    Branch(#[from] ContractError),
}

impl Defaulted {
    pub(crate) fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// Whether `path` is that of a default, or lies inside one.
    pub(crate) fn covers(&self, mut path: &str) -> bool {
        while !self.paths.contains(path) {
            let Some((parent, _)) = path.rsplit_once('/') else {
                return false;
            };
            path = parent;
        }
        true
    }
}

impl Contract {
    /// Adds the defaults to `value`, which stands at `path` in its output.
    pub(crate) fn fill_defaults(
        &self,
        value: &mut Value,
        path: &str,
        defaulted: &mut Defaulted,
    ) -> Result<(), DefaultsError> {
        if !self.has_defaults {
            return Ok(());
        }
        let root = &self.schema.value;
        let mut filler = Filler {
            contract: self,
            root,
            defaulted,
        };
        filler.fill(vec![root], value, path)
    }
}

struct Filler<'a> {
    contract: &'a Contract,
    root: &'a Value,
    defaulted: &'a mut Defaulted,
}

impl<'a> Filler<'a> {
    /// `named` are the subschemas that the parent of `value` has for it.
    fn fill(
        &mut self,
        named: Vec<&'a Value>,
        value: &mut Value,
        path: &str,
    ) -> Result<(), DefaultsError> {
        if named.is_empty() || !(value.is_object() || value.is_array()) {
            return Ok(());
        }
        let schemas = self.applying_to(value, named)?;
        if let Some(fields) = value.as_object_mut() {
            for (key, field) in fields.iter_mut() {
                let named = schemas.iter().filter_map(|each| field_schema(each, key));
                self.fill(named.collect(), field, &pointer::child(path, key))?;
            }
            return self.add_absent(&schemas, fields, path);
        }
        for (index, item) in value.as_array_mut().into_iter().flatten().enumerate() {
            let named = schemas.iter().filter_map(|each| item_schema(each, index));
            self.fill(named.collect(), item, &pointer::child(path, index))?;
        }
        Ok(())
    }

    /// A default is taken as it stands, so a recursive schema adds no more defaults inside it.
    fn add_absent(
        &mut self,
        schemas: &[&'a Value],
        fields: &mut Map<String, Value>,
        path: &str,
    ) -> Result<(), DefaultsError> {
        let properties = schemas
            .iter()
            .filter_map(|schema| schema["properties"].as_object());
        for (key, property) in properties.flatten() {
            if !fields.contains_key(key)
                && let Some(default) = Shape::of_part(self.root, property).keyword("default")
            {
                fields.insert(key.clone(), default.clone());
                self.defaulted.paths.insert(pointer::child(path, key));
            }
        }
        if self.defaulted.paths.len() > MAX_DEFAULTS {
            return Err(DefaultsError::TooMany);
        }
        Ok(())
    }

    /// Adds to `schemas` what they bring in. Of a union, that is the branch that `value` takes.
    fn applying_to(
        &self,
        value: &Value,
        mut schemas: Vec<&'a Value>,
    ) -> Result<Vec<&'a Value>, ContractError> {
        let mut next = 0;
        while let Some(&schema) = schemas.get(next) {
            let mut members = Vec::from_iter(pointer::referenced(self.root, schema));
            members.extend(members_of(schema, "allOf"));
            for union in ["anyOf", "oneOf"] {
                members.extend(self.branch_taken(members_of(schema, union), value)?);
            }
            for member in members {
                if !schemas.iter().any(|known| ptr::eq(*known, member)) {
                    schemas.push(member);
                }
            }
            next += 1;
        }
        Ok(schemas)
    }

    /// Of the branches that `value` fits, the first that names the most of its keys.
    fn branch_taken(
        &self,
        branches: &'a [Value],
        value: &Value,
    ) -> Result<Option<&'a Value>, ContractError> {
        let mut candidates: Vec<_> = branches
            .iter()
            .filter(|branch| Shape::of_part(self.root, branch).allows_kind_of(value))
            .collect();
        if let [only] = candidates[..] {
            return Ok(Some(only));
        }
        candidates.sort_by_cached_key(|branch| Reverse(self.count_named_keys(branch, value)));
        for branch in candidates {
            if self.contract.branch(branch)?.is_valid(value) {
                return Ok(Some(branch));
            }
        }
        Ok(None)
    }

    fn count_named_keys(&self, branch: &Value, value: &Value) -> usize {
        let names = Shape::of_part(self.root, branch).property_names();
        let given = names.iter().filter(|name| value.get(name).is_some());
        given.count()
    }
}

fn members_of<'a>(schema: &'a Value, combinator: &str) -> &'a [Value] {
    schema[combinator].as_array().map_or(&[], Vec::as_slice)
}

fn field_schema<'a>(schema: &'a Value, key: &str) -> Option<&'a Value> {
    let declared = schema["properties"].get(key);
    // Patterns are not followed, so beside them it is unknown which keys are additional.
    if declared.is_some() || schema.get("patternProperties").is_some() {
        return declared;
    }
    schema.get("additionalProperties")
}
