//! What calls cost, how long they took, when they were made, and what answered them.

use std::collections::BTreeSet;

use repeval_core::{Experiment, Purpose, Spending, Usd};
use repeval_storage::CallSummary;
use serde::Serialize;

use crate::latency::Latencies;
use crate::tokens::Tokens;

/// Nearest-rank percentiles, over the calls that brought a reply. Among fewer than 20 replies, p95
/// would only be the slowest, and so would p99 among fewer than 100. They are then `None`.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Latency {
    pub(crate) p50: u64,
    pub(crate) p95: Option<u64>,
    pub(crate) p99: Option<u64>,
}

/// The calls of the whole run.
pub(crate) struct RunCalls {
    /// Without those that another run paid for.
    pub(crate) spending: Spending,
    /// `None` before the first call.
    pub(crate) period: Option<Period>,
    /// For each model, in the experiment's order.
    pub(crate) served: Vec<Served>,
}

/// When the first and the last call started. RFC 3339 times in UTC sort as text.
pub(crate) struct Period {
    pub(crate) first: String,
    pub(crate) last: String,
}

/// What answered for one model.
#[derive(Clone, Default)]
pub(crate) struct Served {
    pub(crate) returned_models: BTreeSet<String>,
    pub(crate) upstreams: BTreeSet<String>,
}

/// The calls of one row.
#[derive(Default)]
pub(super) struct CallsTally {
    pub(super) spending: Spending,
    pub(super) repairs: Spending,
    pub(super) reused: Spending,
    pub(super) tokens: Tokens,
    latencies: Latencies,
}

impl RunCalls {
    pub(super) fn new(experiment: &Experiment) -> Self {
        Self {
            spending: Spending::default(),
            period: None,
            served: vec![Served::default(); experiment.models.len()],
        }
    }

    pub(super) fn add(&mut self, call: CallSummary, experiment: &Experiment) {
        if !call.reused {
            self.spending.add_call(call.cost, call.allowance);
        }
        match (&mut self.period, call.started_at) {
            (Some(period), Some(time)) => period.include(time),
            (None, Some(time)) => self.period = Some(Period::at(time)),
            (_, None) => {}
        }
        let served = &mut self.served[experiment.cells[call.cell].model];
        served.returned_models.extend(call.returned_model);
        served.upstreams.extend(call.upstream);
    }
}

impl Period {
    fn at(time: String) -> Self {
        Self {
            first: time.clone(),
            last: time,
        }
    }

    fn include(&mut self, time: String) {
        if time < self.first {
            self.first = time;
        } else if time > self.last {
            self.last = time;
        }
    }
}

impl CallsTally {
    pub(super) fn add(&mut self, call: &CallSummary) {
        if call.reused {
            self.reused.add_call(call.cost, call.allowance);
        } else {
            self.spending.add_call(call.cost, call.allowance);
            if call.purpose == Purpose::Repair {
                self.repairs.add_call(call.cost, call.allowance);
            }
        }
        self.tokens.add(call);
        self.latencies.extend(Latencies::of_call(call));
    }

    /// Reused calls count, since their successes do. `None` if any call's cost is unknown.
    pub(super) fn cost_per_success(&self, successes: u64) -> Option<Usd> {
        let mut all = self.spending;
        all += self.reused;
        all.whole_cost()?.per(successes)
    }

    /// `None` without replies.
    pub(super) fn latency(&self) -> Option<Latency> {
        Some(Latency {
            p50: self.latencies.percentile(50)?,
            p95: self.latencies.percentile(95),
            p99: self.latencies.percentile(99),
        })
    }
}
