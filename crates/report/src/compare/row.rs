//! One figure on both sides, with its difference.

use indexmap::IndexMap;
use repeval_core::{Cluster, word};
use serde::{Serialize, Serializer};

use super::paired::{PairedCounts, Part};
use crate::Dimension;
use crate::measure::{Meter, Scale};
use crate::statistics::{self, Counted, Estimate, Flag, Interval, holm};

word! {
    /// What a row is about.
    pub(crate) enum Kind {
        /// A metric over all trials.
        Metric,
        /// The main metric, on the tasks that got a reply on both sides.
        AmongReplies,
        /// The share of trials without a reply.
        Errors,
        /// The share of replies with one cause. This and the rest are among replies.
        Cause,
        /// How often one field is right.
        Field,
        /// The main metric, on the tasks of one family, group or tag.
        Subset,
    }
}

#[derive(Serialize)]
pub(crate) struct Row {
    group: Option<String>,
    /// The name of the metric, cause or field.
    pub(crate) metric: String,
    pub(crate) base: Figure,
    pub(crate) new: Figure,
    /// New less base.
    pub(crate) diff: Interval,
    /// The interval leaves out zero, and the tasks were not chosen by their results.
    pub(super) distinguishable: bool,
    pub(crate) kind: Kind,
    /// Which tasks it is about; empty for all.
    pub(crate) by: IndexMap<String, Option<String>>,
    pub(crate) p: f64,
    pub(crate) p_adjusted: f64,
    /// What `p_adjusted` shows.
    pub(crate) change: Flag,
    pub(crate) clusters: usize,
    pub(crate) unit: String,
    #[serde(skip)]
    pub(super) notation: Notation,
}

/// One side's figure.
#[derive(Serialize)]
pub(crate) struct Figure {
    #[serde(serialize_with = "whole_if_whole")]
    pub(crate) passed: f64,
    #[serde(serialize_with = "whole_if_whole")]
    pub(crate) n: f64,
    #[serde(flatten)]
    pub(crate) interval: Interval,
    clusters: usize,
}

/// How a reader is shown a row's figures.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Notation {
    /// A percentage, with its counts.
    Count,
    Percentage,
    /// A number on a scale of the user's own.
    Plain,
}

/// Makes the rows of one part of the tasks.
#[derive(Clone, Copy)]
pub(super) struct RowMaker<'a> {
    pub(super) part: &'a Part<'a>,
    pub(super) cluster: &'a Cluster,
}

impl RowMaker<'_> {
    /// `None` where a side has nothing to count.
    pub(super) fn of_share(self, kind: Kind, name: &str, counts: &PairedCounts) -> Option<Row> {
        self.row(kind, name, counts, statistics::estimate)
    }

    pub(super) fn of_measure(
        self,
        kind: Kind,
        meter: &Meter,
        counts: &PairedCounts,
    ) -> Option<Row> {
        let name = meter.measure.to_string();
        let row = self.row(kind, &name, counts, |tasks| meter.estimate(tasks))?;
        let notation = if meter.measure.is_count() {
            Notation::Count
        } else if meter.scale == Scale::FRACTION {
            Notation::Percentage
        } else {
            Notation::Plain
        };
        Some(Row { notation, ..row })
    }

    fn row(
        self,
        kind: Kind,
        name: &str,
        counts: &PairedCounts,
        estimate: impl Fn(&[Counted]) -> Option<Estimate>,
    ) -> Option<Row> {
        let difference = counts.difference()?;
        let diff = difference.interval;
        let group = self.part.key.get(&Dimension::Group.to_string());
        Some(Row {
            group: group.cloned().flatten(),
            metric: name.to_owned(),
            base: Figure::of(&counts.base, estimate(&counts.base)?),
            new: Figure::of(&counts.new, estimate(&counts.new)?),
            diff,
            distinguishable: diff.low > 0.0 || diff.high < 0.0,
            kind,
            by: self.part.key.clone(),
            p: difference.p,
            p_adjusted: difference.p,
            change: Flag::of(diff.rate, difference.p),
            clusters: difference.clusters,
            unit: difference.unit.name(self.cluster),
            notation: Notation::Count,
        })
    }
}

impl Figure {
    fn of(tasks: &[Counted], estimate: Estimate) -> Self {
        Self {
            passed: tasks.iter().map(|task| task.passed).sum(),
            n: tasks.iter().map(|task| task.n).sum(),
            interval: estimate.interval,
            clusters: estimate.clusters,
        }
    }
}

/// Adjusts the rows' p-values for one another, so that their changes hold jointly.
pub(super) fn adjust_together(rows: Vec<&mut Row>) {
    let p_values: Vec<f64> = rows.iter().map(|row| row.p).collect();
    for (row, adjusted) in rows.into_iter().zip(holm(&p_values)) {
        row.p_adjusted = adjusted;
        row.change = Flag::of(row.diff.rate, adjusted);
    }
}

/// A count is written as `3`, and not as `3.0`, which some readers would refuse.
pub(super) fn whole_if_whole<S: Serializer>(
    number: &f64,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let whole = *number as i64;
    if whole as f64 == *number {
        return serializer.serialize_i64(whole);
    }
    serializer.serialize_f64(*number)
}
