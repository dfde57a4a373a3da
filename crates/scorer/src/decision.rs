//! Holds an output to the branch that it states, and that branch to the one expected.

use repeval_core::{Cause, Decision, Finding, json, pointer};
use serde_json::Value;

/// Checks the fields that `branch` wants null or empty, and rewrites filler in them to what it stands for.
pub(crate) fn settle_branch(branch: &Decision, output: &mut Value) -> Vec<Finding> {
    let nulls = branch.null.iter().map(|pattern| (pattern, Value::Null));
    let empties = branch
        .empty
        .iter()
        .map(|pattern| (pattern, Value::Array(Vec::new())));
    let mut findings = Vec::new();
    for (pattern, wanted) in nulls.chain(empties) {
        let word = if wanted.is_null() { "null" } else { "empty" };
        let mut fillers = Vec::new();
        for (path, value) in pointer::select(output, pattern) {
            if if wanted.is_null() {
                value.is_null()
            } else {
                is_empty(value)
            } {
                continue;
            }
            let filler = is_filler(value, &branch.placeholders);
            let (cause, content) = if filler {
                (Cause::PlaceholderValue, "filler")
            } else {
                (Cause::MixedResponse, "content")
            };
            let message = format!(
                "under `{}` this must be {word}, but it holds {content}: {}",
                branch.name,
                json::brief(value)
            );
            findings.push(Finding::new(cause, &path, message));
            fillers.extend(filler.then_some(path));
        }
        for path in fillers {
            if let Some(value) = output.pointer_mut(&path) {
                *value = wanted.clone();
            }
        }
    }
    findings
}

fn is_empty(value: &Value) -> bool {
    value == ""
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|fields| fields.is_empty())
}

fn is_filler(value: &Value, placeholders: &[Value]) -> bool {
    let declared = |placeholder: &Value| match (placeholder, value) {
        (Value::String(a), Value::String(b)) => a.to_lowercase() == b.to_lowercase(),
        _ => json::equal(placeholder, value),
    };
    let default = match value {
        Value::Null => true,
        Value::Bool(value) => !value,
        Value::Number(number) => json::within(number, &0.into(), None),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.iter().all(|item| is_filler(item, placeholders)),
        Value::Object(fields) => fields.values().all(|value| is_filler(value, placeholders)),
    };
    default || placeholders.iter().any(declared)
}

/// The stated branch's name and whether it is a refusal, against the name that the task expects.
pub(crate) fn compare(
    stated: Option<(&str, bool)>,
    expected: &str,
    branches: &[Decision],
) -> Option<Finding> {
    let Some((stated, refuses)) = stated else {
        let message = format!("expected `{expected}`, but the output matches no declared decision");
        return Some(Finding::new(Cause::NoDecision, "", message));
    };
    let should_refuse = branches
        .iter()
        .any(|branch| branch.name == expected && branch.refusal);
    let cause = match (refuses, should_refuse) {
        _ if stated == expected => return None,
        (true, false) => Cause::UnnecessaryRefusal,
        (false, true) => Cause::MissedRefusal,
        _ => Cause::WrongDecision,
    };
    Some(Finding::new(
        cause,
        "",
        format!("expected `{expected}`, but the decision was `{stated}`"),
    ))
}
