//! Partial credit: field accuracy, precision, recall, F1, the majority, and the user's own scores.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use repeval_core::ValueGrades;
use repeval_storage::Outcome;

use super::Estimated;
use super::breakdown::Breakdown;
use super::rates::TaskInCell;
use super::sums::Sums;
use crate::Measure;
use crate::measure::{Amount, Graded, Meter, Tallied};
use crate::statistics::Counted;

/// Its methods all take the same meters: those of [`Meter::all_graded`].
#[derive(Default)]
pub(super) struct GradedTally {
    /// By task. Nearly every run has these four metrics, so they share a few bytes.
    values: Sums<u32, ValueSums>,
    /// For the majority and each own score, by the index of its meter.
    others: BTreeMap<usize, BTreeMap<TaskInCell, Tallied>>,
}

#[derive(Default)]
struct ValueSums {
    field_accuracy: f64,
    trials: u32,
    right: u32,
    wanted: u32,
    given: u32,
}

impl GradedTally {
    pub(super) fn add(&mut self, outcome: &Outcome, meters: &[Meter]) {
        if let Some(values) = outcome.grades.values {
            self.values
                .add(outcome.task as u32, ValueSums::of_trial(values));
        }
        for (index, meter) in meters.iter().enumerate() {
            if of_values(meter).is_none() && meter.amount(outcome).is_some() {
                let tasks = self.others.entry(index).or_default();
                meter.add(outcome, tasks.entry(TaskInCell::of(outcome)).or_default());
            }
        }
    }

    /// Only of the metrics that apply to some trial.
    pub(super) fn sum_up(
        mut self,
        meters: &[Meter],
        breakdown: &Breakdown,
    ) -> BTreeMap<Measure, Estimated> {
        self.values.merge();
        let mut figures = BTreeMap::new();
        for (index, meter) in meters.iter().enumerate() {
            let tasks = match of_values(meter) {
                Some(amount) => {
                    breakdown.by_task(self.values.iter().map(|(task, sums)| (*task, amount(sums))))
                }
                None => self.counted(index, breakdown),
            };
            if !tasks.is_empty() {
                figures.insert(meter.measure.clone(), meter.estimate(&tasks).into());
            }
        }
        figures
    }

    fn counted(&self, meter: usize, breakdown: &Breakdown) -> Vec<Counted> {
        let tasks = self.others.get(&meter).into_iter().flatten();
        breakdown.by_task(tasks.map(|(place, tallied)| (place.task, tallied.all())))
    }
}

/// How a task's amount follows from its sums; `None` for a metric that does not count values.
fn of_values(meter: &Meter) -> Option<fn(&ValueSums) -> Amount> {
    let Measure::Graded(graded) = meter.measure else {
        return None;
    };
    match graded {
        Graded::FieldAccuracy => Some(|sums| Amount::new(sums.field_accuracy, sums.trials)),
        Graded::Precision => Some(|sums| Amount::new(sums.right, sums.given)),
        Graded::Recall => Some(|sums| Amount::new(sums.right, sums.wanted)),
        Graded::F1 => Some(|sums| Amount::of_f1(sums.right, sums.wanted, sums.given)),
        Graded::Majority => None,
    }
}

impl ValueSums {
    fn of_trial(values: ValueGrades) -> Self {
        Self {
            field_accuracy: values.field_accuracy,
            trials: 1,
            right: values.right,
            wanted: values.wanted,
            given: values.given,
        }
    }
}

impl AddAssign for ValueSums {
    fn add_assign(&mut self, other: Self) {
        self.field_accuracy += other.field_accuracy;
        self.trials += other.trials;
        self.right = self.right.saturating_add(other.right);
        self.wanted = self.wanted.saturating_add(other.wanted);
        self.given = self.given.saturating_add(other.given);
    }
}
