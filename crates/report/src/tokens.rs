//! Sums of tokens, which know whether some reply lacks its count.

use std::ops::AddAssign;

use repeval_core::Experiment;
use repeval_storage::CallSummary;

#[derive(Clone, Copy, Default)]
pub(crate) struct Tokens {
    pub(crate) input: TokenSum,
    pub(crate) output: TokenSum,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct TokenSum {
    known: u64,
    has_gap: bool,
}

impl Tokens {
    pub(crate) fn add(&mut self, call: &CallSummary) {
        let sum = |tokens: Option<u64>| TokenSum {
            known: tokens.unwrap_or(0),
            has_gap: tokens.is_none() && call.replied,
        };
        self.input += sum(call.input_tokens);
        self.output += sum(call.output_tokens);
    }
}

impl TokenSum {
    /// Of a live run, what its providers reported, and `None` if no reply had a count. Of an
    /// import, `None` unless it is all known.
    pub(crate) fn total(self, experiment: &Experiment) -> Option<u64> {
        let is_unknown = match experiment.import {
            Some(_) => self.has_gap || self.known == 0,
            None => self.has_gap && self.known == 0,
        };
        (!is_unknown).then_some(self.known)
    }

    pub(crate) fn mean(self, replies: f64) -> Option<f64> {
        let is_known = !self.has_gap && self.known > 0 && replies > 0.0;
        is_known.then(|| self.known as f64 / replies)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.output += other.output;
    }
}

impl AddAssign for TokenSum {
    fn add_assign(&mut self, other: Self) {
        self.known = self.known.saturating_add(other.known);
        self.has_gap = self.has_gap || other.has_gap;
    }
}
