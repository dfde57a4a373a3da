//! The figures of one run under one scoring.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use repeval_core::{Cause, Experiment, Spending};
use repeval_storage::{Counts, RunFile, Scoring};

use crate::breakdown::{Breakdown, Key, RowId};
use crate::tally::{Fault, Rate, Tally};
use crate::{Dimension, Error, Metric};

pub struct Report {
    pub(crate) run: String,
    pub(crate) experiment: Arc<Experiment>,
    pub(crate) suite_hash: String,
    pub(crate) scoring: Scoring,
    pub(crate) by: Vec<Dimension>,
    pub(crate) has_groups: bool,
    pub(crate) tasks: usize,
    pub(crate) counts: Counts,
    pub(crate) spending: Spending,
    pub(crate) rows: Vec<Row>,
    /// What answered for each model, in the experiment's order.
    pub(crate) served: Vec<Served>,
}

pub(crate) struct Row {
    pub(crate) key: Key,
    pub(crate) tasks: usize,
    pub(crate) counts: Counts,
    pub(crate) rates: Vec<Rate>,
    pub(crate) faults: BTreeMap<Fault, u64>,
    pub(crate) causes: BTreeMap<Fault, (u64, String)>,
    pub(crate) fields: BTreeMap<String, Rate>,
    /// Expected, stated, trials.
    pub(crate) decisions: Vec<(String, Option<String>, u64)>,
    pub(crate) spending: Spending,
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
}

#[derive(Clone, Default)]
pub(crate) struct Served {
    pub(crate) returned_models: BTreeSet<String>,
    pub(crate) upstreams: BTreeSet<String>,
}

impl Report {
    pub fn compute(run: &RunFile, scoring: &Scoring, by: &[Dimension]) -> Result<Self, Error> {
        let breakdown = Breakdown::new(run, scoring.id, by)?;
        let mut tallies = BTreeMap::<RowId, Tally>::new();
        let (mut counts, mut spending) = (Counts::default(), Spending::default());
        run.each_outcome(scoring.id, |outcome| {
            counts.add(outcome.status);
            tallies.entry(breakdown.row(outcome.cell, outcome.task)).or_default().add_trial(&outcome, &breakdown);
            Ok::<_, Error>(())
        })?;
        let mut served = vec![Served::default(); run.experiment.models.len()];
        run.each_call_summary(|call| {
            spending.add_call(call.cost, call.allowance);
            tallies.entry(breakdown.row(call.cell, call.task)).or_default().add_call(&call);
            let served = &mut served[run.experiment.cells[call.cell].model];
            served.returned_models.extend(call.returned_model);
            served.upstreams.extend(call.upstream);
            Ok::<_, Error>(())
        })?;
        Ok(Self {
            run: run.name(),
            experiment: run.experiment.clone(),
            suite_hash: run.suite_hash.clone(),
            scoring: scoring.clone(),
            has_groups: breakdown.has_groups,
            tasks: breakdown.test_tasks,
            counts,
            spending,
            rows: tallies.into_iter().map(|(id, tally)| Row::new(breakdown.key(id), tally, &breakdown)).collect(),
            by: breakdown.by,
            served,
        })
    }

    /// Trials that a fault of the verifier left unjudged.
    pub fn verifier_errors(&self) -> u64 {
        let causes = self.rows.iter().flat_map(|row| &row.causes);
        causes.filter(|(fault, _)| fault.cause == Cause::VerifierError).map(|(_, (trials, _))| trials).sum()
    }
}

impl Row {
    fn new(key: Key, tally: Tally, breakdown: &Breakdown) -> Self {
        let decision = |((expected, stated), trials): (&(u32, Option<String>), &u64)| {
            (breakdown.decisions[*expected as usize].clone(), stated.clone(), *trials)
        };
        Self {
            key,
            tasks: tally.task_count(),
            counts: tally.counts,
            rates: tally.rates(breakdown),
            fields: tally.field_rates(breakdown),
            decisions: tally.decisions.iter().map(decision).collect(),
            spending: tally.spending,
            input_tokens: tally.input_tokens,
            output_tokens: tally.output_tokens,
            faults: tally.faults,
            causes: tally.causes,
        }
    }

    pub(crate) fn rate(&self, metric: Metric) -> Option<&Rate> {
        self.rates.iter().find(|rate| rate.metric == metric)
    }

    /// The key as text for a table.
    pub(crate) fn labels(&self) -> Vec<String> {
        self.key.iter().map(|value| value.clone().unwrap_or_else(|| "(none)".to_owned())).collect()
    }
}
