//! The user's own program or service, which stands where a model stands. The manual calls it a
//! target. Run files store these types as JSON, so a new field needs a default.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Condition, OutputMode, Sampling, Task, ToolSpec};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Application {
    pub entry: Entry,
    /// Where a program runs, and where the files of a version lie, as seen from the suite's folder.
    pub folder: Option<String>,
    /// A pointer to each part of what it returns. With none, all of that is the output.
    pub reply: BTreeMap<ReplyPart, String>,
    /// What it comes to is the model's `revision`.
    pub version: Option<Version>,
}

/// How a request gets in.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Command { run: Vec<String>, keep_alive: bool },
    Python { function: String, python: String },
    Http(Service),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Service {
    pub method: Method,
    /// A template, but for its scheme and host.
    pub url: String,
    /// Its texts are templates. `None` sends the input.
    pub body: Option<Value>,
}

word! {
    pub enum Method {
        #[strum(serialize = "POST")] Post,
        #[strum(serialize = "PUT")] Put,
        #[strum(serialize = "PATCH")] Patch,
        #[strum(serialize = "GET")] Get,
    }
}

word! {
    /// What an application can say in answer to one request.
    pub enum ReplyPart {
        Output, ToolCalls, FinishReason, Model, InputTokens, OutputTokens, CostUsd, Error, Rejected,
    }
}

/// What tells one state of an application from another.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Version {
    Text(String),
    /// The name of a variable.
    Env(String),
    /// Patterns of paths.
    Files(Vec<String>),
}

/// A [`Service`]'s templates, filled in for one trial.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ServiceCall {
    pub url: String,
    /// Without those that come from variables.
    pub headers: BTreeMap<String, String>,
    /// `None` under `GET`.
    pub body: Option<String>,
}

/// The trial that a call is made for.
#[derive(Clone, Copy)]
pub struct Occasion<'a> {
    pub trial: &'a str,
    pub task: &'a Task,
    pub repeat: u32,
    pub condition: &'a Condition,
}

/// All that an application is told of a trial. The task's labels, tags and group are no part of it.
pub struct Briefing<'a> {
    pub occasion: Occasion<'a>,
    /// In the form of the Chat Completions API.
    pub messages: Vec<Value>,
    pub schema: &'a Value,
    pub mode: OutputMode,
    pub sampling: &'a Sampling,
    pub tools: &'a [ToolSpec],
}

impl Application {
    /// Whether it has a way to say what a call cost.
    pub(crate) fn can_report_cost(&self) -> bool {
        let answers_in_parts = matches!(
            self.entry,
            Entry::Command {
                keep_alive: true,
                ..
            }
        );
        answers_in_parts || self.reply.contains_key(&ReplyPart::CostUsd)
    }
}

impl Entry {
    /// The interpreter of a function that names none.
    pub const DEFAULT_PYTHON: &str = "python3";

    /// The command, the function or the URL.
    pub fn title(&self) -> String {
        match self {
            Self::Command { run, .. } => run.join(" "),
            Self::Python { function, .. } => function.clone(),
            Self::Http(service) => service.url.clone(),
        }
    }
}

impl Briefing<'_> {
    /// Those of [`Self::into_json`]. The last two are there only for a task that has some.
    pub const KEYS: [&'static str; 14] = [
        "trial",
        "task",
        "repeat",
        "condition",
        "input",
        "vars",
        "messages",
        "schema",
        "output_mode",
        "temperature",
        "seed",
        "max_output_tokens",
        "tools",
        "documents",
    ];

    pub fn into_json(self) -> Map<String, Value> {
        let Occasion {
            trial,
            task,
            repeat,
            condition,
        } = self.occasion;
        let mut line = Map::new();
        let mut add = |key: &str, value: Value| line.insert(key.to_owned(), value);
        add("trial", trial.into());
        add("task", task.id.as_str().into());
        add("repeat", repeat.into());
        add("condition", condition.name.as_str().into());
        add("input", task.input.clone());
        add("vars", condition.vars.clone().into());
        add("messages", self.messages.into());
        add("schema", self.schema.clone());
        add("output_mode", json!(self.mode));
        add("temperature", self.sampling.temperature.clone().into());
        add("seed", self.sampling.seed.into());
        add("max_output_tokens", self.sampling.max_output_tokens.into());
        if !self.tools.is_empty() {
            add("tools", json!(self.tools));
        }
        if !task.documents.is_empty() {
            add("documents", task.documents.clone().into());
        }
        line
    }
}

/// Whether a variable or a parameter of this name is taken to hold a secret.
pub fn names_a_secret(name: &str) -> bool {
    const ENDINGS: [&str; 6] = ["key", "token", "secret", "password", "passwd", "cookie"];
    const WORDS: [&str; 7] = [
        "auth",
        "authorization",
        "credential",
        "credentials",
        "dsn",
        "pass",
        "pat",
    ];
    let name = name.to_lowercase();
    let mut words = name.split(|character: char| !character.is_ascii_alphabetic());
    words.any(|word| WORDS.contains(&word) || ENDINGS.iter().any(|end| word.ends_with(end)))
}
