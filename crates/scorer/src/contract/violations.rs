//! Names a validator's errors as findings, each at the field itself.

use std::collections::HashSet;

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, json, pointer};
use serde_json::Value;

/// How much of the validator's own message a finding quotes.
const MAX_MESSAGE_CHARS: usize = 300;
/// How much of an enum a finding lists.
const MAX_OPTIONS: usize = 30;
const MAX_OPTIONS_CHARS: usize = 200;

/// One way in which a value breaks its schema.
pub(super) struct Violation {
    pub(super) finding: Finding,
    /// For an `enum_case`, the listed value that was meant.
    pub(super) listed: Option<Value>,
    /// The field has one allowed value, as the tag of a union's branch has.
    is_tag: bool,
}

impl Violation {
    pub(super) fn new(cause: Cause, path: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            finding: Finding::new(cause, path, message),
            listed: None,
            is_tag: false,
        }
    }
}

/// Each fault once. `output` is the whole value that the `errors` are about.
pub(super) fn describe_all(errors: &[ValidationError<'_>], output: &Value) -> Vec<Violation> {
    let violations: Vec<_> = errors
        .iter()
        .flat_map(|error| describe(error, output))
        .collect();
    let mistyped_paths: HashSet<String> = violations
        .iter()
        .filter(|violation| violation.finding.cause == Cause::WrongType)
        .map(|violation| violation.finding.path.clone())
        .collect();

    let mut seen = HashSet::new();
    let mut distinct = Vec::with_capacity(violations.len());
    for violation in violations {
        let finding = &violation.finding;
        // A value of the wrong type is one fault, though it also misses the enum.
        if finding.cause == Cause::EnumValue && mistyped_paths.contains(&finding.path) {
            continue;
        }
        let is_new = seen.insert((finding.cause, finding.path.clone(), finding.message.clone()));
        if is_new {
            distinct.push(violation);
        }
    }
    distinct
}

fn describe(error: &ValidationError<'_>, output: &Value) -> Vec<Violation> {
    let path = error.instance_path().as_str();
    match error.kind() {
        Kind::Required { property } => {
            let field = pointer::child(path, property.as_str().unwrap_or_default());
            let message = "a required field is missing";
            vec![Violation::new(Cause::MissingField, field, message)]
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            extra_fields(path, unexpected)
        }
        Kind::FalseSchema if is_of_additional_properties(error) => forbidden_fields(error, output),
        Kind::Enum { options } => {
            let options = options.as_array().map_or(&[][..], Vec::as_slice);
            vec![unlisted(error, options)]
        }
        Kind::Constant { expected_value } => {
            vec![unlisted(error, std::slice::from_ref(expected_value))]
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } if !context.is_empty() => {
            closest_branch(path, context, output)
        }
        kind => {
            let whole_message = error.masked_with(json::brief(error.instance())).to_string();
            let message = excerpt(&whole_message, MAX_MESSAGE_CHARS);
            vec![Violation::new(cause_of(kind), path, message)]
        }
    }
}

/// The cause of an error that is reported in the validator's own words.
fn cause_of(kind: &Kind) -> Cause {
    match kind {
        Kind::Type { .. } => Cause::WrongType,
        Kind::Pattern { .. } => Cause::Pattern,
        Kind::Format { .. } => Cause::Format,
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
        | Kind::MaxProperties { .. } => Cause::Bound,
        _ => Cause::SchemaOther,
    }
}

fn is_of_additional_properties(error: &ValidationError<'_>) -> bool {
    let keyword_path = error.schema_path().as_str();
    keyword_path.ends_with("/additionalProperties")
}

/// Without `properties` beside it, the validator reports `additionalProperties: false` only once:
/// at the object, but with the value of one field.
fn forbidden_fields(error: &ValidationError<'_>, output: &Value) -> Vec<Violation> {
    let path = error.instance_path().as_str();
    let at_path = output.pointer(path);
    match at_path {
        Some(Value::Object(fields)) if at_path != Some(error.instance()) => {
            extra_fields(path, fields.keys())
        }
        _ => vec![extra_field(path.to_owned())],
    }
}

fn extra_fields<'a>(path: &str, keys: impl IntoIterator<Item = &'a String>) -> Vec<Violation> {
    keys.into_iter()
        .map(|key| extra_field(pointer::child(path, key)))
        .collect()
}

fn extra_field(path: String) -> Violation {
    Violation::new(Cause::ExtraField, path, "the schema has no such field")
}

/// A value that is none of the `options` of an `enum` or a `const`.
fn unlisted(error: &ValidationError<'_>, options: &[Value]) -> Violation {
    let path = error.instance_path().as_str();
    let given = json::brief(error.instance());
    let listed = listed_in_another_case(error.instance(), options);
    let finding = match listed {
        Some(listed) => {
            let message = format!("{given} differs only in case from {listed}");
            Finding::new(Cause::EnumCase, path, message)
        }
        None => {
            let message = format!("{given} is not one of {}", list(options));
            Finding::new(Cause::EnumValue, path, message)
        }
    };
    Violation {
        finding,
        listed: listed.cloned(),
        is_tag: options.len() == 1,
    }
}

fn listed_in_another_case<'a>(given: &Value, options: &'a [Value]) -> Option<&'a Value> {
    let given = given.as_str()?.to_lowercase();
    options.iter().find(|option| {
        option
            .as_str()
            .is_some_and(|text| text.to_lowercase() == given)
    })
}

fn list(options: &[Value]) -> String {
    let first: Vec<_> = options
        .iter()
        .take(MAX_OPTIONS)
        .map(Value::to_string)
        .collect();
    excerpt(&first.join(", "), MAX_OPTIONS_CHARS).into_owned()
}

/// The faults of the union's branch that the value at `path` was most likely meant for.
fn closest_branch(
    path: &str,
    branches: &[Vec<ValidationError<'static>>],
    output: &Value,
) -> Vec<Violation> {
    branches
        .iter()
        .map(|errors| describe_all(errors, output))
        .min_by_key(|violations| Distance::of(path, violations))
        .unwrap_or_default()
}

/// How far a value is from one branch of a union. An earlier field outweighs all later ones.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    /// Of the value itself, not of its fields.
    wrong_types: usize,
    wrong_tags: usize,
    faults_beyond_case: usize,
    faults: usize,
}

impl Distance {
    fn of(path: &str, violations: &[Violation]) -> Self {
        let mut distance = Self::default();
        for violation in violations {
            let cause = violation.finding.cause;
            if cause == Cause::WrongType && violation.finding.path == path {
                distance.wrong_types += 1;
            }
            if cause == Cause::EnumValue && violation.is_tag {
                distance.wrong_tags += 1;
            }
            if cause != Cause::EnumCase {
                distance.faults_beyond_case += 1;
            }
            distance.faults += 1;
        }
        distance
    }
}
