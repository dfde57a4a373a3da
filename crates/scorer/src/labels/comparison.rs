//! When a value counts as the same as its label, by the schema and the verifier's `[fields]`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive};
use repeval_core::{Compare, FieldCheck, json, pointer};
use serde_json::{Number, Value};

use super::texts;
use crate::Shape;
use crate::meaning::{self, Meaning};

/// How values at one place are compared with their labels.
#[derive(Clone)]
pub(super) struct Comparison<'a> {
    pub(super) compare: Compare,
    /// `None` where the schema has no bearing.
    pub(super) shape: Option<Shape<'a>>,
    /// In a list here, the field by which items are paired with labels.
    pub(super) pairing_key: Option<&'a str>,
    tolerance: Option<&'a Number>,
    similarity: Option<f64>,
    replace: Option<&'a BTreeMap<String, String>>,
    strict_integers: bool,
}

/// What counts of a value. Without a tolerance or a similarity, two scalars match exactly if
/// their keys are equal.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Absent,
    Number(BigDecimal),
    Text(Cow<'a, str>),
    Meaning(Meaning),
    /// Null, a boolean, or a number that is compared as it is written.
    Literal(&'a Value),
    ListOrObject,
}

impl<'a> Comparison<'a> {
    pub(super) const EXACT: Self = Self {
        compare: Compare::Exact,
        shape: None,
        pairing_key: None,
        tolerance: None,
        similarity: None,
        replace: None,
        strict_integers: false,
    };

    /// The comparison at `path`, given this one at its parent.
    pub(super) fn at(
        &self,
        path: &str,
        checks: &'a [FieldCheck],
        shape: Option<Shape<'a>>,
    ) -> Self {
        // All but `set` and `key` reach down to what a field holds.
        let inherited = match self.compare {
            Compare::Set => Compare::Exact,
            other => other,
        };
        let compare = most_specific(path, checks, |check| check.compare);
        let tolerance = most_specific(path, checks, |check| check.tolerance.as_ref());
        let similarity = most_specific(path, checks, |check| check.similarity);
        let replace = most_specific(path, checks, |check| check.replace.as_ref());
        let strict_integers = most_specific(path, checks, |check| check.strict_integers);
        Self {
            compare: compare.unwrap_or(inherited),
            shape,
            pairing_key: most_specific(path, checks, |check| check.key.as_deref()),
            tolerance: tolerance.or(self.tolerance),
            similarity: similarity.or(self.similarity),
            replace: replace.or(self.replace),
            strict_integers: strict_integers.unwrap_or(self.strict_integers),
        }
    }

    /// Whether the items of a list here may come in any order.
    pub(super) fn is_unordered(&self) -> bool {
        self.compare == Compare::Set || self.pairing_key.is_some()
    }

    /// Whether `wanted` accepts texts that no key leads to.
    pub(super) fn is_loose_about(&self, wanted: &Value) -> bool {
        self.similarity.is_some() && wanted.is_string()
    }

    /// The same for two scalars exactly if their keys are equal.
    pub(super) fn spelling(&self, value: &Value) -> String {
        match self.key(value) {
            Key::Text(text) => format!("text {text}"),
            Key::Number(number) => number.to_scientific_notation(),
            Key::Meaning(meaning) => format!("{meaning:?}"),
            Key::Literal(_) | Key::Absent | Key::ListOrObject => value.to_string(),
        }
    }

    pub(super) fn accepts(&self, wanted: &Value, actual: &Value) -> bool {
        if wanted == actual {
            return true;
        }
        match (self.key(wanted), self.key(actual)) {
            (Key::Number(wanted), Key::Number(actual)) => {
                (wanted - actual).abs() <= self.tolerance().unwrap_or_default()
            }
            (Key::Text(wanted), Key::Text(actual)) if let Some(least) = self.similarity => {
                texts::are_similar(&wanted, &actual, least)
            }
            (wanted, actual) => wanted == actual,
        }
    }

    /// The key that an item is indexed by. Under a tolerance, near numbers share one.
    pub(super) fn coarse_key<'v>(&self, value: &'v Value) -> Key<'v> {
        match (self.key(value), self.tolerance()) {
            (Key::Number(number), Some(tolerance)) => rounded_down(&number, &tolerance),
            (key, _) => key,
        }
    }

    /// The coarse keys of all values that `wanted` accepts, the lowest first.
    pub(super) fn keys_near<'v>(&self, wanted: &'v Value) -> Vec<Key<'v>> {
        let key = self.key(wanted);
        let (Key::Number(number), Some(tolerance)) = (&key, self.tolerance()) else {
            return vec![key];
        };
        let near = [number - &tolerance, number.clone(), number + &tolerance];
        let mut keys = Vec::from(near.map(|number| rounded_down(&number, &tolerance)));
        keys.dedup();
        keys
    }

    /// To sort by: the number that `value` is, if it has a tolerance.
    pub(super) fn approximate(&self, value: &Value) -> Option<f64> {
        self.tolerance?;
        match self.key(value) {
            Key::Number(number) => number.to_f64(),
            _ => None,
        }
    }

    fn tolerance(&self) -> Option<BigDecimal> {
        json::decimal(self.tolerance?.as_str()).filter(Signed::is_positive)
    }

    fn key<'v>(&self, value: &'v Value) -> Key<'v> {
        match value {
            Value::String(text) => self.key_by_schema(text).unwrap_or_else(|| self.text(text)),
            Value::Number(number) if self.is_no_strict_integer(number) => Key::Literal(value),
            Value::Number(number) => match json::decimal(number.as_str()) {
                Some(number) => Key::Number(number.normalized()),
                None => Key::Literal(value),
            },
            Value::Null | Value::Bool(_) => Key::Literal(value),
            Value::Array(_) | Value::Object(_) => Key::ListOrObject,
        }
    }

    fn is_no_strict_integer(&self, number: &Number) -> bool {
        let wants_an_integer =
            |shape: &Shape<'_>| shape.declares("integer") && !shape.declares("number");
        self.strict_integers
            && number.as_str().contains(['.', 'e', 'E'])
            && self.shape.as_ref().is_some_and(wants_an_integer)
    }

    fn key_by_schema(&self, text: &str) -> Option<Key<'static>> {
        let shape = self.shape.as_ref()?;
        // Where any text may stand for the number, only a tolerance says that it is meant as one.
        let is_numeric = meaning::spells_numbers(shape)
            || (self.tolerance.is_some() && meaning::allows_numbers(shape));
        if is_numeric && let Some(number) = meaning::number(text) {
            return Some(Key::Number(number.normalized()));
        }
        Meaning::of(text, shape).map(Key::Meaning)
    }

    fn text<'v>(&self, text: &'v str) -> Key<'v> {
        let compare = self
            .similarity
            .map_or(self.compare, |_| Compare::Normalized);
        let Some(replacements) = self.replace else {
            return Key::Text(texts::as_compared(text, compare));
        };
        let replaced = texts::replaced(text, replacements, compare);
        Key::Text(texts::as_compared(&replaced, compare).into_owned().into())
    }
}

/// To a multiple of the first power of ten above `tolerance`.
fn rounded_down(number: &BigDecimal, tolerance: &BigDecimal) -> Key<'static> {
    let scale = tolerance.fractional_digit_count() - tolerance.digits() as i64;
    let rounded = number.with_scale_round(scale, RoundingMode::Floor);
    Key::Number(rounded.normalized())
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
