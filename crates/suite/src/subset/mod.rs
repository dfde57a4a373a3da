//! Narrows a suite to some of its cells and tasks.
//!
//! The suite is read and checked whole first, so its trials keep the ids that a whole run gives
//! them. `names` checks what the flags name, and `sample` draws.

mod names;
mod sample;

use std::collections::{BTreeMap, BTreeSet};

use repeval_core::identity::{task_names_hash, twin_cells};
use repeval_core::{Choice, Experiment, FailedIn, Portion, Subset, Task};

use crate::Suite;
use crate::plan::{self, TooManyTrials};

/// What a task is chosen by.
#[derive(Clone)]
pub(crate) struct Candidate {
    pub(crate) family: String,
    pub(crate) id: String,
    pub(crate) tags: BTreeMap<String, String>,
}

/// The tasks of an earlier run that did not succeed there.
pub struct FailedTasks {
    pub source: FailedIn,
    /// Each as `FAMILY/ID`.
    pub names: BTreeSet<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum SubsetError {
    #[error("--{kind}: the suite has no {kind} `{name}`: {hint}")]
    Unknown {
        kind: &'static str,
        name: String,
        hint: String,
    },
    #[error("--tag: nothing in the suite has {name}={value}: {hint}")]
    UnknownValue {
        name: String,
        value: String,
        hint: String,
    },
    #[error("--task: `{0}` is a dev task, which only a preflight tries; name another")]
    DevTask(String),
    #[error("--task: `{name}` is left out of the suite: {reason}")]
    SkippedTask { name: String, reason: String },
    #[error(
        "no {0} meets all of these flags; different flags must all hold, and a repeated one needs \
         any of its values"
    )]
    NoneLeft(&'static str),
    #[error(transparent)]
    TooManyTrials(#[from] TooManyTrials),
}

/// A suite whose cells have been narrowed, and whose tasks come next.
pub struct Narrowing {
    suite: Suite,
    choice: Choice,
    cells: Portion,
    twins: Vec<usize>,
}

impl Candidate {
    pub(crate) fn of(task: &Task) -> Self {
        Self {
            family: task.family.clone(),
            id: task.id.clone(),
            tags: task.tags.clone(),
        }
    }

    fn full_name(&self) -> String {
        format!("{}/{}", self.family, self.id)
    }
}

impl Narrowing {
    /// `suite` must have been loaded [to be narrowed](crate::Options::will_narrow), and the mode of
    /// each cell must be settled.
    pub fn of_cells(mut suite: Suite, choice: Choice) -> Result<Self, SubsetError> {
        names::check(&suite, &choice)?;
        let experiment = &suite.experiment;
        let is_twin = twin_cells(experiment, &suite.verifier);
        let mut cells = Vec::new();
        let mut twins = Vec::new();
        for (index, cell) in experiment.cells.iter().enumerate() {
            if !admits_cell(&choice, experiment, index) {
                continue;
            }
            if is_twin[index] {
                twins.push(cells.len());
            }
            cells.push(cell.clone());
        }
        let portion = Portion {
            kept: cells.len(),
            of: experiment.cells.len(),
        };
        // A suite without a model has no cell to begin with, and is told so elsewhere.
        if portion.kept == 0 && portion.of > 0 {
            return Err(SubsetError::NoneLeft("cell"));
        }
        suite.experiment.cells = cells;
        Ok(Self {
            suite,
            choice,
            cells: portion,
            twins,
        })
    }

    pub fn experiment(&self) -> &Experiment {
        &self.suite.experiment
    }

    /// Of every task that a whole run would have, as `FAMILY/ID`.
    pub fn task_names(&self) -> BTreeSet<String> {
        let candidates = self.suite.planned.candidates.iter();
        candidates.map(Candidate::full_name).collect()
    }

    /// The suite has no task left only if none that the flags choose is among `failed`.
    pub fn finish(self, failed: Option<FailedTasks>) -> Result<Suite, SubsetError> {
        let places = self.chosen_places(failed.as_ref())?;
        let mut suite = self.suite;
        let all_tasks = suite.planned.indexes.len();
        suite.planned.keep(&places);
        let families = drop_other_families(&mut suite);

        // `--limit` alone gives the suite hash that it always has.
        let is_only_limited = self.choice == Choice::default() && failed.is_none();
        let kept = suite.planned.candidates.iter();
        let names = kept.map(|task| [task.family.as_str(), task.id.as_str()]);
        suite.experiment.subset = Some(Subset {
            tasks_hash: (!is_only_limited).then(|| task_names_hash(names)),
            choice: self.choice,
            failed_in: failed.map(|failed| failed.source),
            tasks: Portion {
                kept: places.len(),
                of: all_tasks,
            },
            families,
            cells: self.cells,
            twins: self.twins,
        });
        plan::check_size(suite.trial_count())?;
        Ok(suite)
    }

    /// The places of the chosen tasks among the planned ones, in order.
    fn chosen_places(&self, failed: Option<&FailedTasks>) -> Result<Vec<usize>, SubsetError> {
        let experiment = self.experiment();
        let candidates = &self.suite.planned.candidates;
        let filter = TaskFilter::new(&self.choice, experiment);
        let mut places = Vec::from_iter(0..candidates.len());
        places.retain(|place| filter.admits(&candidates[*place]));
        if places.is_empty() {
            return Err(SubsetError::NoneLeft("task"));
        }
        if let Some(failed) = failed {
            places.retain(|place| failed.names.contains(&candidates[*place].full_name()));
        }

        let limit = experiment.task_limit.unwrap_or(usize::MAX);
        let families = places.chunk_by(|a, b| candidates[*a].family == candidates[*b].family);
        let limited = families.map(|places| &places[..places.len().min(limit)]);
        Ok(match self.choice.sample {
            Some(size) => sample::draw(limited, candidates, size, experiment.seed),
            None => limited.flatten().copied().collect(),
        })
    }
}

/// Drops the dev tasks and schemas of the families that have no task left.
fn drop_other_families(suite: &mut Suite) -> Portion {
    let kept = suite.planned.candidates.iter();
    let families: BTreeSet<&str> = kept.map(|task| task.family.as_str()).collect();
    let dev = &suite.dev.candidates;
    let mut places = Vec::from_iter(0..dev.len());
    places.retain(|place| families.contains(dev[*place].family.as_str()));
    // A preflight needs some task to try, even if it is of another family.
    if !places.is_empty() || !suite.experiment.preflight {
        suite.dev.keep(&places);
    }
    let is_run = |task| suite.planned.has(task) || suite.dev.has(task);
    suite.own_schemas.retain(|own| is_run(own.task));
    Portion {
        kept: families.len(),
        of: suite.experiment.families.len(),
    }
}

fn admits_cell(choice: &Choice, experiment: &Experiment, cell: usize) -> bool {
    let cell_tags = experiment.cell_tag_names();
    let has_tag = |(name, values): (&String, &Vec<String>)| {
        !cell_tags.contains(&name.as_str()) || is_among(experiment.cell_tag(cell, name), values)
    };
    let condition = &experiment.condition_of(cell).name;
    is_among(Some(condition), &choice.conditions) && choice.tags.iter().all(has_tag)
}

/// The part of a choice that is about tasks.
struct TaskFilter<'a> {
    names: BTreeSet<&'a String>,
    families: &'a [String],
    tags: BTreeMap<&'a String, &'a Vec<String>>,
}

impl<'a> TaskFilter<'a> {
    fn new(choice: &'a Choice, experiment: &Experiment) -> Self {
        let cell_tags = experiment.cell_tag_names();
        let mut tags = BTreeMap::from_iter(&choice.tags);
        tags.retain(|name, _| !cell_tags.contains(&name.as_str()));
        Self {
            names: choice.tasks.iter().collect(),
            families: &choice.families,
            tags,
        }
    }

    fn admits(&self, task: &Candidate) -> bool {
        let is_named = self.names.is_empty()
            || self.names.contains(&task.id)
            || self.names.contains(&task.full_name());
        let value_of = |name: &str| task.tags.get(name).map(String::as_str);
        let mut tags = self.tags.iter();
        is_named
            && is_among(Some(&task.family), self.families)
            && tags.all(|(name, values)| is_among(value_of(name), values))
    }
}

/// A flag that was not given admits everything.
fn is_among(value: Option<&str>, wanted: &[String]) -> bool {
    wanted.is_empty() || wanted.iter().any(|one| Some(one.as_str()) == value)
}
