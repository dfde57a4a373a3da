//! What the lines of a file add to each metric.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use repeval_core::{Cause, Grades, Layer, Score, Verdict, Word};

use crate::Measure;
use crate::figures::Metric;
use crate::measure::{Amount, Graded, Scale, Tallied, graded_amount};
use crate::statistics::{self, Counted, Estimate};

/// Lines that have the same id are repeats of one task, and any other line is a task of its own.
#[derive(Default)]
pub(crate) struct LinesTally {
    /// Rates and fields are counted only where a gate asks for them.
    gated: BTreeSet<Measure>,
    tasks_by_id: HashMap<String, usize>,
    tasks: Vec<TaskLines>,
    measures: BTreeMap<Measure, MeasureTally>,
}

#[derive(Default)]
struct TaskLines {
    first: u64,
    count: u32,
    /// Those without a reply.
    errors: u32,
}

pub(crate) struct WorstTask {
    pub(crate) first_line: u64,
    pub(crate) value: f64,
}

struct MeasureTally {
    scale: Scale,
    /// By task. It ends at the last task that the measure applies to.
    tasks: Vec<Tallied>,
}

impl LinesTally {
    pub(super) fn new(gated: BTreeSet<Measure>) -> Self {
        Self {
            gated,
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, line: u64, id: Option<&str>, score: &Score) {
        let mut amounts = amounts_of_grades(&score.grades);
        for measure in &self.gated {
            amounts.extend(gated_amount(measure, score).map(|amount| (measure.clone(), amount)));
        }
        let task = self.count_line(line, id);
        self.tasks[task].errors += u32::from(has_no_reply(score));
        for (measure, amount) in amounts {
            let is_majority = measure == Measure::Graded(Graded::Majority);
            let tallied = self.measures.entry(measure).or_default().add(task, amount);
            if is_majority && let Some(vote) = score.grades.vote {
                tallied.add_vote(vote);
            }
        }
    }

    /// The graded metrics and own scores that apply to some line.
    pub(super) fn graded(&self) -> impl Iterator<Item = &Measure> {
        let is_graded =
            |measure: &&Measure| matches!(measure, Measure::Graded(_) | Measure::Own(_));
        self.measures.keys().filter(is_graded)
    }

    pub(crate) fn has(&self, measure: &Measure) -> bool {
        self.measures.contains_key(measure)
    }

    /// `None` where there is nothing to count.
    pub(crate) fn estimate(&self, measure: &Measure) -> Option<Estimate> {
        let scale = self.measures.get(measure)?.scale;
        let amounts = self.amounts(measure);
        let tasks: Vec<Counted> = amounts.map(|amount| amount.in_cluster(None)).collect();
        measure.estimate(&tasks, scale)
    }

    pub(crate) fn worst_task(&self, measure: &Measure) -> Option<WorstTask> {
        let tasks = self.tasks.iter().zip(self.amounts(measure));
        let valued = tasks.filter_map(|(lines, amount)| {
            Some(WorstTask {
                first_line: lines.first,
                value: amount.value()?,
            })
        });
        valued.min_by(|a, b| a.value.total_cmp(&b.value))
    }

    pub(crate) fn errors(&self) -> u64 {
        self.tasks.iter().map(|lines| u64::from(lines.errors)).sum()
    }

    pub(crate) fn estimate_errors(&self) -> Option<Estimate> {
        let counted = |lines: &TaskLines| Amount::new(lines.errors, lines.count).in_cluster(None);
        statistics::estimate(&self.tasks.iter().map(counted).collect::<Vec<_>>())
    }

    /// For each task. As in a report, a line that lacks an own score counts as 0.
    fn amounts(&self, measure: &Measure) -> impl Iterator<Item = Amount> {
        let tally = self.measures.get(measure);
        let is_own = matches!(measure, Measure::Own(_));
        self.tasks.iter().enumerate().map(move |(task, lines)| {
            let tallied = tally.and_then(|tally| tally.tasks.get(task));
            let amount = tallied.map(Tallied::all).unwrap_or_default();
            if is_own {
                return Amount::new(amount.passed, lines.count);
            }
            amount
        })
    }

    /// Returns the index of its task.
    fn count_line(&mut self, line: u64, id: Option<&str>) -> usize {
        let next = self.tasks.len();
        let task = match id {
            Some(id) => *self.tasks_by_id.entry(id.to_owned()).or_insert(next),
            None => next,
        };
        if task == next {
            self.tasks.push(TaskLines {
                first: line,
                ..TaskLines::default()
            });
        }
        self.tasks[task].count += 1;
        task
    }
}

impl Default for MeasureTally {
    fn default() -> Self {
        Self {
            scale: Scale::FRACTION,
            tasks: Vec::new(),
        }
    }
}

impl MeasureTally {
    fn add(&mut self, task: usize, amount: Amount) -> &mut Tallied {
        if let Some(value) = amount.value() {
            self.scale = self.scale.including(Scale {
                least: value,
                greatest: value,
            });
        }
        if self.tasks.len() <= task {
            self.tasks.resize_with(task + 1, Tallied::default);
        }
        let tallied = &mut self.tasks[task];
        tallied.add_reply(amount);
        tallied
    }
}

fn has_no_reply(score: &Score) -> bool {
    let mut causes = score.findings.iter().map(|finding| finding.cause);
    causes.any(|cause| {
        matches!(
            cause,
            Cause::ApiError | Cause::Timeout | Cause::RequestRejected | Cause::TargetError
        )
    })
}

fn amounts_of_grades(grades: &Grades) -> Vec<(Measure, Amount)> {
    let mut amounts = Vec::new();
    for graded in Graded::all() {
        amounts
            .extend(graded_amount(graded, grades).map(|amount| (Measure::Graded(graded), amount)));
    }
    for (name, number) in &grades.scores {
        let amount = Amount::new(number.unwrap_or(0.0), 1);
        amounts.push((Measure::Own(name.clone()), amount));
    }
    amounts
}

/// `None` where the measure does not apply to the line, or is among its grades.
fn gated_amount(measure: &Measure, score: &Score) -> Option<Amount> {
    match measure {
        Measure::Rate(Metric::Success) => Some(Amount::of_one(score.verdicts.success())),
        Measure::Rate(metric) => match score.verdicts.of(Layer::parse(metric.as_str())?) {
            Verdict::NotApplicable => None,
            verdict => Some(Amount::of_one(verdict == Verdict::Pass)),
        },
        Measure::Field(pointer) => field_amount(pointer, score),
        Measure::Graded(_) | Measure::Own(_) => None,
    }
}

/// A line without JSON has its labelled values wrong, so that it cannot hide a loss.
fn field_amount(pointer: &str, score: &Score) -> Option<Amount> {
    if let Some(count) = score.fields.get(pointer) {
        return Some(Amount::new(count.right, count.judged));
    }
    let mut fields = score.grades.fields.each(&score.fields);
    let (_, counts) = fields.find(|(field, _)| *field == pointer)?;
    Some(Amount::new(0, counts.labelled()))
}
