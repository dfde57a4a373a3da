//! The figures of one run under one scoring. Their fields are the keys of `report --format json`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use repeval_core::{Cause, Experiment, Spending, Usd};
use repeval_storage::{CallSummary, Counts, Detail, Reuse, RunFile, Scoring};
use serde::Serialize;

use crate::breakdown::{Breakdown, Key, RowId};
use crate::confidence::Confidence;
use crate::rate::{Rate, Share};
use crate::repeats::Repeats;
use crate::tally::{FindingKind, Tally};
use crate::{Error, Metric};

pub struct Report {
    pub(crate) run: String,
    pub(crate) experiment: Arc<Experiment>,
    pub(crate) suite_hash: String,
    pub(crate) tool_version: String,
    /// The times of the first and the last call.
    pub(crate) period: Option<(String, String)>,
    pub(crate) scoring: Scoring,
    pub(crate) breakdown: Breakdown,
    pub(crate) counts: Counts,
    pub(crate) spending: Spending,
    pub(crate) judge_spending: Spending,
    pub(crate) rows: Vec<Row>,
    pub(crate) row_ids: Vec<RowId>,
    /// What answered for each model, in the experiment's order.
    pub(crate) served: Vec<Served>,
    /// Cells whose preflight brought no usable reply, each with the evidence.
    pub(crate) left_out: Vec<(usize, String)>,
    pub(crate) unanswered_repairs: u64,
    pub(crate) shard: Option<repeval_core::Shard>,
    pub(crate) reuses: Vec<Reuse>,
}

#[derive(Serialize)]
pub(crate) struct Row {
    #[serde(skip)]
    pub(crate) key: Key,
    pub(crate) counts: Counts,
    pub(crate) rates: BTreeMap<Metric, Rate>,
    pub(crate) success_among_replies: Share,
    pub(crate) success_among_valid: Share,
    pub(crate) failures: Failures,
    /// The commonest first.
    pub(crate) causes: Vec<CauseCount>,
    #[serde(rename = "causes_by_path")]
    pub(crate) faults: Vec<PathCount>,
    pub(crate) fields: BTreeMap<String, Share>,
    pub(crate) decisions: Vec<Decided>,
    pub(crate) repeats: Option<Repeats>,
    pub(crate) calibration: Option<Confidence>,
    pub(crate) latency_ms: Option<Latency>,
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
    #[serde(rename = "cost")]
    pub(crate) spending: Spending,
    pub(crate) cost_per_success: Option<Usd>,
    /// The part of the cost that repairs added.
    #[serde(rename = "repair_cost")]
    pub(crate) repairs: Spending,
    /// What another run paid for trials that this one took over. It is no part of the cost.
    #[serde(rename = "reused_cost")]
    pub(crate) reused: Spending,
}

/// Every failed trial is one of these.
#[derive(Clone, Copy, Default, Serialize)]
pub(crate) struct Failures {
    pub(crate) no_reply: u64,
    /// The provider refused the request, for its schema or its length, so the model wrote nothing.
    pub(crate) request_refused: u64,
    /// Structure failed, and all else passed.
    pub(crate) representation_only: u64,
    pub(crate) wrong_in_substance: u64,
    /// There was a reply, but its substance could not be judged.
    pub(crate) not_judged: u64,
}

#[derive(Serialize)]
pub(crate) struct CauseCount {
    #[serde(flatten)]
    pub(crate) fault: FindingKind,
    pub(crate) trials: u64,
    pub(crate) example: String,
    /// What the example's finding says.
    pub(crate) message: String,
    /// A diagnostic. `None` where no trial fails for this cause alone.
    pub(crate) success_if_tolerated: Option<Share>,
}

#[derive(Serialize)]
pub(crate) struct PathCount {
    #[serde(flatten)]
    pub(crate) fault: FindingKind,
    pub(crate) trials: u64,
}

#[derive(Serialize)]
pub(crate) struct Decided {
    pub(crate) expected: String,
    pub(crate) stated: Option<String>,
    pub(crate) trials: u64,
}

/// Nearest-rank percentiles, over the calls that brought a reply.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Latency {
    pub(crate) p50: u64,
    pub(crate) p95: u64,
    pub(crate) p99: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Served {
    pub(crate) returned_models: BTreeSet<String>,
    pub(crate) upstreams: BTreeSet<String>,
}

impl Report {
    pub fn compute(
        run: &RunFile,
        scoring: &Scoring,
        by: &[crate::Dimension],
    ) -> Result<Self, Error> {
        Self::compute_in(Detail::Findings, run, scoring, by)
    }

