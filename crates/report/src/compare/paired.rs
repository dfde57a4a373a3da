//! Some cells of each side, joined by task, and their counts for the statistics.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use repeval_core::Cluster;
use repeval_core::text::count;
use repeval_storage::TaskFacets;

use super::SideResults;
use super::record::{CellRecord, TaskRecord};
use crate::clusters::ClusterNumbers;
use crate::figures::NO_VALUE;
use crate::measure::{Amount, Graded, Meter, Scale, Tallied};
use crate::statistics::{Counted, Difference, Pilot};
use crate::{Dimension, Error, Measure};

/// The cells that one side brings to a pair.
pub(crate) struct Arm<'a> {
    pub(super) results: &'a SideResults<'a>,
    /// Their indexes. There are several only where they are pooled.
    pub(crate) cells: Vec<usize>,
    /// Which cells they are, in words.
    pub(crate) name: String,
}

pub(crate) struct Paired<'a> {
    pub(crate) base: Arm<'a>,
    pub(crate) new: Arm<'a>,
    /// In the suite's order.
    pub(super) tasks: Vec<SharedTask<'a>>,
    pub(super) only_in_base: usize,
    pub(super) only_in_new: usize,
    /// What keeps tasks apart in the rows.
    pub(super) by: Vec<Dimension>,
}

/// A task that has finished trials on both sides.
pub(super) struct SharedTask<'a> {
    /// Its group, tags and cluster are those that it has on the base side.
    pub(super) facets: &'a TaskFacets,
    pub(super) index_in_new: usize,
    cluster: Option<u32>,
    /// A record for each of the arm's cells.
    pub(super) base: Vec<&'a TaskRecord>,
    pub(super) new: Vec<&'a TaskRecord>,
}

/// Some of the shared tasks.
#[derive(Clone)]
pub(crate) struct Part<'a> {
    /// What they have in common, by the name of the column.
    pub(crate) key: IndexMap<String, Option<String>>,
    pub(super) tasks: Vec<&'a SharedTask<'a>>,
}

/// What becomes of the trials without a reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Counting {
    /// They count as not passed, as in a report.
    AllTrials,
    Replies,
    /// The base's count as passed, and the new side's as not.
    WorstCase,
}

/// The same tasks on each side, in the same order.
pub(crate) struct PairedCounts {
    pub(crate) base: Vec<Counted>,
    pub(crate) new: Vec<Counted>,
    pub(crate) scale: Scale,
}

impl<'a> Arm<'a> {
    pub(super) fn lone(results: &'a SideResults<'a>, cell: usize) -> Self {
        Self {
            results,
            cells: vec![cell],
            name: results.experiment().cell_name(cell),
        }
    }

    /// `shared` is what the cells have in common beside the side's filter.
    pub(super) fn pooled(results: &'a SideResults<'a>, cells: Vec<usize>, shared: &[&str]) -> Self {
        if let [cell] = cells[..] {
            return Self::lone(results, cell);
        }
        let experiment = results.experiment();
        let chosen = results.side.filter.only(|by| by.is_of_cells(experiment));
        let mut traits: Vec<String> = shared.iter().map(ToString::to_string).collect();
        if !chosen.is_empty() {
            traits.push(chosen.to_string());
        }
        traits.push(format!("{} pooled", count(cells.len(), "cell")));
        Self {
            results,
            cells,
            name: traits.join(", "),
        }
    }

    pub(crate) fn title(&self) -> String {
        self.results.side.title(&self.name)
    }

    pub(super) fn is_imported(&self) -> bool {
        self.results.experiment().import.is_some()
    }

    pub(super) fn records(&self) -> impl Iterator<Item = &'a CellRecord> {
        self.cells.iter().map(|cell| &self.results.cells[cell])
    }

    /// By the task's index.
    fn tasks(&self) -> BTreeMap<usize, Vec<&'a TaskRecord>> {
        let mut tasks = BTreeMap::<usize, Vec<_>>::new();
        for (index, record) in self.records().flat_map(|cell| &cell.tasks) {
            tasks.entry(*index).or_default().push(record);
        }
        tasks
    }
}

impl<'a> Paired<'a> {
    /// Tasks are matched by family and id, since their indexes may differ between runs. Without
    /// `by`, any groups are kept apart.
    pub(super) fn of(
        base: Arm<'a>,
        new: Arm<'a>,
        by: Option<Vec<Dimension>>,
    ) -> Result<Self, Error> {
        let mut new_by_name = HashMap::new();
        for (index, records) in new.tasks() {
            let facets = &new.results.tasks[&index];
            new_by_name.insert((&facets.family, &facets.id), (index, records));
        }
        let mut clusters = ClusterNumbers::new(&base.results.experiment().cluster);
        let mut tasks = Vec::new();
        let mut only_in_base = 0;
        for (index, records) in base.tasks() {
            let facets = &base.results.tasks[&index];
            let Some((index_in_new, of_new)) = new_by_name.remove(&(&facets.family, &facets.id))
            else {
                only_in_base += 1;
                continue;
            };
            tasks.push(SharedTask {
                facets,
                index_in_new,
                cluster: clusters.of(facets),
                base: records,
                new: of_new,
            });
        }
        if tasks.is_empty() {
            return Err(Error::NoSharedTask);
        }
        Ok(Self {
            by: columns(by, &tasks),
            only_in_base,
            only_in_new: new_by_name.len(),
            base,
            new,
            tasks,
        })
    }

