//! Checks the fields that a decision's branch wants null or empty.
//!
//! A model often puts filler there, such as `""`, `0` or `"unknown"`. That is a fault of form,
//! whereas real content contradicts the decision.

use repeval_core::{Cause, Decision, Finding, json, pointer};
use serde_json::Value;

/// How a branch wants a field to be left.
#[derive(Clone, Copy)]
enum Blank {
    Null,
    Empty,
}

impl Blank {
    fn word(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Empty => "empty",
        }
    }

    fn value(self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Empty => Value::Array(Vec::new()),
        }
    }

    fn is_met_by(self, value: &Value) -> bool {
        match (self, value) {
            (Self::Null, Value::Null) => true,
            (Self::Empty, Value::String(text)) => text.is_empty(),
            (Self::Empty, Value::Array(items)) => items.is_empty(),
            (Self::Empty, Value::Object(fields)) => fields.is_empty(),
            _ => false,
        }
    }
}

/// Finds the fields that are not as `branch` wants them, and rewrites filler to what it stands for.
pub(super) fn settle_branch(branch: &Decision, output: &mut Value) -> Vec<Finding> {
    let mut findings = Vec::new();
    for pattern in &branch.null {
        findings.extend(settle_fields(branch, pattern, Blank::Null, output));
    }
    for pattern in &branch.empty {
        findings.extend(settle_fields(branch, pattern, Blank::Empty, output));
    }
    findings
}

fn settle_fields(
    branch: &Decision,
    pattern: &str,
    wanted: Blank,
    output: &mut Value,
) -> Vec<Finding> {
    let findings: Vec<_> = pointer::select(output, pattern)
        .into_iter()
        .filter(|(_, value)| !wanted.is_met_by(value))
        .map(|(path, value)| not_blank(branch, wanted, path, value))
        .collect();
    for finding in &findings {
        if finding.cause == Cause::PlaceholderValue
            && let Some(filler) = output.pointer_mut(&finding.path)
        {
            *filler = wanted.value();
        }
    }
    findings
}

fn not_blank(branch: &Decision, wanted: Blank, path: String, value: &Value) -> Finding {
    let finding = |cause, holds: &str| {
        let name = &branch.name;
        let word = wanted.word();
        let value = json::brief(value);
        let message = format!("under `{name}` this must be {word}, but it holds {holds}: {value}");
        Finding::new(cause, path, message)
    };
    if is_filler(value, &branch.placeholders) {
        finding(Cause::PlaceholderValue, "filler")
    } else {
        finding(Cause::MixedResponse, "content")
    }
}

/// Whether `value` holds nothing but its type's default and the branch's declared placeholders.
fn is_filler(value: &Value, placeholders: &[Value]) -> bool {
    let is_default = match value {
        Value::Null => true,
        Value::Bool(value) => !value,
        Value::Number(number) => json::within(number, &0.into(), None),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.iter().all(|item| is_filler(item, placeholders)),
        Value::Object(fields) => fields.values().all(|value| is_filler(value, placeholders)),
    };
    is_default
        || placeholders
            .iter()
            .any(|placeholder| equal_but_for_case(placeholder, value))
}

fn equal_but_for_case(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::String(a), Value::String(b)) => a.to_lowercase() == b.to_lowercase(),
        _ => json::equal(a, b),
    }
}
