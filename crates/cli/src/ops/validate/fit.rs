//! How each schema that a suite sends fits its platform, where the platform has known rules.

use std::collections::BTreeSet;

use repeval_core::Condition;
use repeval_schema::Item;
use repeval_suite::{SchemaUse, Suite};

use crate::Events;
use crate::event::Warning;
use crate::suite::Fit;

/// A suite may have a schema for each of thousands of tasks.
const MOST_SCHEMAS_IN_DETAIL: usize = 20;

#[derive(Default)]
pub struct SuiteFit {
    pub wholly_enforced: usize,
    /// Schemas that are not wholly enforced.
    pub in_detail: Vec<SchemaFit>,
    /// Further such schemas, of cells that have too many to go through.
    pub only_counted: usize,
    /// How many of those that are only counted would be refused.
    pub counted_as_refused: usize,
}

pub struct SchemaFit {
    /// The families that use the schema.
    pub families: Vec<String>,
    pub fit: Fit,
}

impl SuiteFit {
    pub(super) fn of(suite: &Suite, events: &Events) -> Self {
        let experiment = &suite.experiment;
        let mut suite_fit = Self::default();
        let mut seen = BTreeSet::new();
        for cell in 0..experiment.cells.len() {
            if !experiment.cells[cell].output.sends_schema() {
                continue;
            }
            let Some(platform) = experiment.model_of(cell).platform else {
                continue;
            };
            let is_adapted = experiment.adapts_to(cell).is_some();
            let schemas = suite.schemas_of(cell);
            let are_too_many = schemas.len() > MOST_SCHEMAS_IN_DETAIL;
            for SchemaUse { schema, families } in schemas {
                let is_first = seen.insert((platform, schema.hash.clone(), is_adapted));
                if !is_first {
                    continue;
                }
                let fit = Fit::of(&schema.value, platform);
                if fit.is_wholly_enforced() {
                    suite_fit.wholly_enforced += 1;
                } else if are_too_many {
                    suite_fit.only_counted += 1;
                    suite_fit.counted_as_refused += usize::from(fit.is_refused(is_adapted));
                } else {
                    let families = families.into_iter().map(str::to_owned).collect();
                    let detail = SchemaFit { families, fit };
                    detail.warn_if_refused(experiment.condition_of(cell), is_adapted, events);
                    suite_fit.in_detail.push(detail);
                }
            }
        }
        suite_fit
    }
}

impl SchemaFit {
    fn warn_if_refused(&self, condition: &Condition, is_adapted: bool, events: &Events) {
        if !self.fit.is_refused(is_adapted) {
            return;
        }
        events.warn(Warning::SchemaRefused {
            platform: self.fit.platform,
            families: self.families.clone(),
            condition: condition.name.clone(),
            can_be_adapted: self.fit.remaining(is_adapted).all(Item::can_be_adapted),
        });
    }
}
