//! How often each labelled field was right, and what became of its values.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use repeval_core::ValueCounts;
use repeval_storage::Outcome;
use serde::Serialize;

use super::Estimated;
use super::breakdown::Breakdown;
use super::share::{Passes, Share, TaskPasses};
use super::sums::Sums;
use crate::measure::Amount;
use crate::statistics::{estimate, estimate_f1};

#[derive(Serialize)]
pub(crate) struct Field {
    /// Among the replies that hold an answer.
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

/// Both sums are by task, and a trial is in one of them.
#[derive(Default)]
struct FieldTally {
    usual: Sums<u32, Usual>,
    unusual: Sums<u32, Unusual>,
}

/// Trials in which each value was wanted and given, or was rightly null. Less is kept of these.
#[derive(Default)]
struct Usual {
    judged: Passes,
    nulls: u32,
}

#[derive(Default)]
struct Unusual {
    judged: Passes,
    values: ValueCounts,
}

impl FieldsTally {
    pub(super) fn add(&mut self, outcome: &Outcome) {
        let task = outcome.task as u32;
        let exceptions = outcome.grades.fields.exceptions.as_ref();
        self.has_grades |= exceptions.is_some();
        for (field, count) in &outcome.fields {
            if !exceptions.is_some_and(|exceptions| exceptions.contains_key(field)) {
                let judged = Passes::from(*count);
                self.of(field).usual.add(task, Usual { judged, nulls: 0 });
            }
        }
        for (field, &values) in exceptions.into_iter().flatten() {
            let judged = outcome.fields.get(field).copied().unwrap_or_default();
            self.of(field).add_exception(task, judged.into(), values);
        }
    }

    fn of(&mut self, field: &str) -> &mut FieldTally {
        self.fields.entry(field.to_owned()).or_default()
    }

    pub(super) fn sum_up(self, breakdown: &Breakdown) -> BTreeMap<String, Field> {
        let mut fields = BTreeMap::new();
        for (name, tally) in self.fields {
            let field = Field {
                right: breakdown.share(tally.judged()),
                values: self.has_grades.then(|| Box::new(tally.values(breakdown))),
            };
            fields.insert(name, field);
        }
        fields
    }
}

impl FieldTally {
    fn add_exception(&mut self, task: u32, judged: Passes, values: ValueCounts) {
        let all_rightly_null = ValueCounts {
            nulls: judged.n,
            nulls_right: judged.n,
            ..ValueCounts::default()
        };
        if values == all_rightly_null && judged.passed == judged.n {
            let nulls = judged.n;
            self.usual.add(task, Usual { judged, nulls });
        } else {
            self.unusual.add(task, Unusual { judged, values });
        }
    }

    fn judged(&self) -> impl Iterator<Item = TaskPasses> {
        let usual = self.usual.iter().map(|(task, one)| (*task, one.judged));
        let unusual = self.unusual.iter().map(|(task, one)| (*task, one.judged));
        usual
            .chain(unusual)
            .map(|(task, passes)| TaskPasses { task, passes })
    }

    fn values(&self, breakdown: &Breakdown) -> FieldValues {
        let usual = self.usual.iter().map(|(task, one)| (*task, one.values()));
        let unusual = self.unusual.iter().map(|(task, one)| (*task, one.values));
        let mut tasks: Vec<(u32, ValueCounts)> = usual.chain(unusual).collect();
        tasks.sort_by_key(|(task, _)| *task);

        let counted = |amount: fn(&ValueCounts) -> Amount| {
            breakdown.by_task(tasks.iter().map(|(task, values)| (*task, amount(values))))
        };
        let total = |count: fn(&ValueCounts) -> u32| -> u64 {
            tasks
                .iter()
                .map(|(_, values)| u64::from(count(values)))
                .sum()
        };
        let precision = estimate(&counted(|values| Amount::new(values.right, values.given)));
        let recall = estimate(&counted(|values| {
            Amount::new(values.right, values.wanted())
        }));
        let f1 = estimate_f1(&counted(|values| {
            Amount::of_f1(values.right, values.wanted(), values.given)
        }));
        FieldValues {
            precision: precision.into(),
            recall: recall.into(),
            f1: f1.into(),
            values_right: total(|values| values.right),
            values_wanted: total(ValueCounts::wanted),
            values_given: total(|values| values.given),
            missed: total(|values| values.missed),
            wrong: total(|values| values.wrong),
            invented: total(|values| values.invented),
        }
    }
}

impl Usual {
    fn values(&self) -> ValueCounts {
        let right = self.judged.passed.saturating_sub(self.nulls);
        let given = self.judged.n.saturating_sub(self.nulls);
        ValueCounts {
            right,
            wrong: given.saturating_sub(right),
            given,
            ..ValueCounts::default()
        }
    }
}

impl AddAssign for Usual {
    fn add_assign(&mut self, other: Self) {
        self.judged += other.judged;
        self.nulls = self.nulls.saturating_add(other.nulls);
    }
}

impl AddAssign for Unusual {
    fn add_assign(&mut self, other: Self) {
        self.judged += other.judged;
        self.values += other.values;
    }
}
