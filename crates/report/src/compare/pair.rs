//! Two cells, paired by task.

use std::collections::{BTreeMap, HashMap};

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::setups;
use super::side::Loaded;
use crate::rate::Share;
use crate::statistics::{Counted, Interval, difference};
use crate::{Error, Metric};

#[derive(Serialize)]
pub(super) struct Pair {
    pub(super) base: String,
    pub(super) new: String,
    pub(super) shared_tasks: usize,
    pub(super) only_in_base: usize,
    pub(super) only_in_new: usize,
    /// What differs between the two set-ups.
    pub(super) differences: Vec<String>,
    pub(super) rows: Vec<Difference>,
    pub(super) flipped: Vec<Flip>,
}

#[derive(Serialize)]
pub(super) struct Difference {
    pub(super) group: Option<String>,
    pub(super) metric: Metric,
    pub(super) base: Share,
    pub(super) new: Share,
    /// New less base.
    pub(super) diff: Interval,
    pub(super) distinguishable: bool,
}

/// A task whose share of successes moved.
#[derive(Serialize)]
pub(super) struct Flip {
    pub(super) family: String,
    pub(super) task: String,
    /// `[passed, n]`, as is `new`.
    pub(super) base: [u32; 2],
    pub(super) new: [u32; 2],
}

impl Pair {
    pub(super) fn of(
        (base, a): (&Loaded<'_>, usize),
        (new, b): (&Loaded<'_>, usize),
    ) -> Result<Self, Error> {
        let (old, young) = (&base.cells[&a], &new.cells[&b]);
        let by_name: HashMap<_, _> = young
            .keys()
            .filter_map(|index| new.tasks.get(index))
            .map(|task| ((&task.family, &task.id), task.index))
            .collect();
        let finished = old.keys().filter_map(|index| base.tasks.get(index));
        let shared: Vec<_> = finished
            .filter_map(|task| Some((task, *by_name.get(&(&task.family, &task.id))?)))
            .collect();

        let (mut groups, mut clusters, mut flipped) = (
            IndexMap::<_, BTreeMap<_, [Vec<_>; 2]>>::new(),
            IndexSet::new(),
            Vec::new(),
        );
        for (task, twin) in &shared {
            let cluster = task
                .cluster(&base.side.run.experiment.cluster)
                .map(|name| clusters.insert_full(name).0 as u32);
            for (metric, before) in &old[&task.index] {
                let Some(after) = young[twin].get(metric) else {
                    continue;
                };
                let sides = groups
                    .entry(task.group.clone())
                    .or_default()
                    .entry(*metric)
                    .or_default();
                sides
                    .iter_mut()
                    .zip([before, after])
                    .for_each(|(side, [passed, n])| {
                        side.push(Counted {
                            cluster,
                            passed: *passed,
                            n: *n,
                        })
                    });
                if *metric == Metric::Success
                    && u64::from(before[0]) * u64::from(after[1])
                        != u64::from(after[0]) * u64::from(before[1])
                {
                    flipped.push(Flip {
                        family: task.family.clone(),
                        task: task.id.clone(),
                        base: *before,
                        new: *after,
                    });
                }
            }
        }
        flipped.sort_by(|a, b| a.change().total_cmp(&b.change()));
        let mut rows = Vec::new();
        for (group, metrics) in groups {
            rows.extend(metrics.into_iter().filter_map(|(metric, [before, after])| {
                let diff = difference(&after, &before)?;
                let distinguishable = diff.low > 0.0 || diff.high < 0.0;
                Some(Difference {
                    group: group.clone(),
                    metric,
                    base: Share::of(&before),
                    new: Share::of(&after),
                    diff,
                    distinguishable,
                })
            }));
        }
        let indexes: Vec<_> = shared
            .iter()
            .map(|(task, twin)| (task.index, *twin))
            .collect();
        Ok(Self {
            base: base.side.title(a),
            new: new.side.title(b),
            shared_tasks: shared.len(),
            only_in_base: old.len() - shared.len(),
            only_in_new: young.len() - shared.len(),
            differences: setups::differences((base.side, a), (new.side, b), &indexes)?,
            rows,
            flipped,
        })
    }
}

impl Flip {
    pub(super) fn change(&self) -> f64 {
        f64::from(self.new[0]) / f64::from(self.new[1])
            - f64::from(self.base[0]) / f64::from(self.base[1])
    }
}
