//! Compares an output with a task's `expect`.
//!
//! `place` walks the label and the output together. `comparison` says when two values are the same
//! there, `lists` goes through a list's items, and `pairing` finds each its label in a set. On the
//! way, `marking` notes what became of each value, and `marks` adds those notes up.

mod calls;
mod comparison;
mod describe;
mod known;
mod lists;
mod marking;
mod marks;
mod pairing;
mod place;
mod texts;
mod unlabelled;
mod vote;

use repeval_core::{FieldCheck, Finding, Label, Unlabelled, Vote};
use serde_json::Value;

pub(crate) use calls::wanted_function;
pub use known::known_part;
use marks::Mark;
pub(crate) use marks::Marked;
use pairing::TooManySteps;
use place::Place;
use vote::Ballot;

use crate::contract::{Defaulted, Parameters};
use crate::{Contract, Shape};

/// A whole match outweighs any number of partial ones.
const WHOLE_MATCH_WEIGHT: i64 = 1_000_000_000;

/// What holds for the whole of one comparison.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub(crate) checks: &'a [FieldCheck],
    pub(crate) defaulted: &'a Defaulted,
    pub(crate) unlabelled: Unlabelled,
}

/// What kind of output is compared, with the schemas that describe it.
#[derive(Clone, Copy)]
pub(crate) enum Root<'a> {
    Output(&'a Contract),
    Calls(&'a Parameters),
}

/// What came of holding a whole output against its label.
pub(crate) struct Held {
    pub(crate) findings: Vec<Finding>,
    pub(crate) marked: Marked,
    pub(crate) vote: Option<Vote>,
}

/// What came of comparing a label with a value.
#[derive(Default)]
struct Compared<'a> {
    findings: Vec<Finding>,
    marks: Vec<Mark<'a>>,
}

pub(crate) fn compare(
    label: &Label<'_>,
    output: &Value,
    terms: Terms<'_>,
    root: Root<'_>,
    vote: Option<&str>,
) -> Result<Held, TooManySteps> {
    let place = root.place(terms);
    let compared = match (root, label, output) {
        (Root::Calls(parameters), Label::List(wanted), Value::Array(made)) => {
            calls::compare_calls(wanted, made, terms, parameters)?
        }
        _ => place.compare(label, Some(output))?,
    };
    let ballot = vote.and_then(|vote| Ballot::at(vote, place, label, Some(output)));
    Ok(Held {
        findings: compared.findings,
        marked: Marked::of(compared.marks),
        vote: ballot.map(|ballot| ballot.cast()).transpose()?,
    })
}

/// For a trial that has no output. It has no findings and no tally, since nothing was judged.
pub(crate) fn unmet(
    label: &Label<'_>,
    terms: Terms<'_>,
    root: Root<'_>,
    vote: Option<&str>,
) -> Held {
    let place = root.place(terms);
    let mut compared = Compared::default();
    match (root, label) {
        (Root::Calls(parameters), Label::List(wanted)) => {
            calls::mark_calls_missed(wanted, terms, parameters, &mut compared);
        }
        _ => place.mark_missed(label, &mut compared),
    }
    for mark in &mut compared.marks {
        mark.is_right = None;
    }
    let ballot = vote.and_then(|vote| Ballot::at(vote, place, label, None));
    Held {
        findings: Vec::new(),
        marked: Marked::of(compared.marks),
        vote: ballot.map(|_| Vote::default()),
    }
}

impl<'a> Root<'a> {
    fn place(self, terms: Terms<'a>) -> Place<'a> {
        match self {
            Self::Output(contract) => Place::of_output(terms, contract),
            Self::Calls(_) => Place::of_calls(terms, None),
        }
    }
}

impl Terms<'_> {
    /// `None` where the schema has no bearing on any value, which saves following the schema.
    fn shape_of(self, contract: &Contract) -> Option<Shape<'_>> {
        let asks_of_numbers =
            |check: &FieldCheck| check.tolerance.is_some() || check.strict_integers.is_some();
        let has_bearing = contract.describes_text() || self.checks.iter().any(asks_of_numbers);
        has_bearing.then(|| contract.shape())
    }
}

impl Compared<'_> {
    fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.marks.extend(other.marks);
    }

    /// How good a match this is, for choosing among several. Zero when nothing matches.
    fn weight(&self) -> i64 {
        let is_right = |mark: &&Mark<'_>| mark.is_right == Some(true);
        let right = self.marks.iter().filter(is_right).count() as i64;
        if self.findings.is_empty() {
            WHOLE_MATCH_WEIGHT + right
        } else {
            right
        }
    }
}
