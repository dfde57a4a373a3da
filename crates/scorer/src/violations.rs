//! Names a validator's errors as findings, each at the field itself.

use jsonschema::ValidationError;
use jsonschema::error::ValidationErrorKind as Kind;
use repeval_core::text::excerpt;
use repeval_core::{Cause, Finding, json, pointer};
use serde_json::Value;

/// A finding, with the listed value that an `enum_case` stands for.
pub(crate) struct Violation {
    pub(crate) finding: Finding,
    pub(crate) listed: Option<Value>,
    /// The field has one allowed value, as the tag of a union's branch has.
    pub(crate) is_tag: bool,
}

pub(crate) fn describe_all(errors: &[ValidationError<'_>], root: &Value) -> Vec<Violation> {
    let mut violations: Vec<_> = errors
        .iter()
        .flat_map(|error| describe(error, root))
        .collect();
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
        vec![at(
            cause,
            path.to_owned(),
            excerpt(&message, 300).into_owned(),
        )]
    };
    let extra = |key: &String| {
        at(
            Cause::ExtraField,
            pointer::child(path, key),
            "the schema has no such field".to_owned(),
        )
    };
    match error.kind() {
        Kind::Required { property } => {
            let key = property.as_str().unwrap_or_default();
            vec![at(
                Cause::MissingField,
                pointer::child(path, key),
                "a required field is missing".to_owned(),
            )]
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            unexpected.iter().map(extra).collect()
        }
        // Without `properties` beside it, `additionalProperties: false` is reported once, at the object.
        Kind::FalseSchema
            if error
                .schema_path()
                .as_str()
                .ends_with("/additionalProperties") =>
        {
            match root.pointer(path) {
                Some(Value::Object(fields)) if root.pointer(path) != Some(error.instance()) => {
                    fields.keys().map(extra).collect()
                }
                _ => vec![at(
                    Cause::ExtraField,
                    path.to_owned(),
                    "the schema has no such field".to_owned(),
                )],
            }
        }
        Kind::Enum { options } => vec![unlisted(
            error,
            options.as_array().map_or(&[], Vec::as_slice),
        )],
        Kind::Constant { expected_value } => {
            vec![unlisted(error, std::slice::from_ref(expected_value))]
        }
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
    let listed = options
        .iter()
        .find(|option| lowered.is_some() && option.as_str().map(str::to_lowercase) == lowered);
    let (cause, message) = match listed {
        Some(listed) => (
            Cause::EnumCase,
            format!("{} differs only in case from {listed}", json::brief(given)),
        ),
        None => {
            let options: Vec<_> = options.iter().take(30).map(Value::to_string).collect();
            (
                Cause::EnumValue,
                format!(
                    "{} is not one of {}",
                    json::brief(given),
                    excerpt(&options.join(", "), 200)
                ),
            )
        }
    };
    Violation {
        finding: Finding::new(cause, error.instance_path().as_str(), message),
        listed: listed.cloned(),
        is_tag: options.len() == 1,
    }
}

/// The faults of the branch that the value was most likely meant for.
fn closest_branch(
    path: &str,
    branches: &[Vec<ValidationError<'static>>],
    root: &Value,
) -> Vec<Violation> {
    let distance = |violations: &Vec<Violation>| {
        let count = |test: &dyn Fn(&Violation) -> bool| {
            violations
                .iter()
                .filter(|violation| test(violation))
                .count()
        };
        (
            count(&|v| v.finding.cause == Cause::WrongType && v.finding.path == path),
            count(&|v| v.finding.cause == Cause::EnumValue && v.is_tag),
            count(&|v| v.finding.cause != Cause::EnumCase),
            violations.len(),
        )
    };
    branches
        .iter()
        .map(|errors| describe_all(errors, root))
        .min_by_key(distance)
        .unwrap_or_default()
}
