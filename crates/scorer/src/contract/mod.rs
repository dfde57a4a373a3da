//! A compiled JSON Schema, which decides whether an output is valid and says why not.

mod cache;
mod classes;
mod defaults;
mod part;
mod readings;
mod violations;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, RwLock};

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use repeval_core::{Cause, Finding, Schema};
use serde_json::{Value, json};

use crate::Shape;
pub use cache::Contracts;
pub(crate) use defaults::Defaulted;
use violations::Violation;

/// The values of `format` that are checked. Any other is only an annotation.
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

/// The contracts of the functions that a reply calls, by their own names.
pub(crate) type Parameters = HashMap<String, Arc<Contract>>;

pub struct Contract {
    schema: Arc<Schema>,
    validator: Validator,
    /// The schema has both unions and references, and so may repeat a union at every level.
    may_branch_deeply: bool,
    describes_text: bool,
    has_defaults: bool,
    /// The branches of its unions that have been needed by themselves, by their addresses.
    branches: Mutex<HashMap<usize, Result<Arc<Contract>, ContractError>>>,
    /// Whether each field that was asked about holds classes. `None` if no field can.
    class_fields: Option<RwLock<HashMap<String, bool>>>,
}

/// Why a schema does not compile. Each `reason` is in the validator's own words.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ContractError {
    #[error(
        "{reason} (a `$ref` may name a file beside the schema, but is never fetched from the \
         network)"
    )]
    UnresolvedReference { reason: String },
    #[error("{reason}")]
    InvalidRoot { reason: String },
    #[error("at {path}: {reason}")]
    InvalidPart { path: String, reason: String },
}

impl ContractError {
    fn new(error: ValidationError<'_>) -> Self {
        let reason = error.to_string();
        let path = error.instance_path().as_str().to_owned();
        if matches!(error.kind(), ValidationErrorKind::Referencing(_)) {
            Self::UnresolvedReference { reason }
        } else if path.is_empty() {
            Self::InvalidRoot { reason }
        } else {
            Self::InvalidPart { path, reason }
        }
    }
}

impl Contract {
    pub fn compile(schema: Arc<Schema>) -> Result<Self, ContractError> {
        let validator = build_validator(&schema)?;
        let has_references = schema.text.contains("$ref");
        let has_unions = schema.text.contains("anyOf") || schema.text.contains("oneOf");
        let has_keyword = |keyword: &str| schema.text.contains(&format!(r#""{keyword}":"#));
        let may_have_classes =
            has_keyword("enum") || has_keyword("const") || schema.text.contains(r#""boolean""#);
        Ok(Self {
            class_fields: may_have_classes.then(RwLock::default),
            describes_text: has_keyword("format") || has_keyword("pattern"),
            has_defaults: has_keyword("default"),
            branches: Mutex::default(),
            schema,
            validator,
            may_branch_deeply: has_references && has_unions,
        })
    }

    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    pub fn shape(&self) -> Shape<'_> {
        Shape::of(&self.schema.value)
    }

    /// Whether the schema may say of some text that it is a date, a number or the like.
    pub(crate) fn describes_text(&self) -> bool {
        self.describes_text
    }

    pub fn is_valid(&self, value: &Value) -> bool {
        self.validator.is_valid(value)
    }

    /// Every way in which `value` breaks the schema.
    pub fn findings(&self, value: &Value) -> Vec<Finding> {
        self.violations(value)
            .into_iter()
            .map(|violation| violation.finding)
            .collect()
    }

    /// Like [`Contract::findings`], and rewrites each `enum_case` to its listed value, so that the
    /// fault is not counted again by a later layer.
    pub(crate) fn settle(&self, value: &mut Value) -> Vec<Finding> {
        let mut findings = Vec::new();
        for violation in self.violations(value) {
            if let Some(listed) = violation.listed
                && let Some(given) = value.pointer_mut(&violation.finding.path)
            {
                *given = listed;
            }
            findings.push(violation.finding);
        }
        findings
    }

    fn violations(&self, value: &Value) -> Vec<Violation> {
        if self.is_valid(value) {
            return Vec::new();
        }
        if self.may_branch_deeply && readings::are_too_many(&self.schema.value, value) {
            let message = "the output breaks the schema, inside unions nested too deeply to tell \
                           which branch was meant";
            return vec![Violation::new(Cause::SchemaOther, "", message)];
        }
        let errors: Vec<_> = self.validator.iter_errors(value).collect();
        violations::describe_all(&errors, value)
    }
}

fn build_validator(schema: &Schema) -> Result<Validator, ContractError> {
    let mut options = jsonschema::options()
        .should_validate_formats(true)
        .offline();
    // A draft asserts only the formats that it defines, and generators pair draft 7 with `uuid`.
    // So a schema that names its draft has its formats checked as the newest draft does.
    if schema.value.get("$schema").is_some() {
        for format in ASSERTED_FORMATS {
            if schema.text.contains(&format!(r#""format":"{format}""#)) {
                let newest = format_validator(format)?;
                let is_valid = move |text: &str| newest.is_valid(&text.into());
                options = options.with_format(format, is_valid);
            }
        }
    }
    options.build(&schema.value).map_err(ContractError::new)
}

fn format_validator(format: &str) -> Result<Validator, ContractError> {
    jsonschema::options()
        .should_validate_formats(true)
        .build(&json!({ "format": format }))
        .map_err(ContractError::new)
}
