//! Which cells of one side are compared with which of the other.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use repeval_core::Experiment;

use super::paired::{Arm, Paired};
use super::{Question, SideResults};
use crate::figures::check_tags_exist;
use crate::{Dimension, Error};

const CHOSEN_FOR_FAILING: &str = "one side ran only what failed on the other, so only a run of the \
    whole suite can show which is better, or what a change broke";

pub(crate) struct Matching<'a> {
    pub(crate) base: &'a SideResults<'a>,
    pub(crate) new: &'a SideResults<'a>,
    pub(crate) pairs: Vec<Paired<'a>>,
    /// The titles of the base's cells that have no partner.
    pub(super) dropped: Vec<String>,
    /// Those of the new side's.
    pub(super) added: Vec<String>,
    pub(super) is_pooled: bool,
}

/// A cell of each side, by its index.
#[derive(Clone, Copy)]
struct Partners {
    base: usize,
    new: usize,
}

/// A model or a condition, as far as matching goes.
#[derive(Clone, Copy)]
struct Factor<'a> {
    name: &'a str,
    tags: &'a BTreeMap<String, String>,
}

/// The values of the columns that keep pooled cells apart.
type PoolKey<'a> = Vec<Option<&'a str>>;

impl<'a> Matching<'a> {
    pub(crate) fn of(
        base: &'a SideResults<'a>,
        new: &'a SideResults<'a>,
        question: &Question,
    ) -> Result<Self, Error> {
        check_tags_exist(&question.by, &tag_names(base))?;
        let partners = partners(base, new);
        let mut matching = Self {
            base,
            new,
            pairs: Vec::new(),
            dropped: titles_except(base, partners.iter().map(|both| both.base)),
            added: titles_except(new, partners.iter().map(|both| both.new)),
            is_pooled: question.pool,
        };
        let (by_cells, by_tasks): (Vec<_>, Vec<_>) = (question.by.iter().cloned())
            .partition(|dimension| dimension.is_of_cells(base.experiment()));
        let by_tasks = (!question.by.is_empty()).then_some(by_tasks);

        let arms = if question.pool {
            pooled_arms(base, new, &by_cells)
        } else {
            let lone = |both: &Partners| [Arm::lone(base, both.base), Arm::lone(new, both.new)];
            partners.iter().map(lone).collect()
        };
        for [base, new] in arms {
            matching
                .pairs
                .push(Paired::of(base, new, by_tasks.clone())?);
        }
        if matching.pairs.is_empty() {
            let cells = [matching.dropped, matching.added].concat();
            return Err(Error::NoCellsToPair { cells });
        }
        Ok(matching)
    }

    /// Reasons not to trust the figures.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let of_base = self.base.warnings("the base side");
        let of_new = self.new.warnings("the new side");
        let mut warnings = [of_base, of_new].concat();
        if self.is_second_try() {
            warnings.push(CHOSEN_FOR_FAILING.to_owned());
        }
        warnings
    }

    /// Whether one side's tasks were chosen for having failed on the other. They then regress to
    /// the mean, so no difference between the two is evidence.
    pub(super) fn is_second_try(&self) -> bool {
        let was_chosen_by = |one: &SideResults<'_>, other: &SideResults<'_>| {
            let source = one.experiment().failed_in();
            source.is_some_and(|source| source.created_at == other.side.run.created_at)
        };
        was_chosen_by(self.new, self.base) || was_chosen_by(self.base, self.new)
    }

    pub(super) fn subset_notes(&self) -> Vec<String> {
        let of_base = self.base.experiment();
        if self.is_one_run() {
            return of_base.subset_notes("the run");
        }
        let of_new = self.new.experiment().subset_notes("the new side");
        [of_base.subset_notes("the base side"), of_new].concat()
    }

    /// A sentence for each run whose replies were made elsewhere.
    pub(super) fn import_notes(&self) -> Vec<String> {
        let sides = if self.is_one_run() {
            vec![("The run", self.base)]
        } else {
            vec![("The base side", self.base), ("The new side", self.new)]
        };
        let note = |(subject, side): (&str, &SideResults<'_>)| {
            let import = side.experiment().import.as_ref()?;
            Some(crate::wording::imported::of_side(subject, import))
        };
        sides.into_iter().filter_map(note).collect()
    }

    /// The base's cells that have gone, and so cannot be shown not to have regressed. The cells of
    /// one run that are pooled have not gone: they are only out of balance.
    pub(super) fn missing_cells(&self) -> &[String] {
        if self.is_pooled && self.is_one_run() {
            return &[];
        }
        &self.dropped
    }

    pub(super) fn is_one_run(&self) -> bool {
        std::ptr::eq(self.base.side.run, self.new.side.run)
    }
}

