//! A compiled JSON Schema.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind as Kind;
use repeval_core::{Cause, Finding, Schema};
use serde_json::Value;

use crate::violations::{Violation, describe_all};
use crate::{Shape, readings};

pub const ASSERTED_FORMATS: [&str; 19] = [
    "date",
    "date-time",
    "time",
    "duration",
    "email",
    "idn-email",
    "hostname",
    "idn-hostname",
    "ipv4",
    "ipv6",
    "uri",
    "uri-reference",
    "iri",
    "iri-reference",
    "uri-template",
    "uuid",
    "json-pointer",
    "relative-json-pointer",
    "regex",
];

pub struct Contract {
    schema: Arc<Schema>,
    validator: Validator,
    /// The schema has both unions and references, and so may repeat a union at every level.
    may_branch_deeply: bool,
}

impl Contract {
    /// The error says where the schema is wrong.
    pub fn compile(schema: Arc<Schema>) -> Result<Self, String> {
        let mut options = jsonschema::options()
            .should_validate_formats(true)
            .offline();
        // A draft asserts only the formats that it defines, and generators pair draft 7 with `uuid`.
        let is_used = |format: &&str| {
            schema.value.get("$schema").is_some()
                && schema.text.contains(&format!(r#""format":"{format}""#))
        };
        for format in ASSERTED_FORMATS.into_iter().filter(is_used) {
            let newest = jsonschema::options()
                .should_validate_formats(true)
                .build(&serde_json::json!({ "format": format }));
            let newest = newest.map_err(|error| error.to_string())?;
            options = options.with_format(format, move |text: &str| newest.is_valid(&text.into()));
        }
        let validator =
            options.build(&schema.value).map_err(|error| match (error.kind(), error.instance_path().as_str()) {
                (Kind::Referencing(_), _) => format!(
                    "{error} (a `$ref` may name a file beside the schema, but is never fetched from the network)"
                ),
                (_, "") => error.to_string(),
                (_, path) => format!("at {path}: {error}"),
            })?;
        let has = |keyword: &str| schema.text.contains(keyword);
        let may_branch_deeply = has("$ref") && (has("anyOf") || has("oneOf"));
        Ok(Self {
            schema,
            validator,
            may_branch_deeply,
        })
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub fn shape(&self) -> Shape<'_> {
        Shape::of(&self.schema.value)
    }

    pub fn is_valid(&self, value: &Value) -> bool {
        self.validator.is_valid(value)
    }

    pub fn findings(&self, value: &Value) -> Vec<Finding> {
        self.violations(value)
            .into_iter()
            .map(|violation| violation.finding)
            .collect()
    }

    /// Like [`Contract::findings`], and rewrites each `enum_case` to its listed value, so that the fault counts once.
    pub(crate) fn settle(&self, value: &mut Value) -> Vec<Finding> {
        let violations = self.violations(value);
        let settle = |Violation {
                          finding, listed, ..
                      }| {
            if let Some((listed, given)) = listed.zip(value.pointer_mut(&finding.path)) {
                *given = listed;
            }
            finding
        };
        violations.into_iter().map(settle).collect()
    }

    fn violations(&self, value: &Value) -> Vec<Violation> {
        if self.is_valid(value) {
            return Vec::new();
        }
        if self.may_branch_deeply && readings::are_too_many(&self.schema.value, value) {
            let message = "the output breaks the schema, inside unions nested too deeply to tell which branch was meant";
            return vec![Violation {
                finding: Finding::new(Cause::SchemaOther, "", message),
                listed: None,
                is_tag: false,
            }];
        }
        let errors: Vec<_> = self.validator.iter_errors(value).collect();
        describe_all(&errors, value)
    }
}

/// Compiles each schema once, however many tasks and threads share it.
#[derive(Default)]
pub struct Contracts(Mutex<HashMap<String, Arc<Contract>>>);

impl Contracts {
    /// Keeps memory flat when every task has a schema of its own.
    const CAPACITY: usize = 512;

    pub fn get(&self, schema: &Arc<Schema>) -> Result<Arc<Contract>, String> {
        let mut compiled = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(contract) = compiled.get(&schema.hash) {
            return Ok(contract.clone());
        }
        if compiled.len() == Self::CAPACITY {
            compiled.clear();
        }
        let contract = Arc::new(Contract::compile(schema.clone())?);
        compiled.insert(schema.hash.clone(), contract.clone());
        Ok(contract)
    }
}
