//! Counts one row's trials and calls as they stream by, and sums them up.

use std::collections::{BTreeMap, BTreeSet};

use repeval_core::{Cause, Experiment, Finding, Layer, Purpose, Spending, Status, Verdict, Word};
use repeval_storage::{CallSummary, Counts, Outcome};
use serde::Serialize;

use crate::Metric;
use crate::breakdown::{Breakdown, Key};
use crate::confidence::{Confidence, Forecast};
use crate::rate::{Rate, Share};
use crate::repeats::Repeats;
use crate::report::{CauseCount, Decided, Failures, Latency, PathCount, Row};
use crate::statistics::Counted;

const METRICS: usize = <Metric as strum::VariantArray>::VARIANTS.len();

/// One kind of finding, at one place.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct FindingKind {
    pub(crate) layer: Option<Layer>,
    pub(crate) cause: Cause,
    pub(crate) rule: Option<String>,
    pub(crate) tolerated: bool,
    pub(crate) path: String,
}

impl FindingKind {
    pub(crate) fn of(finding: &Finding) -> Self {
        let Finding {
            layer,
            cause,
            rule,
            tolerated,
            path,
            ..
        } = finding.clone();
        Self {
            layer,
            cause,
            rule,
            tolerated,
            path,
        }
    }

    pub(crate) fn anywhere(&self) -> Self {
        Self {
            path: String::new(),
            ..self.clone()
        }
    }

    /// `wrong_value`, `rule totals`, `code_fence (tolerated)`.
    pub(crate) fn name(&self) -> String {
        let rule = self
            .rule
            .as_ref()
            .map_or(String::new(), |name| format!(" {name}"));
        let standing = match (self.tolerated, self.cause) {
            (false, _) => "",
            (true, Cause::Judge) => " (not counted)",
            (true, _) => " (tolerated)",
        };
        format!("{}{rule}{standing}", self.cause)
    }
}

/// The finished trials of one task in one cell.
#[derive(Default)]
struct TaskTally {
    /// `[passed, n]` by metric.
    metrics: [[u32; 2]; METRICS],
    replied: u32,
    /// A part of the hash of the first answer.
    answer: u32,
    answers_differ: bool,
}

#[derive(Default)]
struct CauseTally {
    trials: u64,
    example: String,
    message: String,
    /// By task, the trials that fail for this cause alone.
    sole: BTreeMap<u32, u32>,
}

#[derive(Default)]
pub(crate) struct Tally {
    counts: Counts,
    /// By task and cell.
    tasks: BTreeMap<(u32, u32), TaskTally>,
    /// By metric: errors, unscored, pending.
    unjudged: [[u64; 3]; METRICS],
    failures: Failures,
    faults: BTreeMap<FindingKind, u64>,
    /// The same, wherever in the output.
    causes: BTreeMap<FindingKind, CauseTally>,
    /// For each field and task, `[right, judged]`.
    fields: BTreeMap<String, BTreeMap<u32, [u32; 2]>>,
    /// Trials by expected and stated decision.
    decisions: BTreeMap<(u32, Option<String>), u64>,
    forecasts: Vec<Forecast>,
    spending: Spending,
    repairs: Spending,
    reused: Spending,
    tokens: [u64; 2],
    /// How many replies took each number of milliseconds.
    latencies: BTreeMap<u64, u64>,
}

impl Tally {
    pub(crate) fn add_trial(
        &mut self,
        outcome: &Outcome,
        has_repairs: bool,
        breakdown: &Breakdown,
    ) {
        self.counts.add(outcome.status);
        let verdicts =
            Metric::all().map(|metric| (metric as usize, metric.verdict(outcome, has_repairs)));
        let verdicts = verdicts.filter(|(_, verdict)| *verdict != Verdict::NotApplicable);
        if outcome.status == Status::Pending {
            return verdicts.for_each(|(metric, _)| self.unjudged[metric][2] += 1);
        }
        let task = outcome.task as u32;
        let tally = self.tasks.entry((task, outcome.cell as u32)).or_default();
        for (metric, verdict) in verdicts {
            self.unjudged[metric][0] += u64::from(outcome.status == Status::Error);
            self.unjudged[metric][1] += u64::from(verdict == Verdict::Unscored);
            tally.metrics[metric][0] += u32::from(verdict == Verdict::Pass);
            tally.metrics[metric][1] += 1;
        }
        if let Some(hash) = outcome.answer_hash {
            tally.answers_differ |= tally.replied > 0 && tally.answer != hash as u32;
            (tally.answer, tally.replied) = (hash as u32, tally.replied + 1);
        }
        self.add_substance(outcome);
        self.add_findings(outcome);
        for (field, [right, judged]) in &outcome.fields {
            let counts = self
                .fields
                .entry(field.clone())
                .or_default()
                .entry(task)
                .or_default();
            *counts = [
                counts[0].saturating_add(*right),
                counts[1].saturating_add(*judged),
            ];
        }
        if let Some(expected) = breakdown
            .task(outcome.task)
            .and_then(|task| task.expected_decision)
        {
            *self
                .decisions
                .entry((expected, outcome.stated_decision.clone()))
                .or_default() += 1;
        }
    }

