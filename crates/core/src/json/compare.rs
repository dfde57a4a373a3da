//! Compares values by what they mean, with numbers in exact arithmetic.

use bigdecimal::BigDecimal;
use serde_json::{Number, Value};

use super::parse::is_huge;

/// The exact value of a number written in text, unless it has too many digits.
pub fn decimal(number: &str) -> Option<BigDecimal> {
    if is_huge(number) {
        return None;
    }
    number.parse().ok()
}

/// Equality by value: `1.0` is `1`, `true` is not, and key order does not matter.
pub fn equal(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => within(left, right, None),
        (Value::Array(left), Value::Array(right)) => {
            let mut pairs = left.iter().zip(right);
            left.len() == right.len() && pairs.all(|(one, other)| equal(one, other))
        }
        (Value::Object(left), Value::Object(right)) => {
            let is_in_right = |(key, one)| right.get(key).is_some_and(|other| equal(one, other));
            left.len() == right.len() && left.iter().all(is_in_right)
        }
        _ => left == right,
    }
}

/// Whether two numbers differ by no more than `tolerance`.
pub fn within(left: &Number, right: &Number, tolerance: Option<&Number>) -> bool {
    if left == right {
        return true;
    }
    let (Some(left), Some(right)) = (decimal(left.as_str()), decimal(right.as_str())) else {
        return false;
    };
    let tolerance = tolerance.and_then(|tolerance| decimal(tolerance.as_str()));
    (left - right).abs() <= tolerance.unwrap_or_default()
}
