//! Compares an output with a task's `expect`.
//!
//! `place` walks the label and the output together. `comparison` says when two values are the same
//! there, `lists` goes through a list's items, and `pairing` finds each its label in a set.

mod calls;
mod comparison;
mod describe;
mod known;
mod lists;
mod pairing;
mod place;

use repeval_core::{FieldCheck, FieldTally, Finding, Label};
use serde_json::Value;

pub(crate) use calls::compare_calls;
pub use known::known_part;
use pairing::TooManySteps;
use place::Place;

use crate::contract::Defaulted;
use crate::{Contract, Shape};

/// A whole match outweighs any number of partial ones.
const WHOLE_MATCH_WEIGHT: i64 = 1_000_000_000;

/// What holds for the whole of one comparison.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub(crate) checks: &'a [FieldCheck],
    pub(crate) defaulted: &'a Defaulted,
}

/// What came of comparing a label with a value.
#[derive(Default)]
pub(crate) struct Compared {
    pub(crate) findings: Vec<Finding>,
    marks: Vec<Mark>,
}

/// One labelled value, and whether the output had it right.
struct Mark {
    /// Its pointer, with `*` for indexes.
    field: String,
    is_right: bool,
}

pub(crate) fn compare(
    label: &Label<'_>,
    output: &Value,
    terms: Terms<'_>,
    contract: &Contract,
) -> Result<Compared, TooManySteps> {
    Place::of_output(terms, contract).compare(label, Some(output))
}

impl Terms<'_> {
    /// `None` where no text can be read as something else, which saves following the schema.
    fn shape_of(self, contract: &Contract) -> Option<Shape<'_>> {
        let has_tolerance = self.checks.iter().any(|check| check.tolerance.is_some());
        (contract.describes_text() || has_tolerance).then(|| contract.shape())
    }
}

impl Compared {
    pub(crate) fn tally(&self) -> FieldTally {
        let mut tally = FieldTally::new();
        for mark in &self.marks {
            let count = tally.entry(mark.field.clone()).or_default();
            count.judged += 1;
            if mark.is_right {
                count.right += 1;
            }
        }
        tally
    }

    fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.marks.extend(other.marks);
    }

    /// How good a match this is, for choosing among several. Zero when nothing matches.
    fn weight(&self) -> i64 {
        let right = self.marks.iter().filter(|mark| mark.is_right).count() as i64;
        if self.findings.is_empty() {
            WHOLE_MATCH_WEIGHT + right
        } else {
            right
        }
    }
}
