//! What the trials of one task in one cell add to a measure.

use std::iter::Sum;
use std::ops::AddAssign;

use repeval_core::Vote;

use crate::statistics::Counted;

/// The measure's value is `passed / n`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Amount {
    pub(crate) passed: f64,
    pub(crate) n: f64,
}

/// A run has one for each task, cell and measure, so what few of them need is kept apart.
#[derive(Clone, Default)]
pub(crate) struct Tallied {
    replies: Amount,
    rare: Option<Box<Rare>>,
}

#[derive(Clone, Default)]
struct Rare {
    /// The part of n from trials without a reply.
    errors: f64,
    /// Labelled values that are in no n, as their trials had nothing to judge.
    unseen: f64,
    votes: Vec<Vote>,
}

impl Amount {
    pub(crate) fn new(passed: impl Into<f64>, n: impl Into<f64>) -> Self {
        Self {
            passed: passed.into(),
            n: n.into(),
        }
    }

    pub(crate) fn of_one(has_passed: bool) -> Self {
        Self::new(has_passed, 1)
    }

    /// The harmonic mean of `right / wanted` and `right / given`, in a form that can be summed.
    pub(crate) fn of_f1(right: u32, wanted: u32, given: u32) -> Self {
        Self::new(2.0 * f64::from(right), f64::from(wanted) + f64::from(given))
    }

    /// `None` where nothing was counted.
    pub(crate) fn value(self) -> Option<f64> {
        (self.n > 0.0).then(|| self.passed / self.n)
    }

    pub(crate) fn in_cluster(self, cluster: Option<u32>) -> Counted {
        Counted {
            cluster,
            passed: self.passed,
            n: self.n,
        }
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.n += other.n;
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        let mut total = Self::default();
        for amount in amounts {
            total += amount;
        }
        total
    }
}

impl Tallied {
    /// As reports give it: a trial without a reply counts in n.
    pub(crate) fn all(&self) -> Amount {
        let Some(rare) = &self.rare else {
            return self.replies;
        };
        if !rare.votes.is_empty() {
            return Amount::new(Vote::majority(rare.votes.iter().copied()), 1);
        }
        Amount::new(self.replies.passed, self.replies.n + rare.errors)
    }

    pub(crate) fn among_replies(&self) -> Amount {
        let has_votes = self
            .rare
            .as_ref()
            .is_some_and(|rare| !rare.votes.is_empty());
        if has_votes && self.replies.n > 0.0 {
            return self.all();
        }
        self.replies
    }

    /// As if each trial that could not be judged had scored `value`.
    pub(crate) fn with_unjudged_at(&self, value: f64) -> Amount {
        let mut amount = self.among_replies();
        let unseen = self.rare.as_ref().map_or(0.0, |rare| rare.unseen);
        let unjudged = self.all().n - amount.n + unseen;
        amount += Amount::new(value * unjudged, unjudged);
        amount
    }

    pub(crate) fn add_reply(&mut self, amount: Amount) {
        self.replies += amount;
    }

    pub(super) fn add_error(&mut self, amount: Amount) {
        self.rare.get_or_insert_default().errors += amount.n;
    }

    pub(super) fn add_unseen(&mut self, values: u32) {
        self.rare.get_or_insert_default().unseen += f64::from(values);
    }

    pub(crate) fn add_vote(&mut self, vote: Vote) {
        self.rare.get_or_insert_default().votes.push(vote);
    }
}
