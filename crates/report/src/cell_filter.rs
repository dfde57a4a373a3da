//! `model=M,condition=C`: the cells that a side of a comparison, or a gate, is narrowed to.

use repeval_core::Experiment;
use repeval_core::text::choose_from;

use crate::Dimension;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CellFilter {
    pub(crate) model: Option<String>,
    pub(crate) condition: Option<String>,
}

impl CellFilter {
    /// Reads `KEY=VALUE` pairs. `others` are the caller's own keys, each with the place for its value.
    pub fn parse(text: &str, others: &mut [(&str, &mut Option<String>)]) -> Result<Self, String> {
        let mut filter = Self::default();
        let known: Vec<_> = ["model", "condition"]
            .into_iter()
            .chain(others.iter().map(|(key, _)| *key))
            .collect();
        for part in text.split(',') {
            let (key, value) = part
                .split_once('=')
                .ok_or_else(|| format!("`{part}` is not KEY=VALUE"))?;
            let place = match (
                key.trim(),
                others.iter_mut().find(|(other, _)| *other == key.trim()),
            ) {
                ("model", _) => &mut filter.model,
                ("condition", _) => &mut filter.condition,
                (_, Some((_, place))) => place,
                (key, None) => {
                    return Err(format!(
                        "`{key}` does not narrow a run: {}",
                        choose_from(key, known)
                    ));
                }
            };
            if place.replace(value.trim().to_owned()).is_some() {
                return Err(format!("`{}` is given twice; keep one", key.trim()));
            }
        }
        Ok(filter)
    }

    pub(crate) fn wanted(&self) -> impl Iterator<Item = (Dimension, &str)> {
        let both = [
            (Dimension::Model, &self.model),
            (Dimension::Condition, &self.condition),
        ];
        both.into_iter()
            .filter_map(|(dimension, name)| Some((dimension, name.as_deref()?)))
    }

    /// The error says what the experiment lacks, as in "no model `x`".
    pub(crate) fn cells(&self, experiment: &Experiment) -> Result<Vec<usize>, String> {
        for (dimension, wanted) in self.wanted() {
            let names: Vec<_> = match dimension {
                Dimension::Model => experiment
                    .models
                    .iter()
                    .map(|model| model.name.as_str())
                    .collect(),
                _ => experiment
                    .conditions
                    .iter()
                    .map(|condition| condition.name.as_str())
                    .collect(),
            };
            if !names.contains(&wanted) {
                return Err(format!(
                    "no {dimension} `{wanted}`: {}",
                    choose_from(wanted, names)
                ));
            }
        }
        let is_chosen = |cell: &usize| {
            self.model
                .as_ref()
                .is_none_or(|name| *name == experiment.model_of(*cell).name)
                && self
                    .condition
                    .as_ref()
                    .is_none_or(|name| *name == experiment.condition_of(*cell).name)
        };
        Ok((0..experiment.cells.len()).filter(is_chosen).collect())
    }
}
