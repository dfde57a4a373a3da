//! `model=M,condition=C`: the cells that a side of a comparison, or a gate, is narrowed to.

use std::str::FromStr;

use repeval_core::Experiment;
use repeval_core::text::choose_from;

use crate::Dimension;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CellFilter {
    pub(crate) model: Option<String>,
    pub(crate) condition: Option<String>,
}

/// What a side of a comparison is narrowed to: its cells, and `scoring=NAME`.
#[derive(Clone, Debug, Default)]
pub struct SideFilter {
    pub cells: CellFilter,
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

/// A filter names a model or a condition that the experiment lacks.
#[derive(Debug, thiserror::Error)]
#[error("no {dimension} `{name}`: {hint}")]
pub struct UnknownName {
    dimension: Dimension,
    name: String,
    hint: String,
}

/// A key that a filter may have, and the place for its value.
struct Slot<'a> {
    key: &'static str,
    value: &'a mut Option<String>,
}

impl FromStr for CellFilter {
    type Err = FilterError;

    fn from_str(text: &str) -> Result<Self, FilterError> {
        let mut filter = Self::default();
        fill_slots(text, &mut filter.slots())?;
        Ok(filter)
    }
}

impl FromStr for SideFilter {
    type Err = FilterError;

    fn from_str(text: &str) -> Result<Self, FilterError> {
        let mut filter = Self::default();
        let mut slots = filter.cells.slots();
        slots.push(Slot {
            key: "scoring",
            value: &mut filter.scoring,
        });
        fill_slots(text, &mut slots)?;
        Ok(filter)
    }
}

impl CellFilter {
    fn slots(&mut self) -> Vec<Slot<'_>> {
        vec![
            Slot {
                key: "model",
                value: &mut self.model,
            },
            Slot {
                key: "condition",
                value: &mut self.condition,
            },
        ]
    }

    /// The indexes of the cells that it picks.
    pub(crate) fn cells(&self, experiment: &Experiment) -> Result<Vec<usize>, UnknownName> {
        let mut cells: Vec<usize> = (0..experiment.cells.len()).collect();
        if let Some(wanted) = &self.model {
            let names = experiment.models.iter().map(|model| model.name.as_str());
            check_known(Dimension::Model, wanted, names.collect())?;
            cells.retain(|cell| experiment.model_of(*cell).name == *wanted);
        }
        if let Some(wanted) = &self.condition {
            let conditions = experiment.conditions.iter();
            let names = conditions.map(|condition| condition.name.as_str());
            check_known(Dimension::Condition, wanted, names.collect())?;
            cells.retain(|cell| experiment.condition_of(*cell).name == *wanted);
        }
        Ok(cells)
    }
}

fn fill_slots(text: &str, slots: &mut [Slot<'_>]) -> Result<(), FilterError> {
    for pair in text.split(',') {
        let Some((key, value)) = pair.split_once('=') else {
            return Err(FilterError::NotAPair(pair.to_owned()));
        };
        let key = key.trim();
        let Some(slot) = slots.iter_mut().find(|slot| slot.key == key) else {
            return Err(FilterError::UnknownKey {
                key: key.to_owned(),
                hint: choose_from(key, slots.iter().map(|slot| slot.key)),
            });
        };
        if slot.value.is_some() {
            return Err(FilterError::RepeatedKey(key.to_owned()));
        }
        *slot.value = Some(value.trim().to_owned());
    }
    Ok(())
}

fn check_known(dimension: Dimension, name: &str, known: Vec<&str>) -> Result<(), UnknownName> {
    if known.contains(&name) {
        return Ok(());
    }
    Err(UnknownName {
        dimension,
        name: name.to_owned(),
        hint: choose_from(name, known),
    })
}