    /// With only the verdicts, it has the rates and nothing of causes or calls.
    pub(crate) fn compute_in(
        detail: Detail,
        run: &RunFile,
        scoring: &Scoring,
        by: &[crate::Dimension],
    ) -> Result<Self, Error> {
        let (experiment, breakdown) = (&run.experiment, Breakdown::new(run, scoring.id, by)?);
        let mut tallies = BTreeMap::<RowId, Tally>::new();
        let (mut counts, mut spending) = (Counts::default(), Spending::default());
        run.each_outcome_in(detail, scoring.id, |outcome| {
            counts.add(outcome.status);
            let has_repairs = experiment.condition_of(outcome.cell).repairs > 0;
            tallies
                .entry(breakdown.row(outcome.cell, outcome.task))
                .or_default()
                .add_trial(&outcome, has_repairs, &breakdown);
            Ok::<_, Error>(())
        })?;
        let mut served = vec![Served::default(); experiment.models.len()];
        let is_whole = detail == Detail::Findings;
        let mut period = None::<(String, String)>;
        let add_call = |call: CallSummary| {
            let (first, last) =
                period.get_or_insert_with(|| (call.started_at.clone(), String::new()));
            if call.started_at < *first {
                first.clone_from(&call.started_at);
            }
            if call.started_at > *last {
                last.clone_from(&call.started_at);
            }
            if !call.reused {
                spending.add_call(call.cost, call.allowance);
            }
            tallies
                .entry(breakdown.row(call.cell, call.task))
                .or_default()
                .add_call(&call);
            let served = &mut served[experiment.cells[call.cell].model];
            served.returned_models.extend(call.returned_model);
            served.upstreams.extend(call.upstream);
            Ok::<_, Error>(())
        };
        is_whole
            .then(|| run.each_call_summary(add_call))
            .transpose()?;
        Ok(Self {
            run: run.name(),
            experiment: experiment.clone(),
            suite_hash: run.suite_hash.clone(),
            tool_version: run.tool_version.clone(),
            period,
            scoring: scoring.clone(),
            counts,
            spending,
            row_ids: tallies.keys().copied().collect(),
            rows: tallies
                .into_iter()
                .map(|(id, tally)| tally.into_row(breakdown.key(id), &breakdown, experiment))
                .collect(),
            breakdown,
            served,
            left_out: run.left_out()?,
            shard: run.shard,
            reuses: if is_whole { run.reuses()? } else { Vec::new() },
            judge_spending: run.judge_spending()?,
            unanswered_repairs: if is_whole {
                run.unanswered_repairs()?
            } else {
                0
            },
        })
    }

    /// Checks that a fault of the verifier left unmade.
    pub(crate) fn verifier_errors(&self) -> u64 {
        self.rows
            .iter()
            .flat_map(|row| &row.causes)
            .filter(|cause| cause.fault.cause == Cause::VerifierError)
            .map(|cause| cause.trials)
            .sum()
    }

    /// Without those that have only preflight calls.
    pub(crate) fn measured_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.counts.total() > 0)
    }

    /// The index in `rows` of the row that a trial counts in.
    pub(crate) fn row_of(&self, cell: usize, task: usize) -> usize {
        self.row_ids
            .binary_search(&self.breakdown.row(cell, task))
            .unwrap_or_default()
    }
}

impl Row {
    /// The key as text for a table.
    pub(crate) fn labels(&self) -> Vec<String> {
        self.key
            .iter()
            .map(|value| value.clone().unwrap_or_else(|| "(none)".to_owned()))
            .collect()
    }

    pub(crate) fn title(&self) -> String {
        self.labels().join(" × ")
    }

    pub(crate) fn cell(&self, metric: Metric) -> crate::Cell {
        self.rates
            .get(&metric)
            .map_or("n/a".into(), |rate| rate.share.cell())
    }
}

impl Latency {
    /// `counts` has how many calls took each number of milliseconds.
    pub(crate) fn of(counts: &BTreeMap<u64, u64>) -> Option<Self> {
        let total: u64 = counts.values().sum();
        let percentile = |percent: u64| {
            let mut seen = 0;
            counts
                .iter()
                .find(|(_, count)| {
                    seen += **count;
                    seen * 100 >= total * percent
                })
                .map(|(latency, _)| *latency)
        };
        Some(Self {
            p50: percentile(50)?,
            p95: percentile(95)?,
            p99: percentile(99)?,
        })
    }
}