    fn add_substance(&mut self, outcome: &Outcome) {
        let verdicts = &outcome.verdicts;
        let substance = [verdicts.semantics, verdicts.decision, verdicts.protocol];
        let (is_wrong, is_unjudged) = (
            substance.contains(&Verdict::Fail),
            substance.contains(&Verdict::Unscored),
        );
        match () {
            _ if verdicts.success() => {}
            _ if outcome
                .findings
                .iter()
                .any(|finding| finding.cause == Cause::RequestRejected) =>
            {
                self.failures.request_refused += 1
            }
            _ if outcome.status == Status::Error => self.failures.no_reply += 1,
            _ if is_wrong => self.failures.wrong_in_substance += 1,
            _ if is_unjudged || verdicts.structure == Verdict::Unscored => {
                self.failures.not_judged += 1
            }
            _ => self.failures.representation_only += 1,
        }
        if let Some(confidence) = outcome
            .confidence
            .filter(|_| is_wrong || (!is_unjudged && substance.contains(&Verdict::Pass)))
        {
            self.forecasts.push(Forecast {
                task: outcome.task as u32,
                confidence,
                was_right: !is_wrong,
            });
        }
    }

    fn add_findings(&mut self, outcome: &Outcome) {
        let faults: BTreeSet<_> = outcome.findings.iter().map(FindingKind::of).collect();
        for cause in faults
            .iter()
            .map(FindingKind::anywhere)
            .collect::<BTreeSet<_>>()
        {
            let is_this =
                |finding: &Finding| (finding.cause, &finding.rule) == (cause.cause, &cause.rule);
            let is_sole =
                !cause.tolerated && outcome.verdicts.success_but_for(&outcome.findings, is_this);
            let tally = self.causes.entry(cause.clone()).or_insert_with(|| {
                let message = outcome
                    .findings
                    .iter()
                    .find(|finding| is_this(finding))
                    .map(|finding| &finding.message);
                CauseTally {
                    example: outcome.id.clone(),
                    message: message.cloned().unwrap_or_default(),
                    ..CauseTally::default()
                }
            });
            tally.trials += 1;
            if is_sole {
                *tally.sole.entry(outcome.task as u32).or_default() += 1;
            }
        }
        faults
            .into_iter()
            .for_each(|fault| *self.faults.entry(fault).or_default() += 1);
    }

    pub(crate) fn add_call(&mut self, call: &CallSummary) {
        if call.reused {
            &mut self.reused
        } else {
            &mut self.spending
        }
        .add_call(call.cost, call.allowance);
        if call.purpose == Purpose::Repair && !call.reused {
            self.repairs.add_call(call.cost, call.allowance);
        }
        let usage = call.usage.unwrap_or_default();
        self.tokens = [
            self.tokens[0].saturating_add(usage.input_tokens),
            self.tokens[1].saturating_add(usage.output_tokens),
        ];
        if let Some(latency) = call.latency_ms.filter(|_| call.replied) {
            *self.latencies.entry(latency).or_default() += 1;
        }
    }

