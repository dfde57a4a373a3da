//! The settings that a run freezes. Run files store them as JSON, so a new field needs a default.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    Limits, Model, Platform, ReplyForm, Sampling, SamplingChanges, SheetSettings, Subset, Tool,
    ToolCalling,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Experiment {
    pub name: String,
    pub repeats: u32,
    pub seed: u64,
    pub cluster: Cluster,
    pub max_turns: u32,
    /// Whether each cell is first tried on the dev tasks.
    pub preflight: bool,
    /// `--limit`: only so many tasks of each family were taken. Old runs have it without a
    /// `subset`, so ask [`is_subset`](Self::is_subset).
    pub task_limit: Option<usize>,
    pub limits: Limits,
    pub models: Vec<Model>,
    pub conditions: Vec<Condition>,
    pub cells: Vec<Cell>,
    pub exclusions: Vec<Exclusion>,
    pub families: Vec<Family>,
    pub tools: Vec<Tool>,
    pub skipped_tasks: Vec<SkippedTask>,
    /// Only `cells` is narrowed by it. The other lists stay whole, since trial ids depend on them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subset: Option<Subset>,
    /// Set where the replies were made elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import: Option<crate::Import>,
}

/// A task that was left out, as its family allows, because its schema cannot be compiled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SkippedTask {
    pub family: String,
    pub id: String,
    pub reason: String,
}

impl Experiment {
    pub fn family(&self, name: &str) -> Option<&Family> {
        self.families.iter().find(|family| family.name == name)
    }

    /// For an output that no condition made: JSON, unless the family is only answered in text.
    pub fn usual_form<'a>(&self, family: &'a Family) -> ReplyForm<'a> {
        let forms = self.conditions.iter().map(|each| family.form_under(each));
        let usual = forms.min_by_key(|form| form.text_at.is_some());
        usual.unwrap_or_default()
    }

    /// The platform that a cell's schema is adapted to, if it sends one and asks for that.
    pub fn adapts_to(&self, cell: usize) -> Option<Platform> {
        let sends_schema = self.cells[cell].output.sends_schema();
        if sends_schema && self.condition_of(cell).adapt_schema {
            return self.model_of(cell).platform;
        }
        None
    }

    /// In words; `None` if there is none.
    pub fn describe_skipped(&self) -> Option<String> {
        let SkippedTask { family, id, reason } = self.skipped_tasks.first()?;
        let tasks = crate::text::count(self.skipped_tasks.len(), "task");
        Some(format!(
            "Left out: {tasks} whose schema cannot be compiled, such as {family}/{id}: {reason}"
        ))
    }

    /// `model × condition`.
    pub fn cell_name(&self, cell: usize) -> String {
        format!(
            "{} × {}",
            self.model_of(cell).name,
            self.condition_of(cell).name
        )
    }

    /// The tools that a family offers, or delivers to.
    pub fn tools_of(&self, family: &Family) -> impl Iterator<Item = &Tool> {
        self.tools.iter().filter(|tool| {
            let name = &tool.spec.name;
            family.tools.contains(name) || family.deliver.as_ref() == Some(name)
        })
    }

    pub fn has_applications(&self) -> bool {
        self.models
            .iter()
            .any(|model| model.provider.is_application())
    }

    pub fn has_only_applications(&self) -> bool {
        Model::are_all_applications(&self.models)
    }

    pub fn cells_of(&self, model: usize) -> Vec<usize> {
        (0..self.cells.len())
            .filter(|cell| self.cells[*cell].model == model)
            .collect()
    }

    pub fn model_of(&self, cell: usize) -> &Model {
        &self.models[self.cells[cell].model]
    }

    pub fn condition_of(&self, cell: usize) -> &Condition {
        &self.conditions[self.cells[cell].condition]
    }

    /// The model's settings, as the cell's condition changes them.
    pub fn sampling_of(&self, cell: usize) -> Sampling {
        let changes = &self.condition_of(cell).sampling;
        self.model_of(cell).sampling().changed_by(changes)
    }

    /// The tag of the cell's model or condition. No name is both's, nor also a task's.
    pub fn cell_tag(&self, cell: usize, name: &str) -> Option<&str> {
        let of_model = self.model_of(cell).tags.get(name);
        let tag = of_model.or(self.condition_of(cell).tags.get(name));
        tag.map(String::as_str)
    }

    /// The names of the tags that any model or condition has, sorted.
    pub fn cell_tag_names(&self) -> Vec<&str> {
        let of_models = self.models.iter().map(|model| &model.tags);
        let of_conditions = self.conditions.iter().map(|condition| &condition.tags);
        let names = of_models.chain(of_conditions).flat_map(BTreeMap::keys);
        Vec::from_iter(BTreeSet::from_iter(names.map(String::as_str)))
    }
}

