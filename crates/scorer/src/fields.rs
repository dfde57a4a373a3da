//! Which of the verifier's `[fields]` govern a place in the output.

use repeval_core::{Compare, FieldCheck, pointer};
use serde_json::Number;

/// How values at one place are compared with their labels.
#[derive(Clone, Copy)]
pub(crate) struct Comparison<'a> {
    pub(crate) compare: Compare,
    pub(crate) tolerance: Option<&'a Number>,
}

impl<'a> Comparison<'a> {
    pub(crate) const EXACT: Self = Self {
        compare: Compare::Exact,
        tolerance: None,
    };

    /// The comparison at `path`, given this one at its parent. All but `set` reach down to what a field holds.
    pub(crate) fn at(self, path: &str, checks: &'a [FieldCheck]) -> Self {
        let inherited = if self.compare == Compare::Set {
            Compare::Exact
        } else {
            self.compare
        };
        let most_specific = |wanted: &dyn Fn(&FieldCheck) -> bool| {
            let matching = checks
                .iter()
                .filter(|check| wanted(check) && pointer::matches(&check.pattern, path));
            matching.min_by_key(|check| check.pattern.matches('*').count())
        };
        Self {
            compare: most_specific(&|check| check.compare.is_some())
                .and_then(|check| check.compare)
                .unwrap_or(inherited),
            tolerance: most_specific(&|check| check.tolerance.is_some())
                .and_then(|check| check.tolerance.as_ref())
                .or(self.tolerance),
        }
    }
}
