//! When a value counts as the same as its label, by the verifier's `[fields]`.

use repeval_core::{Compare, FieldCheck, json, pointer};
use serde_json::{Number, Value};

use crate::text::words;

/// How values at one place are compared with their labels.
#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    pub(super) compare: Compare,
    tolerance: Option<&'a Number>,
}

impl<'a> Comparison<'a> {
    pub(super) const EXACT: Self = Self {
        compare: Compare::Exact,
        tolerance: None,
    };

    /// The comparison at `path`, given this one at its parent.
    pub(super) fn at(self, path: &str, checks: &'a [FieldCheck]) -> Self {
        // All but `set` reach down to what a field holds.
        let inherited = match self.compare {
            Compare::Set => Compare::Exact,
            other => other,
        };
        let compare = most_specific(path, checks, |check| check.compare);
        let tolerance = most_specific(path, checks, |check| check.tolerance.as_ref());
        Self {
            compare: compare.unwrap_or(inherited),
            tolerance: tolerance.or(self.tolerance),
        }
    }

    pub(super) fn accepts(self, wanted: &Value, actual: &Value) -> bool {
        match (wanted, actual) {
            (Value::Number(wanted), Value::Number(actual)) => {
                json::within(wanted, actual, self.tolerance)
            }
            (Value::String(wanted), Value::String(actual)) => self.accepts_text(wanted, actual),
            _ => wanted == actual,
        }
    }

    fn accepts_text(self, wanted: &str, actual: &str) -> bool {
        match self.compare {
            Compare::IgnoreCase => words::fold_case(wanted) == words::fold_case(actual),
            // In a number, a sign or a point is no mere punctuation.
            Compare::Normalized => {
                words::normalize(wanted) == words::normalize(actual)
                    && !are_different_numbers(wanted, actual)
            }
            _ => wanted == actual,
        }
    }
}

/// A setting, from the check that gives it for `path` with the fewest wildcards.
fn most_specific<'a, T>(
    path: &str,
    checks: &'a [FieldCheck],
    setting: impl Fn(&'a FieldCheck) -> Option<T>,
) -> Option<T> {
    let check = checks
        .iter()
        .filter(|check| setting(check).is_some() && pointer::matches(&check.pattern, path))
        .min_by_key(|check| check.pattern.matches('*').count())?;
    setting(check)
}

fn are_different_numbers(a: &str, b: &str) -> bool {
    match (json::decimal(a.trim()), json::decimal(b.trim())) {
        (Some(a), Some(b)) => a != b,
        _ => false,
    }
}
