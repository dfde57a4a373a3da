//! Why an expression came to no result, in words for the verifier's author.

use cel::{ExecutionError, Value as CelValue};
use repeval_core::text::excerpt;

use super::MAX_MESSAGE_CHARS;

#[derive(Debug, thiserror::Error)]
pub(crate) enum EvaluationError {
    #[error("the result is of type {}, not true or false", .0.type_of())]
    NotBoolean(CelValue),
    #[error("the result is of type {}, not a number", .0.type_of())]
    NotNumber(CelValue),
    #[error(
        "the result is {0:e}, not a finite number within ±1e100; guard against dividing by \
        zero"
    )]
    NotFinite(f64),
    /// Such as a missing key, or a null in arithmetic.
    #[error("{}", explain(.0))]
    Failed(#[from] ExecutionError),
}

fn explain(error: &ExecutionError) -> String {
    if let ExecutionError::NoSuchKey(key) = error {
        return format!("there is no key `{key}`; test for it with has()");
    }
    let message = describe_by_types(error);
    let mut explanation = excerpt(&message, MAX_MESSAGE_CHARS).into_owned();
    let mixes_numbers =
        message.contains("int") && (message.contains("double") || message.contains("float"));
    if mixes_numbers {
        explanation += "; convert whole numbers first, as in double(quantity) * price";
    }
    explanation
}

/// Names types and not values, because CEL prints maps in a random order.
fn describe_by_types(error: &ExecutionError) -> String {
    match error {
        ExecutionError::UnsupportedBinaryOperator(operator, left, right) => {
            let left = left.type_of();
            let right = right.type_of();
            format!("`{operator}` does not apply to {left} and {right}")
        }
        ExecutionError::ValuesNotComparable(left, right) => {
            format!(
                "{} cannot be compared with {}",
                left.type_of(),
                right.type_of()
            )
        }
        ExecutionError::UnsupportedIndex(index, target) => {
            format!(
                "{} cannot be indexed by {}",
                target.type_of(),
                index.type_of()
            )
        }
        ExecutionError::UnsupportedTargetType { target } => {
            format!("an argument of type {} does not fit", target.type_of())
        }
        ExecutionError::NotSupportedAsMethod { method, target } => {
            format!("{} has no `{method}`", target.type_of())
        }
        ExecutionError::UnsupportedKeyType(key) => {
            format!("{} cannot be a key", key.type_of())
        }
        other => other.to_string(),
    }
}
