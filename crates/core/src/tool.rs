//! Tools, and the record of each call to one.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{FrozenFile, ToolCall, Word, json};

/// The tool whose input is the answer under `strict_tool`.
pub const ANSWER_TOOL: &str = "submit_answer";

/// A tool as the model sees it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: Option<String>,
    pub parameters: Value,
}

/// A tool that is offered under `tool_calls`, where calling it is the answer and nothing is
/// executed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub spec: ToolSpec,
    /// Its name in a form that every API takes.
    pub wire_name: String,
}

impl Function {
    const MAX_NAME_BYTES: usize = 64;
    /// Leaves room for a number.
    const MAX_STEM_BYTES: usize = 56;

    /// A name that needs no change keeps it, and the others keep out of its way.
    pub fn all(specs: Vec<ToolSpec>) -> Vec<Self> {
        let mut taken: HashSet<_> = specs.iter().map(|spec| spec.name.clone()).collect();
        let mut functions = Vec::new();
        for spec in specs {
            let mut wire_name = Self::legal_name(&spec.name);
            if wire_name != spec.name {
                wire_name = Self::free_name(wire_name, &taken);
                taken.insert(wire_name.clone());
            }
            functions.push(Self { spec, wire_name });
        }
        functions
    }

    fn legal_name(name: &str) -> String {
        let mut legal = String::new();
        if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            legal.push('_');
        }
        for character in name.chars() {
            let is_allowed = character.is_ascii_alphanumeric() || character == '-';
            legal.push(if is_allowed { character } else { '_' });
        }
        legal.truncate(Self::MAX_NAME_BYTES);
        legal
    }

    /// `stem`, or `stem_2`, `stem_3` and so on.
    fn free_name(stem: String, taken: &HashSet<String>) -> String {
        let mut name = stem.clone();
        let mut ordinal = 1;
        while taken.contains(&name) {
            ordinal += 1;
            name = format!("{stem:.0$}_{ordinal}", Self::MAX_STEM_BYTES);
        }
        name
    }

    pub fn as_sent(&self) -> ToolSpec {
        ToolSpec {
            name: self.wire_name.clone(),
            ..self.spec.clone()
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tool {
    pub spec: ToolSpec,
    pub kind: ToolKind,
    /// A CEL expression over `task`, `input` and `arguments`.
    pub authorize: Option<String>,
    /// A pointer into the arguments.
    pub idempotency_key: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolKind {
    Documents,
    /// An application runs it by itself, and only says that it did.
    Reported,
    Command {
        command: Command,
        sandbox: Sandbox,
        max_output_bytes: u64,
    },
}

word! {
    pub enum Sandbox { Bubblewrap, None }
}

/// A program, run without a shell in a folder that holds only its `files`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    pub run: Vec<String>,
    pub files: Vec<FrozenFile>,
    pub timeout_s: f64,
}

word! {
    /// Where the gate stopped a call, or that it did not.
    pub enum Gate {
        Passed,
        /// The conversation had no turn left, so the call never entered the gate.
        TurnLimit,
        UnknownTool,
        Unparsable,
        Invalid,
        Unauthorized,
        /// The `authorize` rule could not be evaluated: the suite's fault, not the model's.
        RuleError,
        OutOfScope,
        Duplicate,
    }
}

word! {
    pub enum GateStep { Parse, Validate, Authorize, Deduplicate }
}

impl Gate {
    /// Whether a call passed `step`. `None` if it never reached it.
    pub fn passed(self, step: GateStep) -> Option<bool> {
        let stopped_at = match self {
            Self::TurnLimit => return None,
            Self::Passed => return Some(true),
            Self::UnknownTool | Self::Unparsable => GateStep::Parse,
            Self::Invalid => GateStep::Validate,
            Self::Unauthorized | Self::RuleError | Self::OutOfScope => GateStep::Authorize,
            Self::Duplicate => GateStep::Deduplicate,
        };
        match step.cmp(&stopped_at) {
            Ordering::Less => Some(true),
            Ordering::Equal => Some(false),
            Ordering::Greater => None,
        }
    }
}

/// One call to a tool, and what the harness did with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolRecord {
    /// The turn of the reply that made the call, from 1.
    pub turn: u32,
    pub call: ToolCall,
    /// The harness handed over the final output; the model did not ask for it.
    pub delivery: bool,
    pub gate: Gate,
    /// `None` when a crash cut the execution off, or an application only reported the call.
    pub executed: Option<bool>,
    /// What the model was told.
    pub result: String,
    pub is_error: bool,
    /// The id of the document that was served.
    pub document: Option<String>,
}

impl ToolRecord {
    /// The form that rules, verifier commands and exports see.
    pub fn to_json(&self) -> Value {
        let parsed_or_text =
            |text: &str| json::parse(text).map_or_else(|_| text.into(), |parsed| parsed.value);
        let result = |step| match self.gate.passed(step) {
            Some(true) => "passed",
            Some(false) => "stopped",
            None => "not_reached",
        };
        let steps: Value = GateStep::all()
            .map(|step| (step.as_str(), result(step)))
            .collect();
        json!({
            "name": self.call.name,
            "arguments": parsed_or_text(&self.call.arguments),
            "result": parsed_or_text(&self.result),
            "gate": self.gate,
            "executed": self.executed,
            "steps": steps,
            "is_error": self.is_error,
            "delivery": self.delivery,
            "turn": self.turn,
        })
    }

    /// How many of `records` are known to have run.
    pub fn executions(records: &[Self]) -> usize {
        records
            .iter()
            .filter(|record| record.executed == Some(true))
            .count()
    }
}
