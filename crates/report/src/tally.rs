//! Counts one row's trials and calls as they stream by.

use std::collections::{BTreeMap, BTreeSet};

use repeval_core::{Cause, Finding, Layer, Spending, Status, Verdict, Verdicts, Word, word};
use repeval_storage::{CallSummary, Counts, Outcome};
use serde::Serialize;

use crate::breakdown::Breakdown;
use crate::statistics::{Counted, Interval, interval};

word! {
    pub enum Metric { Success, Structure, Semantics, Decision, Protocol }
}

const METRICS: usize = 5;

impl Metric {
    pub(crate) fn verdict(self, verdicts: &Verdicts) -> Verdict {
        match self {
            Self::Success if verdicts.success() => Verdict::Pass,
            Self::Success if Layer::all().any(|layer| verdicts.of(layer) == Verdict::Fail) => Verdict::Fail,
            Self::Success => Verdict::Unscored,
            Self::Structure => verdicts.structure,
            Self::Semantics => verdicts.semantics,
            Self::Decision => verdicts.decision,
            Self::Protocol => verdicts.protocol,
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Rate {
    pub(crate) metric: Metric,
    pub(crate) passed: u64,
    /// Every finished trial that the metric applies to, errors included.
    pub(crate) n: u64,
    #[serde(flatten)]
    pub(crate) interval: Option<Interval>,
    pub(crate) clusters: usize,
    pub(crate) errors: u64,
    /// Errors included.
    pub(crate) unscored: u64,
    pub(crate) pending: u64,
}

/// One kind of finding, at one place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Fault {
    pub(crate) layer: Option<Layer>,
    pub(crate) cause: Cause,
    pub(crate) rule: Option<String>,
    pub(crate) tolerated: bool,
    pub(crate) path: String,
}

impl Fault {
    pub(crate) fn of(finding: &Finding) -> Self {
        let Finding { layer, cause, rule, tolerated, path, .. } = finding.clone();
        Self { layer, cause, rule, tolerated, path }
    }

    pub(crate) fn anywhere(&self) -> Self {
        Self { path: String::new(), ..self.clone() }
    }

    /// `wrong_value`, `rule totals`, `code_fence (tolerated)`.
    pub(crate) fn name(&self) -> String {
        let rule = self.rule.as_ref().map_or(String::new(), |name| format!(" {name}"));
        format!("{}{rule}{}", self.cause, if self.tolerated { " (tolerated)" } else { "" })
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    pub(crate) counts: Counts,
    /// For each task, `[passed, n]` by metric.
    tasks: BTreeMap<u32, [[u32; 2]; METRICS]>,
    /// By metric: errors, unscored, pending.
    unjudged: [[u64; 3]; METRICS],
    /// Trials by fault.
    pub(crate) faults: BTreeMap<Fault, u64>,
    /// Trials by fault, wherever in the output, and one trial to look at.
    pub(crate) causes: BTreeMap<Fault, (u64, String)>,
    /// For each field and task, `[right, judged]`.
    fields: BTreeMap<String, BTreeMap<u32, [u32; 2]>>,
    /// Trials by expected and stated decision.
    pub(crate) decisions: BTreeMap<(u32, Option<String>), u64>,
    pub(crate) spending: Spending,
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
}

impl Tally {
    pub(crate) fn add_trial(&mut self, outcome: &Outcome, breakdown: &Breakdown) {
        let task = outcome.task as u32;
        self.counts.add(outcome.status);
        for metric in Metric::all() {
            let verdict = metric.verdict(&outcome.verdicts);
            let [errors, unscored, pending] = &mut self.unjudged[metric as usize];
            match (verdict, outcome.status) {
                (Verdict::NotApplicable, _) => {}
                (_, Status::Pending) => *pending += 1,
                _ => {
                    *errors += u64::from(outcome.status == Status::Error);
                    *unscored += u64::from(verdict == Verdict::Unscored);
                    let [passed, n] = &mut self.tasks.entry(task).or_default()[metric as usize];
                    *passed += u32::from(verdict == Verdict::Pass);
                    *n += 1;
                }
            }
        }
        let faults: BTreeSet<_> = outcome.findings.iter().map(Fault::of).collect();
        for cause in faults.iter().map(Fault::anywhere).collect::<BTreeSet<_>>() {
            self.causes.entry(cause).or_insert_with(|| (0, outcome.id.clone())).0 += 1;
        }
        for fault in faults {
            *self.faults.entry(fault).or_default() += 1;
        }
        for (field, [right, judged]) in &outcome.fields {
            let counts = self.fields.entry(field.clone()).or_default().entry(task).or_default();
            *counts = [counts[0].saturating_add(*right), counts[1].saturating_add(*judged)];
        }
        let expected = breakdown.task(outcome.task).and_then(|task| task.expected_decision);
        if let Some(expected) = expected.filter(|_| outcome.status != Status::Pending) {
            *self.decisions.entry((expected, outcome.stated_decision.clone())).or_default() += 1;
        }
    }

    pub(crate) fn add_call(&mut self, call: &CallSummary) {
        self.spending.add_call(call.cost, call.allowance);
        let usage = call.usage.unwrap_or_default();
        self.input_tokens = self.input_tokens.saturating_add(usage.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(usage.output_tokens);
    }

    /// Those of the metrics that apply to any trial of the row.
    pub(crate) fn rates(&self, breakdown: &Breakdown) -> Vec<Rate> {
        let rate = |metric: Metric| {
            let [errors, unscored, pending] = self.unjudged[metric as usize];
            let counts = self.tasks.iter().map(|(task, counts)| (*task, counts[metric as usize]));
            Rate { errors, unscored, pending, ..Rate::over(metric, counts, breakdown) }
        };
        Metric::all().map(rate).filter(|rate| rate.n + rate.pending > 0).collect()
    }

    pub(crate) fn field_rates(&self, breakdown: &Breakdown) -> BTreeMap<String, Rate> {
        let rate = |tasks: &BTreeMap<u32, [u32; 2]>| {
            Rate::over(Metric::Semantics, tasks.iter().map(|(task, counts)| (*task, *counts)), breakdown)
        };
        self.fields.iter().map(|(field, tasks)| (field.clone(), rate(tasks))).collect()
    }

    pub(crate) fn task_count(&self) -> usize {
        self.tasks.len()
    }
}

impl Rate {
    fn over(metric: Metric, tasks: impl Iterator<Item = (u32, [u32; 2])>, breakdown: &Breakdown) -> Self {
        let counted = |(task, [passed, n]): (u32, [u32; 2])| Counted {
            cluster: breakdown.task(task as usize).and_then(|task| task.cluster),
            passed,
            n,
        };
        let tasks: Vec<_> = tasks.map(counted).collect();
        let (interval, clusters) = interval(&tasks).unzip();
        Self {
            metric,
            passed: tasks.iter().map(|task| u64::from(task.passed)).sum(),
            n: tasks.iter().map(|task| u64::from(task.n)).sum(),
            interval,
            clusters: clusters.unwrap_or(0),
            errors: 0,
            unscored: 0,
            pending: 0,
        }
    }
}
