//! What became of each field's values, over all lines.

use std::collections::BTreeMap;

use repeval_core::{Score, ValueCounts};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Default)]
pub(super) struct FieldsTally {
    pub(super) fields: BTreeMap<String, FieldValues>,
    has_labels: bool,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct FieldValues {
    pub(super) values_right: u64,
    pub(super) values_wanted: u64,
    values_given: u64,
    pub(super) missed: u64,
    pub(super) wrong: u64,
    pub(super) invented: u64,
}

impl FieldsTally {
    pub(super) fn add(&mut self, score: &Score) {
        self.has_labels |= score.grades.values.is_some();
        for (field, counts) in score.grades.fields.each(&score.fields) {
            self.fields.entry(field.to_owned()).or_default().add(counts);
        }
    }

    /// Null if no line has a label.
    pub(super) fn totals_as_json(&self) -> Value {
        if !self.has_labels {
            return Value::Null;
        }
        let total = |count: fn(&FieldValues) -> u64| self.fields.values().map(count).sum::<u64>();
        json!({
            "right": total(|field| field.values_right),
            "wanted": total(|field| field.values_wanted),
            "given": total(|field| field.values_given),
        })
    }
}

impl FieldValues {
    fn add(&mut self, counts: ValueCounts) {
        self.values_right += u64::from(counts.right);
        self.values_wanted += u64::from(counts.wanted());
        self.values_given += u64::from(counts.given);
        self.missed += u64::from(counts.missed);
        self.wrong += u64::from(counts.wrong);
        self.invented += u64::from(counts.invented);
    }

    pub(super) fn faults(&self) -> u64 {
        self.missed + self.wrong + self.invented
    }
}
