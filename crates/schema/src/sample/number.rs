//! Makes up a number within a schema's bounds, in exact arithmetic.

use bigdecimal::{BigDecimal, RoundingMode};
use serde_json::Value;

use crate::keywords::{decimal, likely_type};

/// The least allowed number from 1 on, plus `ordinal`, and no more than the greatest allowed.
pub(super) fn sample(schema: &Value, ordinal: usize) -> Value {
    let step = step(schema);
    let lowest = lowest(schema, &step).unwrap_or_default();
    let wanted = lowest.max(BigDecimal::from(1)) + BigDecimal::from(ordinal as u64);
    let mut number = round_to_step(wanted, &step, RoundingMode::Ceiling);
    if let Some(highest) = highest(schema, &step) {
        number = number.min(round_to_step(highest, &step, RoundingMode::Floor));
    }
    to_value(&number)
}

/// The least difference between two values that `schema` tells apart, or that a person would try.
pub(crate) fn step(schema: &Value) -> BigDecimal {
    if let Some(step) = decimal(schema, "multipleOf")
        && step > 0
    {
        return step;
    }
    let decimal_places = if likely_type(schema) == "integer" {
        0
    } else {
        2
    };
    unit_in_place(decimal_places)
}

/// 1 in the last of so many decimal places: 0.01 for two.
pub(crate) fn unit_in_place(decimal_places: i64) -> BigDecimal {
    BigDecimal::new(1.into(), decimal_places)
}

pub(crate) fn to_value(number: &BigDecimal) -> Value {
    let text = number.normalized().to_plain_string();
    text.parse().unwrap_or(Value::Null)
}

fn lowest(schema: &Value, step: &BigDecimal) -> Option<BigDecimal> {
    let above_exclusive = decimal(schema, "exclusiveMinimum").map(|bound| bound + step);
    decimal(schema, "minimum").or(above_exclusive)
}

fn highest(schema: &Value, step: &BigDecimal) -> Option<BigDecimal> {
    let below_exclusive = decimal(schema, "exclusiveMaximum").map(|bound| bound - step);
    decimal(schema, "maximum").or(below_exclusive)
}

fn round_to_step(number: BigDecimal, step: &BigDecimal, rounding: RoundingMode) -> BigDecimal {
    let steps = (number / step).with_scale_round(0, rounding);
    steps * step
}
