//! A compiled JSON Schema, and its violations as findings.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{ValidationError, Validator};
use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, Schema, json, pointer};
use serde_json::Value;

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

/// A finding, with the listed value that an `enum_case` stands for.
pub(crate) struct Violation {
    pub(crate) finding: Finding,
    pub(crate) listed: Option<Value>,
    /// The field has one allowed value, as the tag of a union's branch has.
    is_tag: bool,
}

impl Contract {
    /// The error says where the schema is wrong.
    pub fn compile(schema: Arc<Schema>) -> Result<Self, String> {
        let mut options = jsonschema::options().should_validate_formats(true).offline();
        // A draft asserts only the formats that it defines, and generators pair draft 7 with `uuid`.
        let is_used = |format: &&str| {
            schema.value.get("$schema").is_some() && schema.text.contains(&format!(r#""format":"{format}""#))
        };
        for format in ASSERTED_FORMATS.into_iter().filter(is_used) {
            let newest =
                jsonschema::options().should_validate_formats(true).build(&serde_json::json!({ "format": format }));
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
        Ok(Self { schema, validator, may_branch_deeply })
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
        self.violations(value).into_iter().map(|violation| violation.finding).collect()
    }

    pub(crate) fn violations(&self, value: &Value) -> Vec<Violation> {
        if self.is_valid(value) {
            return Vec::new();
        }
        if self.may_branch_deeply && readings::are_too_many(&self.schema.value, value) {
            let message =
                "the output breaks the schema, inside unions nested too deeply to tell which branch was meant";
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

fn describe_all(errors: &[ValidationError<'_>], root: &Value) -> Vec<Violation> {
    let mut violations: Vec<_> = errors.iter().flat_map(|error| describe(error, root)).collect();
    // A value of the wrong type is one fault, though it also misses the enum.
    let mistyped: std::collections::HashSet<String> = violations
        .iter()
        .filter(|violation| violation.finding.cause == Cause::WrongType)
        .map(|violation| violation.finding.path.clone())
        .collect();
    let mut seen = std::collections::HashSet::new();
    violations.retain(|Violation { finding, .. }| {
        !(finding.cause == Cause::EnumValue && mistyped.contains(&finding.path))
            && seen.insert((finding.cause, finding.path.clone(), finding.message.clone()))
    });
    violations
}

fn describe(error: &ValidationError<'_>, root: &Value) -> Vec<Violation> {
    let path = error.instance_path().as_str();
    let at = |cause, path: String, message: String| Violation {
        finding: Finding::new(cause, path, message),
        listed: None,
        is_tag: false,
    };
    let here = |cause| {
        let message = error.masked_with(json::brief(error.instance())).to_string();
        vec![at(cause, path.to_owned(), excerpt(&message, 300).into_owned())]
    };
    let extra =
        |key: &String| at(Cause::ExtraField, pointer::child(path, key), "the schema has no such field".to_owned());
    match error.kind() {
        Kind::Required { property } => {
            let key = property.as_str().unwrap_or_default();
            vec![at(Cause::MissingField, pointer::child(path, key), "a required field is missing".to_owned())]
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            unexpected.iter().map(extra).collect()
        }
        // Without `properties` beside it, `additionalProperties: false` is reported once, at the object.
        Kind::FalseSchema if error.schema_path().as_str().ends_with("/additionalProperties") => {
            match root.pointer(path) {
                Some(Value::Object(fields)) if root.pointer(path) != Some(error.instance()) => {
                    fields.keys().map(extra).collect()
                }
                _ => vec![at(Cause::ExtraField, path.to_owned(), "the schema has no such field".to_owned())],
            }
        }
        Kind::Enum { options } => vec![unlisted(error, options.as_array().map_or(&[], Vec::as_slice))],
        Kind::Constant { expected_value } => vec![unlisted(error, std::slice::from_ref(expected_value))],
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } if !context.is_empty() => {
            closest_branch(path, context, root)
        }
        Kind::Type { .. } => here(Cause::WrongType),
        Kind::Pattern { .. } => here(Cause::Pattern),
        Kind::Format { .. } => here(Cause::Format),
        Kind::Minimum { .. }
        | Kind::Maximum { .. }
        | Kind::ExclusiveMinimum { .. }
        | Kind::ExclusiveMaximum { .. }
        | Kind::MultipleOf { .. }
        | Kind::MinLength { .. }
        | Kind::MaxLength { .. }
        | Kind::MinItems { .. }
        | Kind::MaxItems { .. }
        | Kind::AdditionalItems { .. }
        | Kind::MinProperties { .. }
        | Kind::MaxProperties { .. } => here(Cause::Bound),
        _ => here(Cause::SchemaOther),
    }
}

fn unlisted(error: &ValidationError<'_>, options: &[Value]) -> Violation {
    let given = error.instance();
    let lowered = given.as_str().map(str::to_lowercase);
    let listed = options.iter().find(|option| lowered.is_some() && option.as_str().map(str::to_lowercase) == lowered);
    let (cause, message) = match listed {
        Some(listed) => (Cause::EnumCase, format!("{} differs only in case from {listed}", json::brief(given))),
        None => {
            let options: Vec<_> = options.iter().take(30).map(Value::to_string).collect();
            (Cause::EnumValue, format!("{} is not one of {}", json::brief(given), excerpt(&options.join(", "), 200)))
        }
    };
    Violation {
        finding: Finding::new(cause, error.instance_path().as_str(), message),
        listed: listed.cloned(),
        is_tag: options.len() == 1,
    }
}

/// The faults of the branch that the value was most likely meant for.
fn closest_branch(path: &str, branches: &[Vec<ValidationError<'static>>], root: &Value) -> Vec<Violation> {
    let distance = |violations: &Vec<Violation>| {
        let count = |test: &dyn Fn(&Violation) -> bool| violations.iter().filter(|violation| test(violation)).count();
        (
            count(&|v| v.finding.cause == Cause::WrongType && v.finding.path == path),
            count(&|v| v.finding.cause == Cause::EnumValue && v.is_tag),
            count(&|v| v.finding.cause != Cause::EnumCase),
            violations.len(),
        )
    };
    branches.iter().map(|errors| describe_all(errors, root)).min_by_key(distance).unwrap_or_default()
}
