//! How far two raters agree: a judge with its labels, or one reviewer with another.

use std::collections::BTreeMap;

use repeval_core::{Agreement, ByLabel, Confirmed};

use super::counted::Counted;
use super::interval::{Interval, estimate, of_independent};

/// Two verdicts on one output.
#[derive(Clone, Copy)]
pub struct Rated {
    /// Outputs for one task are one cluster.
    pub task: usize,
    pub first: bool,
    /// `None` for a reply that cannot be used, which agrees with nothing.
    pub second: Option<bool>,
}

/// Outputs, by the first rater's verdict.
#[derive(Default)]
struct Confusion {
    first_pass: SecondVerdicts,
    first_fail: SecondVerdicts,
}

/// Outputs, by the second rater's verdict.
#[derive(Default)]
struct SecondVerdicts {
    pass: u64,
    fail: u64,
    unusable: u64,
}

/// `None` without outputs.
pub fn agreement(outputs: &[Rated]) -> Option<Agreement> {
    let interval = estimate(&agreements_by_task(outputs))?.interval;
    let confusion = Confusion::of(outputs);
    Some(Agreement {
        agreed: confusion.agreed(),
        n: confusion.total(),
        rate: interval.rate,
        low: interval.low,
        high: interval.high,
        kappa: confusion.kappa(),
        confusion: [confusion.first_pass.row(), confusion.first_fail.row()],
    })
}

/// The second rater's agreement on the first one's failures, and on their passes.
pub fn agreement_by_label(outputs: &[Rated]) -> ByLabel {
    ByLabel {
        wrong_caught: confirmed(outputs, false),
        right_passed: confirmed(outputs, true),
    }
}

fn confirmed(outputs: &[Rated], label: bool) -> Option<Confirmed> {
    let mut labelled = outputs.to_vec();
    labelled.retain(|output| output.first == label);
    let found = estimate(&agreements_by_task(&labelled))?;
    let mut interval = found.interval;
    // However many outputs one input has, they say little of the judge on other inputs.
    if found.clusters == 1 {
        interval = of_independent(interval.rate, 1.0);
    }
    let confusion = Confusion::of(&labelled);
    Some(interval.of_labels(confusion.agreed(), confusion.total()))
}

impl Interval {
    pub(crate) fn of_labels(self, agreed: u64, n: u64) -> Confirmed {
        Confirmed {
            agreed,
            n,
            rate: self.rate,
            low: self.low,
            high: self.high,
        }
    }
}

fn agreements_by_task(outputs: &[Rated]) -> Vec<Counted> {
    let mut tasks = BTreeMap::new();
    for output in outputs {
        let counted = tasks.entry(output.task).or_insert(Counted::default());
        counted.n += 1.0;
        if output.second == Some(output.first) {
            counted.passed += 1.0;
        }
    }
    tasks.into_values().collect()
}

impl Confusion {
    fn of(outputs: &[Rated]) -> Self {
        let mut confusion = Self::default();
        for output in outputs {
            if output.first {
                confusion.first_pass.add(output.second);
            } else {
                confusion.first_fail.add(output.second);
            }
        }
        confusion
    }

    fn agreed(&self) -> u64 {
        self.first_pass.pass + self.first_fail.fail
    }

    fn total(&self) -> u64 {
        self.first_pass.total() + self.first_fail.total()
    }

    /// Cohen's kappa; `None` where chance alone predicts full agreement.
    fn kappa(&self) -> Option<f64> {
        let second_passes = self.first_pass.pass + self.first_fail.pass;
        let second_fails = self.first_pass.fail + self.first_fail.fail;

        // These three shares are multiplied by n², so that they are whole numbers.
        let n = self.total();
        let full = n * n;
        let observed = n * self.agreed();
        let by_chance =
            self.first_pass.total() * second_passes + self.first_fail.total() * second_fails;
        if by_chance >= full {
            return None;
        }
        Some((observed as f64 - by_chance as f64) / (full - by_chance) as f64)
    }
}

impl SecondVerdicts {
    fn add(&mut self, passes: Option<bool>) {
        match passes {
            Some(true) => self.pass += 1,
            Some(false) => self.fail += 1,
            None => self.unusable += 1,
        }
    }

    fn total(&self) -> u64 {
        self.pass + self.fail + self.unusable
    }

    /// As a row of [`Agreement::confusion`].
    fn row(&self) -> [u64; 3] {
        [self.pass, self.fail, self.unusable]
    }
}
