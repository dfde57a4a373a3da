//! Tasks, their labels, and what is sent for them.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{Attachment, Draft, Function, Message, ToolSpec, json, sha256};

word! {
    #[derive(Default)]
    pub enum Split {
        #[default]
        Test,
        /// For preflight, and out of every rate.
        Dev,
    }
}

/// One input with its labels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    pub family: String,
    pub id: String,
    pub group: Option<String>,
    pub split: Split,
    pub tags: BTreeMap<String, String>,
    pub input: Value,
    pub documents: Map<String, Value>,
    /// The family has tools, but this task is not offered them.
    pub tools_withheld: bool,
    pub extras: Extras,
    pub labels: Labels,
}

/// What few tasks have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extras {
    /// The task's own earlier turns.
    pub history: Vec<Message>,
    pub attachments: Vec<Attachment>,
    /// Under `tool_calls`, what is offered. `expect` is then the list of wanted calls.
    pub functions: Vec<Function>,
}

impl Task {
    /// The form that rules and verifier commands see as `task`.
    pub fn to_json(&self) -> Value {
        json!({
            "id": self.id,
            "family": self.family,
            "group": self.group,
            "tags": self.tags,
            "decision": self.labels.decision,
            "input": self.input,
            "documents": self.documents,
        })
    }
}

/// What a task's output should be. Never sent to a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Labels {
    /// As written; [`Label::parse`](crate::Label::parse) accepts it.
    pub expect: Option<Value>,
    pub decision: Option<String>,
    /// Set where `expect` began as a model's output.
    pub draft: Option<Draft>,
}

/// A JSON Schema, with its keys in the order written.
#[derive(Clone, Debug, PartialEq)]
pub struct Schema {
    pub value: Value,
    /// Compact JSON.
    pub text: String,
    /// SHA-256 of `text`.
    pub hash: String,
}

impl Schema {
    pub fn new(value: Value) -> Self {
        let text = json::to_text(&value);
        Self {
            hash: sha256(&text),
            value,
            text,
        }
    }
}

/// The part of a prompt that tasks usually share.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    /// The system message and earlier turns.
    pub preamble: Vec<Message>,
    /// The contract that replies are judged by.
    pub schema: Arc<Schema>,
    pub tools: Vec<ToolSpec>,
}

/// What a task sends under one condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    pub setup: Arc<Setup>,
    pub message: Message,
}

impl Prompt {
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.setup.preamble.iter().chain([&self.message])
    }
}

/// A trial in the plan. The numbers index the experiment's cells and the suite's tasks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlannedTrial {
    /// A hash of what is sent, with the family, task id and repeat.
    pub id: String,
    pub cell: usize,
    pub task: usize,
    pub repeat: u32,
}
