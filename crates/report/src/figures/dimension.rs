//! What `--by` can split a report's rows by.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use repeval_core::Experiment;
use repeval_core::text::choose_from;
use repeval_storage::TaskFacets;

use crate::Error;

const TAG_PREFIX: &str = "tags.";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    Model,
    Condition,
    Family,
    Group,
    Task,
    Tag(String),
}

#[derive(Debug, thiserror::Error)]
#[error("{hint}")]
pub struct UnknownDimension {
    hint: String,
}

impl Dimension {
    pub(crate) const CHOICES: [&str; 6] =
        ["model", "condition", "family", "group", "task", "tags.NAME"];

    /// Whether a trial's cell gives the value. Otherwise its task does.
    pub(crate) fn is_of_cells(&self, experiment: &Experiment) -> bool {
        match self {
            Self::Model | Self::Condition => true,
            Self::Family | Self::Group | Self::Task => false,
            Self::Tag(name) => experiment.cell_tag_names().contains(&name.as_str()),
        }
    }

    pub(crate) fn of_cell<'a>(&self, experiment: &'a Experiment, cell: usize) -> Option<&'a str> {
        match self {
            Self::Model => Some(&experiment.model_of(cell).name),
            Self::Condition => Some(&experiment.condition_of(cell).name),
            Self::Tag(name) => experiment.cell_tag(cell, name),
            Self::Family | Self::Group | Self::Task => None,
        }
    }

    pub(crate) fn of_task<'a>(&self, task: &'a TaskFacets) -> Option<&'a str> {
        match self {
            Self::Model | Self::Condition => None,
            Self::Family => Some(&task.family),
            Self::Group => task.group.as_deref(),
            Self::Task => Some(&task.id),
            Self::Tag(name) => task.tags.get(name).map(String::as_str),
        }
    }

    /// Whether this is a tag of the models, or of the conditions.
    pub(super) fn is_tag_of(&self, owner: &Self, experiment: &Experiment) -> bool {
        let Self::Tag(name) = self else {
            return false;
        };
        let mut models = experiment.models.iter();
        let mut conditions = experiment.conditions.iter();
        match owner {
            Self::Model => models.any(|model| model.tags.contains_key(name)),
            Self::Condition => conditions.any(|condition| condition.tags.contains_key(name)),
            _ => false,
        }
    }
}

pub(crate) fn check_tags_exist(by: &[Dimension], tags: &BTreeSet<String>) -> Result<(), Error> {
    for dimension in by {
        if let Dimension::Tag(name) = dimension
            && !tags.contains(name)
        {
            return Err(Error::UnknownTag {
                name: name.clone(),
                hint: choose_from(name, tags.iter().map(String::as_str)),
            });
        }
    }
    Ok(())
}

impl FromStr for Dimension {
    type Err = UnknownDimension;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.contains(',') {
            let hint = "give only one column here; --by takes several".to_owned();
            return Err(UnknownDimension { hint });
        }
        match text.trim() {
            "model" => Ok(Self::Model),
            "condition" => Ok(Self::Condition),
            "family" => Ok(Self::Family),
            "group" => Ok(Self::Group),
            "task" => Ok(Self::Task),
            other => match other.strip_prefix(TAG_PREFIX) {
                Some(name) if !name.is_empty() => Ok(Self::Tag(name.to_owned())),
                _ => Err(UnknownDimension {
                    hint: choose_from(text, Self::CHOICES),
                }),
            },
        }
    }
}

impl fmt::Display for Dimension {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Model => formatter.write_str("model"),
            Self::Condition => formatter.write_str("condition"),
            Self::Family => formatter.write_str("family"),
            Self::Group => formatter.write_str("group"),
            Self::Task => formatter.write_str("task"),
            Self::Tag(name) => write!(formatter, "{TAG_PREFIX}{name}"),
        }
    }
}

impl serde::Serialize for Dimension {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