fn tag_names(side: &SideResults<'_>) -> BTreeSet<String> {
    let of_tasks = side.tasks.values().flat_map(|task| task.tags.keys());
    let mut names: BTreeSet<&str> = of_tasks.map(String::as_str).collect();
    names.extend(side.experiment().cell_tag_names());
    names.into_iter().map(str::to_owned).collect()
}

/// Two lone cells are partners whatever they are called.
fn partners(base: &SideResults<'_>, new: &SideResults<'_>) -> Vec<Partners> {
    let are_lone_cells = base.cells.len() == 1 && new.cells.len() == 1;
    let mut partners = Vec::new();
    for &base_cell in base.cells.keys() {
        for &new_cell in new.cells.keys() {
            let both = Partners {
                base: base_cell,
                new: new_cell,
            };
            let fits = |dimension| factors_fit(&dimension, base, new, both);
            if are_lone_cells || (fits(Dimension::Model) && fits(Dimension::Condition)) {
                partners.push(both);
            }
        }
    }
    partners
}

/// Whether two models, or two conditions, are alike in all that the sides have not chosen.
fn factors_fit(
    dimension: &Dimension,
    base: &SideResults<'_>,
    new: &SideResults<'_>,
    both: Partners,
) -> bool {
    let is_chosen = |by: &Dimension| base.side.filter.names(by) || new.side.filter.names(by);
    let of_base = Factor::of(dimension, base.experiment(), both.base);
    let of_new = Factor::of(dimension, new.experiment(), both.new);
    if is_chosen(dimension) || of_base.name == of_new.name {
        return true;
    }
    if of_base.has_namesake(dimension, new) && of_new.has_namesake(dimension, base) {
        return false;
    }
    let tags = of_base.tags.keys().chain(of_new.tags.keys());
    let (chosen, others): (Vec<_>, Vec<_>) =
        tags.partition(|tag| is_chosen(&Dimension::Tag((*tag).clone())));
    let agrees = |tag: &String| of_base.tags.get(tag) == of_new.tags.get(tag);
    !chosen.is_empty() && others.into_iter().all(agrees)
}

impl<'a> Factor<'a> {
    fn of(dimension: &Dimension, experiment: &'a Experiment, cell: usize) -> Self {
        let model = experiment.model_of(cell);
        let condition = experiment.condition_of(cell);
        match dimension {
            Dimension::Model => Self {
                name: &model.name,
                tags: &model.tags,
            },
            _ => Self {
                name: &condition.name,
                tags: &condition.tags,
            },
        }
    }

    fn has_namesake(self, dimension: &Dimension, side: &SideResults<'_>) -> bool {
        let mut cells = side.cells.keys();
        cells.any(|cell| dimension.of_cell(side.experiment(), *cell) == Some(self.name))
    }
}

fn pooled_arms<'a>(
    base: &'a SideResults<'a>,
    new: &'a SideResults<'a>,
    by: &[Dimension],
) -> Vec<[Arm<'a>; 2]> {
    // What the sides have chosen differs between them, so it cannot pair them.
    let is_chosen = |by: &Dimension| base.side.filter.names(by) || new.side.filter.names(by);
    let by: Vec<&Dimension> = by.iter().filter(|by| !is_chosen(by)).collect();

    let mut of_new = pools(new, &by);
    let mut arms = Vec::new();
    for (key, base_cells) in pools(base, &by) {
        if let Some(new_cells) = of_new.swap_remove(&key) {
            let shared: Vec<&str> = key.into_iter().flatten().collect();
            arms.push([
                Arm::pooled(base, base_cells, &shared),
                Arm::pooled(new, new_cells, &shared),
            ]);
        }
    }
    arms
}

fn pools<'a>(side: &SideResults<'a>, by: &[&Dimension]) -> IndexMap<PoolKey<'a>, Vec<usize>> {
    let mut pools = IndexMap::<PoolKey<'a>, Vec<usize>>::new();
    for &cell in side.cells.keys() {
        let key = by.iter().map(|by| by.of_cell(side.experiment(), cell));
        pools.entry(key.collect()).or_default().push(cell);
    }
    pools
}

fn titles_except(side: &SideResults<'_>, paired: impl Iterator<Item = usize>) -> Vec<String> {
    let paired: BTreeSet<usize> = paired.collect();
    let unpaired = side.cells.keys().filter(|cell| !paired.contains(cell));
    unpaired.map(|cell| side.cell_title(*cell)).collect()
}
