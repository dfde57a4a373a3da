//! The rate of each metric, from the verdicts of a row's trials.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use repeval_core::{Experiment, Status, Verdict, Word};
use repeval_storage::Outcome;
use serde::Serialize;

use super::breakdown::Breakdown;
use super::metric::{ByMetric, Metric};
use super::repeats::{RepeatedTask, Repeats};
use super::share::{Passes, Share, TaskPasses};
use super::sums::Sums;

/// A metric in one row. Its n is every finished trial that the metric applies to, errors included.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Rate {
    #[serde(flatten)]
    pub(crate) share: Share,
    pub(crate) errors: u64,
    /// Errors included.
    pub(crate) unscored: u64,
    pub(crate) pending: u64,
}

#[derive(Default)]
pub(super) struct RatesTally {
    tasks: Sums<TaskInCell, TaskTally>,
    unjudged: ByMetric<Unjudged>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TaskInCell {
    pub(super) task: u32,
    cell: u32,
}

/// The finished trials of one task in one cell.
#[derive(Default)]
struct TaskTally {
    metrics: ByMetric<Passes>,
    replied: u32,
    /// A part of the hash of the first answer.
    answer: u32,
    answers_differ: bool,
    /// An import has only the verdict on some reply.
    lacks_an_answer: bool,
}

/// The trials that have neither passed nor failed.
#[derive(Default)]
struct Unjudged {
    errors: u64,
    unscored: u64,
    pending: u64,
}

impl RatesTally {
    pub(super) fn add_pending(&mut self, outcome: &Outcome, experiment: &Experiment) {
        for metric in Metric::all() {
            if metric.verdict(outcome, experiment) != Verdict::NotApplicable {
                self.unjudged[metric].pending += 1;
            }
        }
    }

    pub(super) fn add_finished(&mut self, outcome: &Outcome, experiment: &Experiment) {
        let mut task = TaskTally::default();
        for metric in Metric::all() {
            let verdict = metric.verdict(outcome, experiment);
            if verdict == Verdict::NotApplicable {
                continue;
            }
            task.metrics[metric] += Passes::of_one(verdict == Verdict::Pass);
            if outcome.status == Status::Error {
                self.unjudged[metric].errors += 1;
            }
            if verdict == Verdict::Unscored {
                self.unjudged[metric].unscored += 1;
            }
        }
        if outcome.status == Status::Replied {
            task.answer = outcome.answer_hash.unwrap_or_default() as u32;
            task.lacks_an_answer = outcome.answer_hash.is_none();
            task.replied = 1;
        }
        self.tasks.add(TaskInCell::of(outcome), task);
    }

    /// Must follow the last trial, before any figure is asked for.
    pub(super) fn close(&mut self) {
        self.tasks.merge();
    }

    /// Only of the metrics that apply to some trial.
    pub(super) fn rates(&self, breakdown: &Breakdown) -> BTreeMap<Metric, Rate> {
        let mut rates = BTreeMap::new();
        for metric in Metric::all() {
            let rate = self.rate(metric, breakdown);
            if rate.share.n + rate.pending > 0 {
                rates.insert(metric, rate);
            }
        }
        rates
    }

    fn rate(&self, metric: Metric, breakdown: &Breakdown) -> Rate {
        let unjudged = &self.unjudged[metric];
        Rate {
            share: breakdown.share(self.passes(metric)),
            errors: unjudged.errors,
            unscored: unjudged.unscored,
            pending: unjudged.pending,
        }
    }

    /// For each task in each cell.
    pub(super) fn passes(&self, metric: Metric) -> impl Iterator<Item = TaskPasses> {
        self.each_task(move |task| task.metrics[metric])
    }

    /// For each task in each cell, its replies as passes.
    pub(super) fn replies(&self) -> impl Iterator<Item = TaskPasses> {
        self.each_task(|task| Passes {
            passed: task.replied,
            n: task.replied,
        })
    }

    pub(super) fn total_successes(&self) -> u64 {
        self.tasks
            .iter()
            .map(|(_, task)| u64::from(task.successes()))
            .sum()
    }

    pub(super) fn success_among_replies(&self, breakdown: &Breakdown) -> Share {
        breakdown.share(self.each_task(|task| Passes {
            passed: task.successes(),
            n: task.replied,
        }))
    }

    pub(super) fn success_among_valid(&self, breakdown: &Breakdown) -> Share {
        breakdown.share(self.each_task(|task| {
            let valid = task.metrics[Metric::Structure].passed;
            // An imported verdict can be a success without any check of structure.
            Passes {
                passed: task.successes().min(valid),
                n: valid,
            }
        }))
    }

    /// `None` unless some task has finished all its repeats.
    pub(super) fn repeats(&self, breakdown: &Breakdown, repeats: u32) -> Option<Repeats> {
        let mut finished = Vec::new();
        for (place, task) in self.tasks.iter() {
            let successes = task.metrics[Metric::Success];
            if successes.n == repeats {
                finished.push(RepeatedTask {
                    task: place.task,
                    successes: successes.passed,
                    has_every_answer: task.replied == repeats && !task.lacks_an_answer,
                    answers_differ: task.answers_differ,
                });
            }
        }
        Repeats::of(&finished, repeats, breakdown)
    }

    fn each_task(&self, count: impl Fn(&TaskTally) -> Passes) -> impl Iterator<Item = TaskPasses> {
        self.tasks.iter().map(move |(place, task)| TaskPasses {
            task: place.task,
            passes: count(task),
        })
    }
}

impl TaskInCell {
    pub(super) fn of(outcome: &Outcome) -> Self {
        Self {
            task: outcome.task as u32,
            cell: outcome.cell as u32,
        }
    }
}

impl TaskTally {
    fn successes(&self) -> u32 {
        self.metrics[Metric::Success].passed
    }
}

impl AddAssign for TaskTally {
    fn add_assign(&mut self, other: Self) {
        for metric in Metric::all() {
            self.metrics[metric] += other.metrics[metric];
        }
        if self.replied == 0 {
            self.answer = other.answer;
        }
        let is_another_answer = other.replied > 0 && other.answer != self.answer;
        self.answers_differ |= other.answers_differ || is_another_answer;
        self.lacks_an_answer |= other.lacks_an_answer;
        self.replied += other.replied;
    }
}
