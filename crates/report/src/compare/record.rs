//! What a comparison keeps of the trials and calls of one task in one cell.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use repeval_core::{Purpose, Spending};
use repeval_storage::{CallSummary, Outcome, Position};

use crate::figures::{FindingKind, Passes};
use crate::latency::Latencies;
use crate::measure::{Meter, Tallied};
use crate::tokens::Tokens;

/// A provider can return a new name with every reply, so only so many are kept.
const MAX_SERVED_NAMES: usize = 1000;

/// The fields and the causes that a side has met. Records know them by their indexes here.
#[derive(Default)]
pub(super) struct Names {
    pub(super) fields: IndexSet<String>,
    pub(super) causes: IndexSet<String>,
}

#[derive(Default)]
pub(super) struct CellRecord {
    /// Those that have finished trials, by index.
    pub(super) tasks: BTreeMap<usize, TaskRecord>,
    pub(super) fingerprints: BTreeSet<String>,
    pub(super) returned_models: BTreeSet<String>,
    pub(super) upstreams: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct TaskRecord {
    /// The finished ones, errors included.
    pub(super) trials: u32,
    pub(super) errors: u32,
    /// One for each of the side's meters.
    pub(super) tallies: Vec<Tallied>,
    pub(super) fields: BTreeMap<usize, Passes>,
    /// How many replies have each cause.
    pub(super) causes: BTreeMap<usize, u32>,
    /// A hash of each reply's answer, unless an import lacks it.
    pub(super) answers: Vec<i64>,
    pub(super) best: Option<Example>,
    pub(super) worst: Option<Example>,
    pub(super) calls: TaskCalls,
}

/// A reply, with its value of the metric that the comparison is about.
#[derive(Clone, Copy)]
pub(super) struct Example {
    pub(super) position: Position,
    pub(super) value: f64,
}

#[derive(Default)]
pub(super) struct TaskCalls {
    /// With those that another run paid for, since they show what this set-up costs.
    pub(super) spending: Spending,
    pub(super) tokens: Tokens,
    pub(super) latencies: Vec<u64>,
    /// The replies that were taken over from another run.
    pub(super) reused: u32,
    pub(super) opening: Option<Opening>,
}

/// The first request of a conversation, and how many tokens the provider made of it.
#[derive(Clone, Copy)]
pub(super) struct Opening {
    pub(super) bytes: u64,
    pub(super) tokens: u64,
}

impl CellRecord {
    /// A call of a task without a record, as in a preflight, is passed over.
    pub(super) fn add_call(&mut self, call: CallSummary) {
        let Some(task) = self.tasks.get_mut(&call.task) else {
            return;
        };
        task.calls.add(&call);
        remember(&mut self.fingerprints, call.fingerprint);
        remember(&mut self.returned_models, call.returned_model);
        remember(&mut self.upstreams, call.upstream);
    }
}

fn remember(names: &mut BTreeSet<String>, name: Option<String>) {
    if names.len() < MAX_SERVED_NAMES {
        names.extend(name);
    }
}

impl TaskRecord {
    pub(super) fn new(meters: usize) -> Self {
        Self {
            tallies: vec![Tallied::default(); meters],
            ..Self::default()
        }
    }

    pub(super) fn replies(&self) -> u32 {
        self.trials - self.errors
    }

    pub(super) fn add_trial(&mut self, outcome: &Outcome, meters: &[Meter], names: &mut Names) {
        self.trials += 1;
        for (meter, tallied) in meters.iter().zip(&mut self.tallies) {
            meter.add(outcome, tallied);
        }
        if outcome.is_unanswered() {
            self.errors += 1;
            return;
        }
        self.answers.extend(outcome.answer_hash);
        for (field, count) in &outcome.fields {
            let field = intern(&mut names.fields, field);
            *self.fields.entry(field).or_default() += Passes::from(*count);
        }
        let kinds = outcome.findings.iter().map(FindingKind::of);
        let causes: BTreeSet<String> = kinds.map(|kind| kind.name()).collect();
        for cause in &causes {
            let cause = intern(&mut names.causes, cause);
            *self.causes.entry(cause).or_default() += 1;
        }
    }

    pub(super) fn consider_as_example(&mut self, outcome: &Outcome, meter: &Meter) {
        if outcome.is_unanswered() {
            return;
        }
        let value = meter.amount(outcome).and_then(|amount| amount.value());
        let example = Example {
            position: outcome.position,
            value: value.unwrap_or(0.0),
        };
        if self.best.is_none_or(|best| example.value > best.value) {
            self.best = Some(example);
        }
        if self.worst.is_none_or(|worst| example.value < worst.value) {
            self.worst = Some(example);
        }
    }
}

impl TaskCalls {
    fn add(&mut self, call: &CallSummary) {
        self.spending.add_call(call.cost, call.allowance);
        self.latencies.extend(Latencies::of_call(call));
        let is_opening = call.replied && call.purpose == Purpose::Trial && call.turn == 1;
        if is_opening && call.reused {
            self.reused += 1;
        }
        self.tokens.add(call);
        // The request of an imported call is not known.
        if is_opening
            && call.request_bytes > 0
            && let Some(tokens) = call.input_tokens
        {
            self.opening = Some(Opening {
                bytes: call.request_bytes,
                tokens,
            });
        }
    }
}

fn intern(names: &mut IndexSet<String>, name: &str) -> usize {
    match names.get_index_of(name) {
        Some(index) => index,
        None => names.insert_full(name.to_owned()).0,
    }
}