word! {
    /// How output is asked for.
    pub enum OutputMode { PromptOnly, JsonObject, JsonSchema, StrictTool, ToolCalls }
}

impl OutputMode {
    pub fn sends_schema(self) -> bool {
        matches!(self, Self::JsonSchema | Self::StrictTool)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Condition {
    pub name: String,
    /// `None` for `auto`, where each cell has the mode that a probe confirmed.
    pub output: Option<OutputMode>,
    pub adapt_schema: bool,
    /// How often a reply that breaks its schema is asked for again.
    pub repairs: u32,
    /// With `{{ errors }}` where the faults go.
    pub repair_prompt: String,
    pub variant: Option<String>,
    pub vars: Map<String, Value>,
    /// Over the model's.
    #[serde(default, skip_serializing_if = "SamplingChanges::is_empty")]
    pub sampling: SamplingChanges,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub tags: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "ToolCalling::is_native")]
    pub tool_calling: ToolCalling,
}

/// Model × condition, as indexes into the experiment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cell {
    pub model: usize,
    pub condition: usize,
    pub output: OutputMode,
    /// Under `auto`, why this mode was chosen.
    pub chosen_because: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exclusion {
    pub model: String,
    pub condition: String,
    pub reason: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Family {
    pub name: String,
    pub tools: Vec<String>,
    /// The tool that receives the final output.
    pub deliver: Option<String>,
    /// A label for a field that the schema lacks is passed over, where it would be a mistake.
    pub skip_unknown_labels: bool,
    /// By the name of each condition under which it is answered in text, the answer's place.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub text_answers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "SheetSettings::is_unset")]
    pub sheet: SheetSettings,
}

impl Family {
    pub fn form_under(&self, condition: &Condition) -> ReplyForm<'_> {
        ReplyForm {
            text_at: self.text_answers.get(&condition.name).map(String::as_str),
            tool_calling: condition.tool_calling,
        }
    }
}

/// The unit of the intervals.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Cluster {
    Task,
    Family,
    Tag(String),
}

#[derive(Debug, thiserror::Error)]
#[error("`{given}` is not a unit of clustering: use task, family or tags.NAME")]
pub struct UnknownCluster {
    given: String,
}

impl FromStr for Cluster {
    type Err = UnknownCluster;

    fn from_str(text: &str) -> Result<Self, UnknownCluster> {
        if let Some(tag) = text.strip_prefix("tags.")
            && !tag.is_empty()
        {
            return Ok(Self::Tag(tag.to_owned()));
        }
        match text {
            "task" => Ok(Self::Task),
            "family" => Ok(Self::Family),
            _ => Err(UnknownCluster {
                given: text.to_owned(),
            }),
        }
    }
}

impl fmt::Display for Cluster {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Task => formatter.write_str("task"),
            Self::Family => formatter.write_str("family"),
            Self::Tag(tag) => write!(formatter, "tags.{tag}"),
        }
    }
}

impl TryFrom<String> for Cluster {
    type Error = UnknownCluster;

    fn try_from(text: String) -> Result<Self, UnknownCluster> {
        text.parse()
    }
}

impl From<Cluster> for String {
    fn from(cluster: Cluster) -> Self {
        cluster.to_string()
    }
}

/// A file that a run holds a copy of, found there by its hash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrozenFile {
    /// Relative to the manifest, with forward slashes.
    pub path: String,
    pub sha256: String,
}