    pub(crate) fn cluster(&self) -> &'a Cluster {
        &self.base.results.experiment().cluster
    }

    pub(crate) fn whole(&self) -> Part<'_> {
        Part {
            key: IndexMap::new(),
            tasks: self.tasks.iter().collect(),
        }
    }

    /// One for each row of the main table.
    pub(crate) fn parts(&self) -> Vec<Part<'_>> {
        self.whole().split(&self.by)
    }

    /// The base's meter, if both sides have the measure.
    pub(super) fn meter(&self, measure: &Measure) -> Option<Meter> {
        let mut meter = self.base.results.meters[self.base.results.meter_index(measure)?].clone();
        let of_new = &self.new.results.meters[self.new.results.meter_index(measure)?];
        meter.scale = meter.scale.including(of_new.scale);
        Some(meter)
    }

    /// `None` unless both sides have the measure.
    pub(crate) fn counts(
        &self,
        part: &Part<'_>,
        measure: &Measure,
        counting: Counting,
    ) -> Option<PairedCounts> {
        let base_index = self.base.results.meter_index(measure)?;
        let new_index = self.new.results.meter_index(measure)?;
        let base_scale = self.base.results.meters[base_index].scale;
        let scale = base_scale.including(self.new.results.meters[new_index].scale);
        let amount = |tallied: &Tallied, unjudged_at: f64| match counting {
            Counting::AllTrials => tallied.all(),
            Counting::Replies => tallied.among_replies(),
            Counting::WorstCase => tallied.with_unjudged_at(unjudged_at),
        };

        let chosen = match counting {
            Counting::Replies => &part.only(SharedTask::has_replies),
            Counting::AllTrials | Counting::WorstCase => part,
        };
        let counts = chosen.counts(
            |record| amount(&record.tallies[base_index], scale.greatest),
            |record| amount(&record.tallies[new_index], scale.least),
        );
        // A side that gave no value for a task has an n of zero there, and that is its result.
        if *measure == Measure::Graded(Graded::Precision) {
            return Some(counts);
        }
        Some(PairedCounts {
            scale,
            ..counts.where_both_count()
        })
    }
}

/// Tasks of different families may share an id, so `task` brings `family` with it.
fn columns(by: Option<Vec<Dimension>>, tasks: &[SharedTask<'_>]) -> Vec<Dimension> {
    let Some(mut by) = by else {
        let has_groups = tasks.iter().any(|task| task.facets.group.is_some());
        return Vec::from_iter(has_groups.then_some(Dimension::Group));
    };
    if by.contains(&Dimension::Task) && !by.contains(&Dimension::Family) {
        by.insert(0, Dimension::Family);
    }
    by
}

impl SharedTask<'_> {
    /// On both sides.
    pub(super) fn has_replies(&self) -> bool {
        let has_any = |records: &[&TaskRecord]| records.iter().any(|record| record.replies() > 0);
        has_any(&self.base) && has_any(&self.new)
    }
}

impl<'a> Part<'a> {
    /// In the suite's order.
    pub(super) fn split(&self, by: &[Dimension]) -> Vec<Self> {
        let mut by_values = IndexMap::<Vec<Option<&str>>, Vec<_>>::new();
        for &task in &self.tasks {
            let values = by.iter().map(|by| by.of_task(task.facets));
            by_values.entry(values.collect()).or_default().push(task);
        }
        let mut parts = Vec::new();
        for (values, tasks) in by_values {
            let names = by.iter().map(Dimension::to_string);
            let values = values.into_iter().map(|value| value.map(str::to_owned));
            let key = names.zip(values).collect();
            parts.push(Self { key, tasks });
        }
        parts
    }

    pub(super) fn only(&self, keep: impl Fn(&SharedTask<'a>) -> bool) -> Self {
        Self {
            key: self.key.clone(),
            tasks: self
                .tasks
                .iter()
                .copied()
                .filter(|task| keep(task))
                .collect(),
        }
    }

    pub(super) fn counts(
        &self,
        of_base: impl Fn(&TaskRecord) -> Amount,
        of_new: impl Fn(&TaskRecord) -> Amount,
    ) -> PairedCounts {
        let mut counts = PairedCounts {
            base: Vec::new(),
            new: Vec::new(),
            scale: Scale::FRACTION,
        };
        for task in &self.tasks {
            let base: Amount = task.base.iter().copied().map(&of_base).sum();
            let new: Amount = task.new.iter().copied().map(&of_new).sum();
            counts.base.push(base.in_cluster(task.cluster));
            counts.new.push(new.in_cluster(task.cluster));
        }
        counts
    }

    /// The trials without a reply, among all.
    pub(super) fn errors(&self) -> PairedCounts {
        let errors = |record: &TaskRecord| Amount::new(record.errors, record.trials);
        self.counts(errors, errors)
    }

    /// `b × strict`, or `b × strict, group control`.
    pub(crate) fn title(&self, cells: &str) -> String {
        title(cells, &self.key)
    }
}

pub(super) fn title(cells: &str, key: &IndexMap<String, Option<String>>) -> String {
    let mut title = cells.to_owned();
    for (column, value) in key {
        title += &format!(", {column} {}", value.as_deref().unwrap_or(NO_VALUE));
    }
    title
}

impl PairedCounts {
    pub(super) fn where_both_count(self) -> Self {
        let pairs = self.base.into_iter().zip(self.new);
        let (base, new) = pairs
            .filter(|(base, new)| base.n > 0.0 && new.n > 0.0)
            .unzip();
        Self { base, new, ..self }
    }

    /// `None` where a side has nothing to count.
    pub(crate) fn difference(&self) -> Option<Difference> {
        self.scale.difference(&self.new, &self.base)
    }

    /// `None` with fewer than two tasks.
    pub(crate) fn pilot(&self) -> Option<Pilot> {
        let scale = self.scale;
        Pilot::new(
            &scale.as_fractions(&self.new),
            &scale.as_fractions(&self.base),
        )
    }
}
