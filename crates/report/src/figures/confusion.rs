//! For a field that is an `enum` or a boolean: which class was given for which.

use std::collections::BTreeMap;
use std::num::Saturating;

use repeval_storage::Outcome;
use serde::Serialize;

use super::breakdown::Breakdown;
use super::share::{Passes, Share, TaskPasses};
use super::sums::Sums;

#[derive(Serialize)]
pub(crate) struct Confusion {
    /// Those with the same expected class stand together.
    pub(crate) counts: Vec<Confused>,
    pub(crate) classes: Vec<Class>,
}

/// How often one class was given where one was expected.
#[derive(Serialize)]
pub(crate) struct Confused {
    #[serde(flatten)]
    pub(crate) pair: Pair,
    pub(crate) count: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Pair {
    /// `None` for a list item that the label lacks.
    pub(crate) expected: Option<String>,
    /// `None` if the output has nothing there, or there is no valid output.
    pub(crate) given: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Class {
    pub(crate) class: String,
    /// How often it was right, where it was given.
    pub(crate) precision: Share,
    /// How often it was given, where it was expected.
    pub(crate) recall: Share,
}

#[derive(Default)]
pub(super) struct ConfusionTally {
    fields: BTreeMap<String, CountsByTask>,
}

type CountsByTask = BTreeMap<Pair, Sums<u32, Saturating<u32>>>;

#[derive(Default)]
struct ClassTally {
    given: Vec<TaskPasses>,
    expected: Vec<TaskPasses>,
}

impl Pair {
    pub(crate) fn is_right(&self) -> bool {
        self.expected == self.given
    }
}

impl ConfusionTally {
    pub(super) fn add(&mut self, outcome: &Outcome) {
        for class in &outcome.grades.classes {
            let pair = Pair {
                expected: class.expected.clone(),
                given: class.given.clone(),
            };
            let pairs = self.fields.entry(class.field.clone()).or_default();
            let tasks = pairs.entry(pair).or_default();
            tasks.add(outcome.task as u32, Saturating(class.count));
        }
    }

    pub(super) fn sum_up(self, breakdown: &Breakdown) -> BTreeMap<String, Confusion> {
        let mut tables = BTreeMap::new();
        for (field, pairs) in self.fields {
            let classes = classes(&pairs, breakdown);
            let counts = pairs.into_iter().map(|(pair, tasks)| Confused {
                pair,
                count: tasks.iter().map(|(_, count)| u64::from(count.0)).sum(),
            });
            let counts = counts.collect();
            tables.insert(field, Confusion { counts, classes });
        }
        tables
    }
}

fn classes(pairs: &CountsByTask, breakdown: &Breakdown) -> Vec<Class> {
    let mut classes = BTreeMap::<&str, ClassTally>::new();
    for (pair, tasks) in pairs {
        let counts = tasks.iter().map(|&(task, Saturating(n))| TaskPasses {
            task,
            passes: Passes {
                passed: if pair.is_right() { n } else { 0 },
                n,
            },
        });
        if let Some(given) = &pair.given {
            classes
                .entry(given)
                .or_default()
                .given
                .extend(counts.clone());
        }
        if let Some(expected) = &pair.expected {
            classes.entry(expected).or_default().expected.extend(counts);
        }
    }
    let classes = classes.into_iter().map(|(class, tally)| Class {
        class: class.to_owned(),
        precision: breakdown.share(tally.given),
        recall: breakdown.share(tally.expected),
    });
    classes.collect()
}
