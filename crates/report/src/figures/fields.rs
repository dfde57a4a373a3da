//! How often each labelled field was right, and what became of its values.

use std::collections::BTreeMap;

use repeval_core::ValueCounts;
use repeval_storage::Outcome;
use serde::Serialize;

use super::Estimated;
use super::breakdown::Breakdown;
use super::graded::f1_amount;
use super::share::{Passes, Share, TaskPasses};
use crate::measure::Amount;
use crate::statistics::{estimate, estimate_f1};

#[derive(Serialize)]
pub(crate) struct Field {
    /// Among the replies that hold JSON.
    #[serde(flatten)]
    pub(crate) right: Share,
    /// `None` under a scoring without grades.
    #[serde(flatten)]
    pub(crate) values: Option<Box<FieldValues>>,
}

/// Over all finished trials. One without a valid output has missed all its wanted values.
#[derive(Default, Serialize)]
pub(crate) struct FieldValues {
    pub(crate) precision: Estimated,
    pub(crate) recall: Estimated,
    pub(crate) f1: Estimated,
    values_right: u64,
    values_wanted: u64,
    values_given: u64,
    pub(crate) missed: u64,
    pub(crate) wrong: u64,
    pub(crate) invented: u64,
}

#[derive(Default)]
pub(super) struct FieldsTally {
    fields: BTreeMap<String, FieldTally>,
    has_grades: bool,
}

/// Both maps are by task.
#[derive(Default)]
struct FieldTally {
    judged: BTreeMap<u32, Passes>,
    /// Most often each judged value was wanted and given, and then `judged` tells all.
    unusual: BTreeMap<u32, Unusual>,
}

/// The trials of a task whose values are counted in full.
#[derive(Default)]
struct Unusual {
    values: ValueCounts,
    /// Their part of the task's `judged`.
    judged: Passes,
}

impl FieldsTally {
    pub(super) fn add(&mut self, outcome: &Outcome) {
        let task = outcome.task as u32;
        for (field, count) in &outcome.fields {
            let tally = self.fields.entry(field.clone()).or_default();
            *tally.judged.entry(task).or_default() += Passes::from(*count);
        }
        let Some(exceptions) = &outcome.grades.fields.exceptions else {
            return;
        };
        self.has_grades = true;
        for (field, values) in exceptions {
            let tally = self.fields.entry(field.clone()).or_default();
            let unusual = tally.unusual.entry(task).or_default();
            unusual.values += *values;
            unusual.judged += outcome
                .fields
                .get(field)
                .copied()
                .unwrap_or_default()
                .into();
        }
    }

    pub(super) fn sum_up(self, breakdown: &Breakdown) -> BTreeMap<String, Field> {
        let mut fields = BTreeMap::new();
        for (name, tally) in self.fields {
            let judged = tally.judged.iter();
            let field = Field {
                right: breakdown.share(judged.map(|(&task, &passes)| TaskPasses { task, passes })),
                values: self.has_grades.then(|| Box::new(tally.values(breakdown))),
            };
            fields.insert(name, field);
        }
        fields
    }
}

impl FieldTally {
    fn values(&self, breakdown: &Breakdown) -> FieldValues {
        let tasks = self.values_by_task();
        let counted = |amount: fn(&ValueCounts) -> Amount| {
            breakdown.by_task(tasks.iter().map(|(task, values)| (*task, amount(values))))
        };
        let total = |count: fn(&ValueCounts) -> u32| -> u64 {
            tasks.values().map(|values| u64::from(count(values))).sum()
        };
        let for_f1 = counted(|values| f1_amount(values.right, values.wanted(), values.given));
        FieldValues {
            precision: estimate(&counted(|values| Amount::new(values.right, values.given))).into(),
            recall: estimate(&counted(|values| {
                Amount::new(values.right, values.wanted())
            }))
            .into(),
            f1: estimate_f1(&for_f1).into(),
            values_right: total(|values| values.right),
            values_wanted: total(ValueCounts::wanted),
            values_given: total(|values| values.given),
            missed: total(|values| values.missed),
            wrong: total(|values| values.wrong),
            invented: total(|values| values.invented),
        }
    }

    fn values_by_task(&self) -> BTreeMap<u32, ValueCounts> {
        let unusual = self.unusual.iter().map(|(task, one)| (*task, one.values));
        let mut tasks: BTreeMap<u32, ValueCounts> = unusual.collect();
        for (task, all) in &self.judged {
            let counted = self.unusual.get(task).map(|unusual| unusual.judged);
            let counted = counted.unwrap_or_default();
            let right = all.passed.saturating_sub(counted.passed);
            let given = all.n.saturating_sub(counted.n);
            *tasks.entry(*task).or_default() += ValueCounts {
                right,
                wrong: given.saturating_sub(right),
                given,
                ..ValueCounts::default()
            };
        }
        tasks
    }
}
