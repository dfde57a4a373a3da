//! `--no-worse`: whether a loss beyond a margin is ruled out, shown, or neither.

use repeval_core::text::count;

use super::{CompareGates, ERRORS_COULD_HIDE, Gated, rows_of};
use crate::compare::paired::{Counting, PairedCounts, Part};
use crate::compare::{Matching, replies};
use crate::gate::{GateRow, GateVerdict};
use crate::statistics::{self, Difference, Interval, NoWorse, Unit, least_clusters};
use crate::{GateResult, Measure};

const RESTS_ON_REUSE: &str =
    ", but only with reused replies, which are no new evidence; --allow-reused lets them count";

impl CompareGates {
    pub(super) fn check_no_worse(
        &self,
        matching: &Matching<'_>,
        metric: &Measure,
        margin: f64,
    ) -> GateResult {
        let mut obstacles = self.obstacles(matching);
        let mut judged = Vec::new();
        let mut differences = Vec::new();
        for row in matching.pairs.iter().flat_map(rows_of) {
            if let Some(found) = row.difference(metric, self.counting()) {
                differences.push(found);
                judged.push(row);
            } else if row.difference(metric, Counting::WorstCase).is_some() {
                obstacles.push(format!("{} has no task judged on both sides", row.title));
            }
        }
        if judged.is_empty() && obstacles.is_empty() {
            obstacles.push(format!("no trial is judged for {metric}"));
        }

        let outcomes = statistics::no_worse(&differences, margin);
        let limit = LossLimit {
            gates: self,
            metric,
            margin,
        };
        let mut rows = Vec::new();
        for ((row, found), outcome) in judged.iter().zip(differences).zip(outcomes) {
            rows.push(limit.explain(row, found, outcome));
        }
        let name = format!("--no-worse {margin} on {metric}");
        GateResult::new(name, rows, obstacles, GateVerdict::Undecided)
    }
}

/// What `--no-worse` holds each row to.
struct LossLimit<'a> {
    gates: &'a CompareGates,
    metric: &'a Measure,
    margin: f64,
}

impl LossLimit<'_> {
    fn explain(&self, row: &Gated<'_>, found: Difference, outcome: NoWorse) -> GateRow {
        let Interval { rate, low, high } = found.interval;
        let (verdict, why) = match outcome {
            NoWorse::Pass => match self.doubt(row) {
                None => (
                    GateVerdict::Holds,
                    ", which rules out a larger loss".to_owned(),
                ),
                Some(doubt) => (GateVerdict::Undecided, doubt.to_owned()),
            },
            NoWorse::Fail => (GateVerdict::Fails, self.shown_loss(row).to_owned()),
            NoWorse::Undecided => (GateVerdict::Undecided, self.what_would_decide(row, found)),
        };
        let title = &row.title;
        GateRow {
            row: title.clone(),
            value: Some(rate),
            low: Some(low),
            high: Some(high),
            verdict,
            reading: format!("{title} has {rate:+.4} (95% interval {low:+.4} to {high:+.4}){why}"),
            slack: low + self.margin,
        }
    }

    /// Why a row that passes may not be believed.
    fn doubt(&self, row: &Gated<'_>) -> Option<&'static str> {
        let passes = |part: &Part<'_>, counting| {
            let counts = row.paired.counts(part, self.metric, counting);
            let found = counts.as_ref().and_then(PairedCounts::difference);
            found.is_some_and(|found| found.interval.low >= -self.margin)
        };
        if !self.gates.gates.allow_errors && !passes(&row.part, Counting::WorstCase) {
            return Some(ERRORS_COULD_HIDE);
        }
        let fresh = row.part.only(|task| replies::reused(row.paired, task) == 0);
        if !self.gates.allow_reused && !passes(&fresh, self.gates.counting()) {
            return Some(RESTS_ON_REUSE);
        }
        None
    }

    fn shown_loss(&self, row: &Gated<'_>) -> &'static str {
        let among_replies = row.difference(self.metric, Counting::Replies);
        if among_replies.is_some_and(|found| found.interval.high < 0.0) {
            return ", which shows a loss";
        }
        ", which shows a loss, but only by the trials without a reply"
    }

    /// The row is decided once its loss is shown, or once the margin is, whichever lies further off.
    fn what_would_decide(&self, row: &Gated<'_>, found: Difference) -> String {
        let undecided = ", which neither shows a loss nor rules one out";
        let Some(counts) = row
            .paired
            .counts(&row.part, self.metric, self.gates.counting())
        else {
            return undecided.to_owned();
        };
        let width = counts.scale.width();
        let margin = self.margin / width;
        let least_tasks = least_clusters(Unit::Task, margin);
        let mut least = count(least_tasks, "task");
        if found.unit == Unit::Cluster {
            let clusters = least_clusters(Unit::Cluster, margin);
            least += &format!(" in {clusters} clusters by {}", row.paired.cluster());
        }
        let had = counts.base.len() as u64;
        let mut words = format!("{undecided}. It has {}", count(had, "task"));
        if found.unit == Unit::Cluster || had < least_tasks {
            words += &format!(", and passing takes at least {least}");
        }

        let difference = found.interval.rate / width;
        let distance = (-difference).max(margin + difference.min(0.0));
        if let Some(pilot) = counts.pilot() {
            let needed = pilot.tasks_needed(distance, 1.0).max(had + 1);
            words += &format!("; about {needed} would most likely decide it");
        }
        words
    }
}
