//! All the figures of one pair of cells, or of pools of cells.

use std::collections::{BTreeSet, HashMap};

use repeval_core::text::count;
use serde::Serialize;

use super::Matching;
use super::flips::{self, Flip};
use super::paired::{Counting, Paired, Part, SharedTask};
use super::record::TaskRecord;
use super::replies::Replies;
use super::row::{self, Kind, Row, RowMaker};
use super::setups;
use super::usage::Usage;
use crate::measure::Amount;
use crate::statistics::Flag;
use crate::{Dimension, Error, Measure};

/// A tag with more values names tasks more than it sorts them, and would dull every other test.
const MAX_SUBSETS: usize = 50;

#[derive(Serialize)]
pub(crate) struct Pair {
    pub(crate) base: String,
    pub(crate) new: String,
    pub(crate) shared_tasks: usize,
    pub(crate) only_in_base: usize,
    pub(crate) only_in_new: usize,
    /// What differs between the two set-ups.
    #[serde(rename = "differences")]
    pub(crate) setup_differences: Vec<String>,
    #[serde(skip)]
    pub(super) relabelled_tasks: u64,
    /// Each metric, for each part of the tasks.
    pub(crate) rows: Vec<Row>,
    /// The worst first.
    pub(super) flipped: Vec<Flip>,
    /// The rows of every other kind.
    pub(super) details: Vec<Row>,
    pub(crate) usage: Usage,
    pub(crate) replies: Replies,
    /// The new side's cells, in words.
    #[serde(skip)]
    pub(super) name: String,
    #[serde(skip)]
    metric: String,
    /// One side's tasks were chosen for having failed on the other.
    #[serde(skip)]
    pub(super) is_second_try: bool,
}

/// The main metric on one part of the tasks, with the rows that say how far errors explain it.
#[derive(Clone, Copy)]
pub(crate) struct Contrast<'a> {
    pub(crate) all_trials: &'a Row,
    /// `None` if no task got a reply on both sides.
    pub(crate) among_replies: Option<&'a Row>,
    pub(crate) errors: &'a Row,
}

/// What a contrast shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conclusion {
    /// Among replies, as is the next.
    Worse,
    Better,
    /// The sides differ in their errors, but not in their replies.
    OnlyErrors,
    NotShown,
}

impl Pair {
    pub(super) fn of(paired: &Paired<'_>, metric: &Measure) -> Result<Self, Error> {
        let setups = setups::differences(paired)?;
        let mut rows = Vec::new();
        let mut details = Vec::new();
        for part in paired.parts() {
            rows.extend(metric_rows(paired, &part));
            details.extend(error_rows(paired, &part, metric));
        }
        let replied = paired.whole().only(SharedTask::has_replies);
        details.extend(cause_rows(paired, &replied));
        details.extend(field_rows(paired, &replied));
        details.extend(subset_rows(paired, &replied, metric));
        Ok(Self {
            base: paired.base.title(),
            new: paired.new.title(),
            shared_tasks: paired.tasks.len(),
            only_in_base: paired.only_in_base,
            only_in_new: paired.only_in_new,
            setup_differences: setups.lines,
            relabelled_tasks: setups.relabelled_tasks,
            rows,
            flipped: flips::find(paired, &replied)?,
            details,
            usage: Usage::of(&paired.whole()),
            replies: Replies::of(paired),
            name: paired.new.name.clone(),
            metric: metric.to_string(),
            is_second_try: false,
        })
    }

    /// The figures stand, but none of them shows a change.
    pub(super) fn mark_as_second_try(&mut self) {
        self.is_second_try = true;
        for row in self.rows.iter_mut().chain(&mut self.details) {
            row.change = Flag::NotShown;
            row.distinguishable = false;
        }
    }

    /// One for each part of the tasks that the main metric applies to.
    pub(crate) fn contrasts(&self) -> Vec<Contrast<'_>> {
        let key = |row: &Row| -> Vec<Option<String>> { row.by.values().cloned().collect() };
        let details = self.details.iter();
        let details: HashMap<_, _> = details.map(|row| ((row.kind, key(row)), row)).collect();
        let contrast = |all_trials| {
            let find = |kind| details.get(&(kind, key(all_trials))).copied();
            Some(Contrast {
                all_trials,
                among_replies: find(Kind::AmongReplies),
                errors: find(Kind::Errors)?,
            })
        };
        let main_rows = self.rows.iter().filter(|row| row.metric == self.metric);
        main_rows.filter_map(contrast).collect()
    }

    /// The causes, fields and subsets that changed beyond chance, the surest first.
    pub(super) fn changes(&self) -> Vec<&Row> {
        let explains = |row: &&Row| matches!(row.kind, Kind::Cause | Kind::Field | Kind::Subset);
        let mut changes: Vec<&Row> = self.details.iter().filter(explains).collect();
        changes.retain(|row| row.change != Flag::NotShown);
        changes.sort_by(|a, b| a.p.total_cmp(&b.p));
        changes
    }

    /// The other metrics that changed beyond chance.
    pub(super) fn other_changed_metrics(&self) -> impl Iterator<Item = &Row> {
        let others = self.rows.iter().filter(|row| row.metric != self.metric);
        others.filter(|row| row.change != Flag::NotShown)
    }
}

impl<'a> Contrast<'a> {
    pub(crate) fn has_errors(self) -> bool {
        self.errors.base.passed + self.errors.new.passed > 0.0
    }

