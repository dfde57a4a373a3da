//! What each side's trials of the shared tasks cost, and how long they took.

use repeval_core::{Spending, Usd};
use serde::Serialize;

use super::Part;
use super::record::TaskRecord;
use crate::latency::Latencies;
use crate::tokens::Tokens;

#[derive(Serialize)]
pub(crate) struct Usage {
    pub(crate) base: SideUsage,
    pub(crate) new: SideUsage,
}

#[derive(Serialize)]
pub(crate) struct SideUsage {
    pub(crate) trials: u64,
    /// `None` if that of any call is unknown. Reused calls count.
    pub(crate) cost_usd: Option<Usd>,
    #[serde(skip)]
    least_cost: Option<Usd>,
    /// These are for a trial that got a reply; `None` unless each reply has its count.
    pub(crate) mean_input_tokens: Option<f64>,
    pub(crate) mean_output_tokens: Option<f64>,
    /// `None` with too few replies.
    pub(crate) latency_p50_ms: Option<u64>,
    pub(crate) latency_p95_ms: Option<u64>,
    #[serde(skip)]
    pub(super) latencies: Latencies,
}

impl Usage {
    pub(crate) fn of(part: &Part<'_>) -> Self {
        let tasks = || part.tasks.iter();
        Self {
            base: SideUsage::of(tasks().flat_map(|task| task.base.iter().copied())),
            new: SideUsage::of(tasks().flat_map(|task| task.new.iter().copied())),
        }
    }
}

impl SideUsage {
    pub(super) fn of<'a>(records: impl Iterator<Item = &'a TaskRecord>) -> Self {
        let mut trials = 0;
        let mut replies = 0.0;
        let mut spending = Spending::default();
        let mut tokens = Tokens::default();
        let mut latencies = Latencies::default();
        for record in records {
            trials += u64::from(record.trials);
            replies += f64::from(record.replies());
            spending += record.calls.spending;
            tokens += record.calls.tokens;
            latencies.extend(record.calls.latencies.iter().copied());
        }
        Self {
            trials,
            cost_usd: spending.whole_cost(),
            least_cost: spending.least_cost(replies as u64),
            mean_input_tokens: tokens.input.mean(replies),
            mean_output_tokens: tokens.output.mean(replies),
            latency_p50_ms: latencies.percentile(50),
            latency_p95_ms: latencies.percentile(95),
            latencies,
        }
    }

    pub(crate) fn least_cost_of_a_trial(&self) -> Option<Usd> {
        self.least_cost?.per(self.trials)
    }

    pub(crate) fn cost_of_a_trial(&self) -> Option<Usd> {
        self.cost_usd?.per(self.trials)
    }
}
