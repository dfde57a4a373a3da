//! The settings that a run freezes. Run files store them as JSON, so a new field needs a default.

use std::fmt;
use std::str::FromStr;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Number, Value};

use crate::{Hasher, Platform, Price, Provider, Tool, Usd};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Experiment {
    pub name: String,
    pub repeats: u32,
    pub seed: u64,
    pub cluster: Cluster,
    pub max_turns: u32,
    /// Whether each cell is first tried on the dev tasks.
    pub preflight: bool,
    /// `--limit`: only so many tasks of each family were taken.
    pub task_limit: Option<usize>,
    pub limits: Limits,
    pub models: Vec<Model>,
    pub conditions: Vec<Condition>,
    pub cells: Vec<Cell>,
    pub exclusions: Vec<Exclusion>,
    pub families: Vec<Family>,
    pub tools: Vec<Tool>,
    pub skipped_tasks: Vec<SkippedTask>,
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

    /// The platform that a cell's schema is adapted to, if it sends one and asks for that.
    pub fn adapts_to(&self, cell: usize) -> Option<Platform> {
        self.model_of(cell)
            .platform
            .filter(|_| self.condition_of(cell).adapt_schema && self.cells[cell].output.sends_schema())
    }

    /// In words; `None` if there is none.
    pub fn describe_skipped(&self) -> Option<String> {
        let SkippedTask { family, id, reason } = self.skipped_tasks.first()?;
        let tasks = crate::text::count(self.skipped_tasks.len(), "task");
        Some(format!("Left out: {tasks} whose schema cannot be compiled, such as {family}/{id}: {reason}"))
    }

    pub fn cells_of(&self, model: usize) -> Vec<usize> {
        (0..self.cells.len()).filter(|cell| self.cells[*cell].model == model).collect()
    }

    pub fn model_of(&self, cell: usize) -> &Model {
        &self.models[self.cells[cell].model]
    }

    pub fn condition_of(&self, cell: usize) -> &Condition {
        &self.conditions[self.cells[cell].condition]
    }
}

/// How to operate, not what is measured: flags override these, also on resume.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub concurrency: u32,
    pub budget_usd: Option<Usd>,
    pub timeout_s: f64,
    /// Further tries after a transient fault.
    pub retries: u32,
    /// How long to wait for a provider that answers nothing. At 0, its trials become errors instead.
    pub outage_s: f64,
    /// Calls go through the providers' batch APIs.
    pub batch: bool,
    /// The most calls in one batch, if fewer than the provider takes.
    pub batch_size: Option<u32>,
}

impl Limits {
    pub const MAX_CONCURRENCY: u32 = 10_000;
    pub const MAX_RETRIES: u32 = 100;
    pub const MAX_SECONDS: f64 = 86_400.0;
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            concurrency: 16,
            budget_usd: None,
            timeout_s: 120.0,
            retries: 4,
            outage_s: 60.0,
            batch: false,
            batch_size: None,
        }
    }
}

/// One of `count` equal shares of a plan, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let shard = text
            .split_once('/')
            .and_then(|(index, count)| Some(Self { index: index.parse().ok()?, count: count.parse().ok()? }));
        let shard = shard.filter(|shard| (1..=shard.count).contains(&shard.index) && shard.count <= 100_000);
        shard.ok_or_else(|| "write I/N, with I from 1 to N and N up to 100000, as in 2/8".to_owned())
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

/// A named route to a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub name: String,
    pub provider: Provider,
    /// The id that the provider knows it by.
    pub model: String,
    pub base_url: Option<String>,
    pub api_key_env: Option<String>,
    pub api_version: Option<String>,
    pub headers: IndexMap<String, HeaderValue>,
    pub upstream: Option<String>,
    pub platform: Option<Platform>,
    pub price: Option<Price>,
    pub params: Map<String, Value>,
    /// `None` leaves the field out of the request.
    pub temperature: Option<Number>,
    pub max_output_tokens: u32,
    /// Under `strict_tool`, whether the request forces a call. Some models refuse that.
    pub force_tool: bool,
    pub concurrency: Option<u32>,
    pub requests_per_minute: Option<u32>,
    pub tokens_per_minute: Option<u32>,
    /// The exact weights of an embedded model, known once they are on disk.
    pub revision: Option<String>,
}

impl Model {
    const DEFAULT_MAX_OUTPUT_TOKENS: u32 = 2048;

    /// A model with every setting at its default.
    pub fn new(name: &str, provider: Provider, model: &str) -> Self {
        Self {
            name: name.to_owned(),
            provider,
            model: model.to_owned(),
            base_url: None,
            api_key_env: None,
            api_version: provider.dialect().api_version.map(str::to_owned),
            headers: IndexMap::new(),
            upstream: None,
            platform: provider.dialect().platform,
            price: (provider == Provider::Local).then(Price::default),
            params: Map::new(),
            temperature: Some(0.into()),
            max_output_tokens: Self::DEFAULT_MAX_OUTPUT_TOKENS,
            force_tool: true,
            concurrency: None,
            requests_per_minute: None,
            tokens_per_minute: None,
            revision: None,
        }
    }

    /// Adds the settings that bear on a reply. Names, prices and rate limits do not.
    pub fn hash_settings(&self, hasher: Hasher) -> Hasher {
        let mut params = Value::Object(self.params.clone());
        params.sort_all_objects();
        hasher
            .json(&(self.provider, &self.model, &self.base_url, &self.api_version, &self.upstream, &self.revision))
            .json(&(params, &self.headers, &self.temperature, self.max_output_tokens, self.force_tool))
    }

    pub fn has_zero_temperature(&self) -> bool {
        self.temperature.as_ref().and_then(Number::as_f64) == Some(0.0)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HeaderValue {
    Text(String),
    /// The name of a variable. Its value is never frozen.
    Env(String),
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

#[derive(Clone, Debug, Serialize, Deserialize)]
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
}

/// The unit of the intervals.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Cluster {
    Task,
    Family,
    Tag(String),
}

impl FromStr for Cluster {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match (text, text.strip_prefix("tags.")) {
            ("task", _) => Ok(Self::Task),
            ("family", _) => Ok(Self::Family),
            (_, Some(tag)) if !tag.is_empty() => Ok(Self::Tag(tag.to_owned())),
            _ => Err(format!("`{text}` is not a unit of clustering: use task, family or tags.NAME")),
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
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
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
