//! `model=M,tags.lang=de`: the cells and tasks that a side of a comparison, or a gate, is narrowed to.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use repeval_core::Experiment;
use repeval_core::text::choose_from;
use repeval_storage::TaskFacets;

use crate::Dimension;

const SCORING: &str = "scoring";

/// Without terms it picks everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Term {
    dimension: Dimension,
    value: String,
}

/// What a side of a comparison is narrowed to: a filter, and `scoring=NAME`.
#[derive(Clone, Debug, Default)]
pub struct SideFilter {
    pub filter: Filter,
    pub scoring: Option<String>,
}

/// Why a text is not a filter.
#[derive(Debug, thiserror::Error)]
pub enum FilterError {
    #[error("`{0}` is not KEY=VALUE")]
    NotAPair(String),
    #[error("`{key}` does not narrow a run: {hint}")]
    UnknownKey { key: String, hint: String },
    #[error("`{0}` is given twice; keep one")]
    RepeatedKey(String),
}

/// Why a filter picks nothing of a run.
#[derive(Debug, thiserror::Error)]
pub enum NoMatch {
    #[error("no {dimension} `{name}`: {hint}")]
    UnknownName {
        dimension: Dimension,
        name: String,
        hint: String,
    },
    #[error("no such cell, since the suite excludes it")]
    ExcludedCell,
    #[error("no task with all of {0}")]
    NoTask(Filter),
}

impl FromStr for Filter {
    type Err = FilterError;

    fn from_str(text: &str) -> Result<Self, FilterError> {
        let mut filter = Self::default();
        for pair in text.split(',') {
            let (key, value) = key_and_value(pair)?;
            filter.add(key, value, &[])?;
        }
        Ok(filter)
    }
}

impl FromStr for SideFilter {
    type Err = FilterError;

    fn from_str(text: &str) -> Result<Self, FilterError> {
        let mut side = Self::default();
        for pair in text.split(',') {
            let (key, value) = key_and_value(pair)?;
            if key != SCORING {
                side.filter.add(key, value, &[SCORING])?;
            } else if side.scoring.replace(value.to_owned()).is_some() {
                return Err(FilterError::RepeatedKey(key.to_owned()));
            }
        }
        Ok(side)
    }
}

fn key_and_value(pair: &str) -> Result<(&str, &str), FilterError> {
    match pair.split_once('=') {
        Some((key, value)) => Ok((key.trim(), value.trim())),
        None => Err(FilterError::NotAPair(pair.to_owned())),
    }
}

impl Filter {
    /// `other_keys` are for the hint.
    fn add(&mut self, key: &str, value: &str, other_keys: &[&str]) -> Result<(), FilterError> {
        let Ok(dimension) = key.parse() else {
            let keys = Dimension::CHOICES.iter().chain(other_keys).copied();
            return Err(FilterError::UnknownKey {
                key: key.to_owned(),
                hint: choose_from(key, keys),
            });
        };
        if self.names(&dimension) {
            return Err(FilterError::RepeatedKey(key.to_owned()));
        }
        let value = value.to_owned();
        self.terms.push(Term { dimension, value });
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub(crate) fn names(&self, dimension: &Dimension) -> bool {
        self.terms.iter().any(|term| term.dimension == *dimension)
    }

    /// Only the terms whose dimension `keep` picks.
    pub(crate) fn only(&self, keep: impl Fn(&Dimension) -> bool) -> Self {
        let kept = self.terms.iter().filter(|term| keep(&term.dimension));
        Self {
            terms: kept.cloned().collect(),
        }
    }

    /// The terms that pick tasks, and not cells.
    pub(crate) fn of_tasks(&self, experiment: &Experiment) -> Self {
        self.only(|dimension| !dimension.is_of_cells(experiment))
    }

    /// The indexes of the cells that it picks.
    pub(crate) fn cells(&self, experiment: &Experiment) -> Result<Vec<usize>, NoMatch> {
        let mut cells: Vec<usize> = (0..experiment.cells.len()).collect();
        for term in &self.terms {
            if term.dimension.is_of_cells(experiment) {
                term.check_known(&values_of_cells(&term.dimension, experiment))?;
                cells.retain(|cell| term.dimension.of_cell(experiment, *cell) == Some(&term.value));
            }
        }
        if cells.is_empty() {
            return Err(NoMatch::ExcludedCell);
        }
        Ok(cells)
    }

    /// For a filter from [`Self::of_tasks`].
    pub(crate) fn admits(&self, task: &TaskFacets) -> bool {
        let is_met = |term: &Term| term.dimension.of_task(task) == Some(&term.value);
        self.terms.iter().all(is_met)
    }

    /// For a filter from [`Self::of_tasks`]. It reads no further than the first task that it picks.
    pub(crate) fn check_tasks(
        &self,
        tasks: impl IntoIterator<Item = impl Borrow<TaskFacets>>,
    ) -> Result<(), NoMatch> {
        if self.is_empty() {
            return Ok(());
        }
        let mut seen = vec![BTreeSet::new(); self.terms.len()];
        for task in tasks {
            if self.admits(task.borrow()) {
                return Ok(());
            }
            for (term, values) in self.terms.iter().zip(&mut seen) {
                values.extend(term.dimension.of_task(task.borrow()).map(str::to_owned));
            }
        }
        for (term, values) in self.terms.iter().zip(&seen) {
            term.check_known(values)?;
        }
        Err(NoMatch::NoTask(self.clone()))
    }
}

impl Term {
    fn check_known(&self, known: &BTreeSet<String>) -> Result<(), NoMatch> {
        if known.contains(&self.value) {
            return Ok(());
        }
        Err(NoMatch::UnknownName {
            dimension: self.dimension.clone(),
            name: self.value.clone(),
            hint: choose_from(&self.value, known.iter().map(String::as_str)),
        })
    }
}

/// A model or a condition is known even if all its cells are excluded.
fn values_of_cells(dimension: &Dimension, experiment: &Experiment) -> BTreeSet<String> {
    let models = experiment.models.iter();
    let conditions = experiment.conditions.iter();
    match dimension {
        Dimension::Model => models.map(|model| model.name.clone()).collect(),
        Dimension::Condition => conditions.map(|one| one.name.clone()).collect(),
        _ => (0..experiment.cells.len())
            .filter_map(|cell| dimension.of_cell(experiment, cell))
            .map(str::to_owned)
            .collect(),
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pair = |term: &Term| format!("{}={}", term.dimension, term.value);
        let pairs: Vec<String> = self.terms.iter().map(pair).collect();
        formatter.write_str(&pairs.join(","))
    }
}