    /// The row that says most of the model.
    pub(crate) fn main_row(self) -> &'a Row {
        self.among_replies.unwrap_or(self.all_trials)
    }

    pub(crate) fn conclusion(self) -> Conclusion {
        let Some(among_replies) = self.among_replies else {
            return Conclusion::OnlyErrors;
        };
        let errors_differ = self.errors.diff.low > 0.0 || self.errors.diff.high < 0.0;
        let totals_differ = self.all_trials.change != Flag::NotShown;
        match among_replies.change {
            Flag::Lower => Conclusion::Worse,
            Flag::Higher => Conclusion::Better,
            Flag::NotShown if self.has_errors() && (errors_differ || totals_differ) => {
                Conclusion::OnlyErrors
            }
            Flag::NotShown => Conclusion::NotShown,
        }
    }
}

/// The main metric is adjusted apart from all that explains it. Otherwise a wide schema, with its
/// many fields, would make a change in it harder to show.
pub(super) fn adjust_p_values(pairs: &mut [Pair]) {
    let mut main = Vec::new();
    let mut among_replies = Vec::new();
    let mut others = Vec::new();
    for pair in pairs {
        for row in pair.rows.iter_mut().chain(&mut pair.details) {
            match row.kind {
                Kind::Metric if row.metric == pair.metric => main.push(row),
                Kind::AmongReplies => among_replies.push(row),
                _ => others.push(row),
            }
        }
    }
    for rows in [main, among_replies, others] {
        row::adjust_together(rows);
    }
}

fn maker<'a>(paired: &Paired<'a>, part: &'a Part<'a>) -> RowMaker<'a> {
    RowMaker {
        part,
        cluster: paired.cluster(),
    }
}

fn measure_row(paired: &Paired<'_>, part: &Part<'_>, measure: &Measure, kind: Kind) -> Option<Row> {
    let counting = match kind {
        Kind::Metric => Counting::AllTrials,
        _ => Counting::Replies,
    };
    let counts = paired.counts(part, measure, counting)?;
    maker(paired, part).of_measure(kind, &paired.meter(measure)?, &counts)
}

fn metric_rows(paired: &Paired<'_>, part: &Part<'_>) -> Vec<Row> {
    let meters = paired.base.results.meters.iter();
    meters
        .filter_map(|meter| measure_row(paired, part, &meter.measure, Kind::Metric))
        .collect()
}

fn error_rows(paired: &Paired<'_>, part: &Part<'_>, metric: &Measure) -> Vec<Row> {
    let among_replies = measure_row(paired, part, metric, Kind::AmongReplies);
    let errors = maker(paired, part).of_share(Kind::Errors, "errors", &part.errors());
    among_replies.into_iter().chain(errors).collect()
}

fn cause_rows(paired: &Paired<'_>, replied: &Part<'_>) -> Vec<Row> {
    let base = &paired.base.results.names.causes;
    let new = &paired.new.results.names.causes;
    let share_with = |cause: Option<usize>| {
        move |record: &TaskRecord| {
            let replies = cause.and_then(|cause| record.causes.get(&cause));
            Amount::new(replies.copied().unwrap_or(0), record.replies())
        }
    };
    let mut rows = Vec::new();
    for name in base.iter().chain(new).collect::<BTreeSet<_>>() {
        let of_base = share_with(base.get_index_of(name));
        let counts = replied.counts(of_base, share_with(new.get_index_of(name)));
        rows.extend(maker(paired, replied).of_share(Kind::Cause, name, &counts));
    }
    // A side's names are those of all its cells.
    rows.retain(|row| row.base.passed + row.new.passed > 0.0);
    rows
}

fn field_rows(paired: &Paired<'_>, replied: &Part<'_>) -> Vec<Row> {
    let base = &paired.base.results.names.fields;
    let new = &paired.new.results.names.fields;
    let right_at = |field: usize| {
        move |record: &TaskRecord| {
            let passes = record.fields.get(&field).copied().unwrap_or_default();
            Amount::new(passes.passed, passes.n)
        }
    };
    let mut rows = Vec::new();
    for (in_base, name) in base.iter().enumerate() {
        let Some(in_new) = new.get_index_of(name) else {
            continue;
        };
        let counts = replied.counts(right_at(in_base), right_at(in_new));
        let counts = counts.where_both_count();
        rows.extend(maker(paired, replied).of_share(Kind::Field, name, &counts));
    }
    // Where each task has a schema of its own, most fields are one task's, and can show nothing.
    rows.retain(|row| row.clusters > 1);
    rows.sort_by(|a, b| a.metric.cmp(&b.metric));
    rows
}

fn subset_rows(paired: &Paired<'_>, replied: &Part<'_>, metric: &Measure) -> Vec<Row> {
    let tasks = replied.tasks.iter();
    let tags: BTreeSet<&String> = tasks.flat_map(|task| task.facets.tags.keys()).collect();
    let mut dimensions = vec![Dimension::Group, Dimension::Family];
    dimensions.extend(tags.into_iter().cloned().map(Dimension::Tag));
    dimensions.retain(|dimension| !paired.by.contains(dimension));

    let mut rows = Vec::new();
    for dimension in dimensions {
        let subsets = replied.split(&[dimension]);
        if (2..=MAX_SUBSETS).contains(&subsets.len()) {
            let row = |subset| measure_row(paired, subset, metric, Kind::Subset);
            rows.extend(subsets.iter().filter_map(row));
        }
    }
    rows
}

/// Between two runs, a mended label looks like a better reply. Two scorings of one run are compared
/// for just that.
pub(super) fn relabelling(pairs: &[Pair], matching: &Matching<'_>) -> Option<String> {
    let most = pairs.iter().map(|pair| pair.relabelled_tasks).max()?;
    (most > 0 && !matching.is_one_run()).then(|| {
        let tasks = count(most, "task");
        format!("the two runs have different labels for {tasks}, which can hide or feign a change")
    })
}