    pub(crate) fn into_row(self, key: Key, breakdown: &Breakdown, experiment: &Experiment) -> Row {
        let counted = |task: u32, [passed, n]: [u32; 2]| Counted {
            cluster: breakdown.task(task as usize).and_then(|task| task.cluster),
            passed,
            n,
        };
        // A task that a row has in several cells is still one cluster.
        let share = |mut counts: Vec<(u32, [u32; 2])>| {
            counts.sort_by_key(|(task, _)| *task);
            let sum = |same: &[(u32, [u32; 2])]| {
                counted(
                    same[0].0,
                    [0, 1].map(|part| same.iter().map(|(_, counts)| counts[part]).sum()),
                )
            };
            Share::of(
                &counts
                    .chunk_by(|a, b| a.0 == b.0)
                    .map(sum)
                    .collect::<Vec<_>>(),
            )
        };
        let each = |pick: &dyn Fn(&TaskTally) -> [u32; 2]| {
            self.tasks
                .iter()
                .map(|((task, _), tally)| (*task, pick(tally)))
                .collect::<Vec<_>>()
        };
        let successes = |tally: &TaskTally| tally.metrics[Metric::Success as usize];

        let rate = |metric: Metric| {
            let ([errors, unscored, pending], counts) = (
                self.unjudged[metric as usize],
                each(&|tally| tally.metrics[metric as usize]),
            );
            let fraction = |(_, [passed, n]): &&(u32, [u32; 2])| f64::from(*passed) / f64::from(*n);
            let worst_task = counts
                .iter()
                .filter(|(_, [_, n])| *n > 0)
                .min_by(|a, b| fraction(a).total_cmp(&fraction(b)))
                .copied();
            (
                metric,
                Rate {
                    share: share(counts),
                    errors,
                    unscored,
                    pending,
                    worst_task,
                },
            )
        };
        let cause = |(fault, tally): (&FindingKind, &CauseTally)| {
            let gained = tally
                .sole
                .iter()
                .map(|(task, trials)| (*task, [*trials, 0]));
            let success_if_tolerated = (!tally.sole.is_empty())
                .then(|| share(each(&successes).into_iter().chain(gained).collect()));
            CauseCount {
                fault: fault.clone(),
                trials: tally.trials,
                example: tally.example.clone(),
                message: tally.message.clone(),
                success_if_tolerated,
            }
        };
        let mut causes: Vec<_> = self.causes.iter().map(cause).collect();
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.trials));
        let decided = |((expected, stated), trials): (&(u32, Option<String>), &u64)| Decided {
            expected: breakdown.decisions[*expected as usize].clone(),
            stated: stated.clone(),
            trials: *trials,
        };
        let whole = self.tasks.iter().filter(|(_, tally)| {
            experiment.repeats > 1 && successes(tally)[1] == experiment.repeats
        });
        let whole: Vec<_> = whole
            .map(|((task, _), tally)| {
                (
                    counted(*task, successes(tally)),
                    (tally.replied == experiment.repeats).then_some(!tally.answers_differ),
                )
            })
            .collect();
        let passed = self
            .tasks
            .values()
            .map(|tally| u64::from(successes(tally)[0]))
            .sum();

        Row {
            key,
            counts: self.counts,
            rates: Metric::all()
                .map(rate)
                .filter(|(_, rate)| rate.share.n + rate.pending > 0)
                .collect(),
            success_among_replies: share(each(&|tally| [successes(tally)[0], tally.replied])),
            success_among_valid: share(each(&|tally| {
                [
                    successes(tally)[0],
                    tally.metrics[Metric::Structure as usize][0],
                ]
            })),
            failures: self.failures,
            causes,
            faults: self
                .faults
                .iter()
                .map(|(fault, trials)| PathCount {
                    fault: fault.clone(),
                    trials: *trials,
                })
                .collect(),
            fields: self
                .fields
                .iter()
                .map(|(field, tasks)| (field.clone(), share(tasks.clone().into_iter().collect())))
                .collect(),
            decisions: self.decisions.iter().map(decided).collect(),
            repeats: (!whole.is_empty()).then(|| Repeats::of(&whole, experiment.repeats)),
            calibration: Confidence::of(&self.forecasts, share),
            latency_ms: Latency::of(&self.latencies),
            input_tokens: self.tokens[0],
            output_tokens: self.tokens[1],
            cost_per_success: (self.spending.known_usd + self.reused.known_usd)
                .per(passed)
                .filter(|_| self.spending.unknown_calls + self.reused.unknown_calls == 0),
            reused: self.reused,
            spending: self.spending,
            repairs: self.repairs,
        }
    }
}
