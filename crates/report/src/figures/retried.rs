//! The successes that followed a failed call. An error that was taken for the provider's may have
//! been the model's, and then a retry has turned a failure into a success.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use repeval_storage::{Position, RunFile, ScoringId};
use serde::Serialize;

use super::breakdown::Breakdown;
use super::messages::{MAX_DISTINCT_MESSAGES, evened_out};
use super::rates::RatesTally;
use super::{Metric, Share};
use crate::Error;

/// Of the errors that could hide a failure, and as many of the others.
const NAMED_ERRORS: usize = 3;
/// How the errors start of calls that never reached a model, and so have no HTTP status.
const NEVER_SENT: [&str; 2] = ["cannot connect to ", "the batch item was "];

#[derive(Serialize)]
pub(crate) struct Retried {
    pub(crate) successes: u64,
    /// Those of them that had an error which could hide a failure of the model.
    pub(crate) in_doubt: u64,
    /// `None` where none is in doubt.
    pub(crate) success_if_failures: Option<Share>,
    /// The commonest: first those that could hide a failure, then the others.
    pub(crate) errors: Vec<RetriedError>,
}

#[derive(Serialize)]
pub(crate) struct RetriedError {
    #[serde(flatten)]
    pub(crate) kind: ErrorKind,
    pub(crate) successes: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct ErrorKind {
    /// With `#` for each id and number.
    pub(crate) message: String,
    pub(crate) could_hide_failure: bool,
}

/// One successful trial, with the errors that it met on the way.
pub(super) struct RetriedSuccess {
    task: u32,
    errors: BTreeSet<ErrorKind>,
}

#[derive(Default)]
pub(super) struct RetriedTally {
    successes: u64,
    in_doubt_by_task: BTreeMap<u32, u32>,
    errors: BTreeMap<ErrorKind, u64>,
}

impl RetriedSuccess {
    /// `None` unless the trial is a success that followed a failed call.
    pub(super) fn read(
        run: &RunFile,
        scoring: ScoringId,
        trial: Position,
        task: usize,
    ) -> Result<Option<Self>, Error> {
        let mut errors = BTreeSet::new();
        for call in run.failures_before_success(scoring, trial)? {
            errors.insert(ErrorKind {
                message: evened_out(&call.error),
                could_hide_failure: !was_turned_away(call.http_status, &call.error),
            });
        }
        if errors.is_empty() {
            return Ok(None);
        }
        let task = task as u32;
        Ok(Some(Self { task, errors }))
    }
}

impl RetriedTally {
    pub(super) fn add(&mut self, success: RetriedSuccess) {
        self.successes += 1;
        if success.errors.iter().any(|error| error.could_hide_failure) {
            *self.in_doubt_by_task.entry(success.task).or_default() += 1;
        }
        for error in success.errors {
            if self.errors.len() < MAX_DISTINCT_MESSAGES || self.errors.contains_key(&error) {
                *self.errors.entry(error).or_default() += 1;
            }
        }
    }

    pub(super) fn sum_up(self, rates: &RatesTally, breakdown: &Breakdown) -> Retried {
        let in_doubt = self.in_doubt_by_task.values().copied().map(u64::from).sum();
        Retried {
            successes: self.successes,
            in_doubt,
            success_if_failures: success_without(self.in_doubt_by_task, rates, breakdown),
            errors: commonest(self.errors),
        }
    }
}

/// The rate of success if so many successes of each task were failures.
fn success_without(
    mut by_task: BTreeMap<u32, u32>,
    rates: &RatesTally,
    breakdown: &Breakdown,
) -> Option<Share> {
    if by_task.is_empty() {
        return None;
    }
    let mut tasks: Vec<_> = rates.passes(Metric::Success).collect();
    for task in &mut tasks {
        // A task is listed once for each of its cells, and any of them can give up a success.
        if let Some(left) = by_task.get_mut(&task.task) {
            let taken = task.passes.passed.min(*left);
            task.passes.passed -= taken;
            *left -= taken;
        }
    }
    Some(breakdown.share(tasks))
}

fn commonest(errors: BTreeMap<ErrorKind, u64>) -> Vec<RetriedError> {
    let mut errors: Vec<_> = errors
        .into_iter()
        .map(|(kind, successes)| RetriedError { kind, successes })
        .collect();
    errors.sort_by_key(|error| Reverse(error.successes));
    let (in_doubt, turned_away): (Vec<_>, Vec<_>) = errors
        .into_iter()
        .partition(|error| error.kind.could_hide_failure);
    let named = |errors: Vec<RetriedError>| errors.into_iter().take(NAMED_ERRORS);
    named(in_doubt).chain(named(turned_away)).collect()
}

/// Whether the call was refused before a model could see it: for its rate, key, credit or address.
/// A 403 can be a filter's, and a gateway can report any failure of its upstream as a 503.
fn was_turned_away(http_status: Option<u16>, error: &str) -> bool {
    match http_status {
        Some(300..=399 | 401 | 402 | 404 | 405 | 407 | 429) => true,
        _ => NEVER_SENT.iter().any(|start| error.starts_with(start)),
    }
}
