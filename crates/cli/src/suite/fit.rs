//! How one schema fits a platform's strict mode.

use repeval_core::Platform;
use repeval_schema::{Item, Support};
use serde_json::Value;

pub struct Fit {
    pub platform: Platform,
    /// Each feature that the schema uses.
    pub items: Vec<Item>,
}

impl Fit {
    pub(crate) fn of(schema: &Value, platform: Platform) -> Self {
        Self {
            platform,
            items: repeval_schema::fit(schema, platform),
        }
    }

    pub(crate) fn is_wholly_enforced(&self) -> bool {
        self.items
            .iter()
            .all(|item| item.support == Support::Enforced)
    }

    /// Whether the platform refuses the schema, after any adapting that it gets.
    pub(crate) fn is_refused(&self, is_adapted: bool) -> bool {
        self.remaining(is_adapted)
            .any(|item| item.support == Support::Refused)
    }

    /// The items that any adapting leaves as they are.
    pub(crate) fn remaining(&self, is_adapted: bool) -> impl Iterator<Item = &Item> {
        self.items
            .iter()
            .filter(move |item| !(is_adapted && item.can_be_adapted()))
    }
}
