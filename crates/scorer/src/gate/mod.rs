//! The one gate that every tool call passes: parse, validate, authorize, drop duplicates.
//!
//! Executing a call is the caller's work.

mod deliverable;
mod guard;

use repeval_core::{Family, Finding, Gate, Task, Tool, ToolCall, ToolKind, ToolRecord, json};
use serde_json::{Value, json};

use crate::{ContractError, ExpressionError};
pub use deliverable::Deliverable;
use guard::Guard;

/// How many faults a model is told of at once.
const MAX_FAULTS_TOLD: usize = 5;

/// A suite's tools, with their schemas and rules compiled.
#[derive(Default)]
pub struct Toolbox {
    guards: Vec<Guard>,
}

/// What the gate made of a call.
pub enum Admission<'a> {
    /// Nothing is left to do: the call was stopped, or a document was served.
    Settled(ToolRecord),
    /// The caller runs `tool` and fills in the result. Until then the execution stands as unknown.
    Execute { record: ToolRecord, tool: &'a Tool },
}

/// Why a tool's definition does not compile.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ToolError {
    #[error("tool `{tool}`: {error}")]
    Parameters { tool: String, error: ContractError },
    #[error("tool `{tool}`: {error}")]
    Authorize {
        tool: String,
        error: ExpressionError,
    },
}

/// Where the gate stopped a call, and what the model is told.
#[derive(Clone)]
struct Rejection {
    gate: Gate,
    reason: String,
}

impl Toolbox {
    pub fn new(tools: &[Tool]) -> Result<Self, ToolError> {
        let guards = tools.iter().map(Guard::new).collect::<Result<_, _>>()?;
        Ok(Self { guards })
    }

    /// A call that the model made in `turn`. `earlier` is this trial's record so far.
    pub fn admit(
        &self,
        family: &Family,
        task: &Task,
        turn: u32,
        call: &ToolCall,
        earlier: &[ToolRecord],
    ) -> Admission<'_> {
        let record = new_record(turn, call.clone());
        if !is_offered(&call.name, family, task) {
            return stopped(record, Rejection::unknown_tool());
        }
        self.pass(record, task, earlier)
    }

    /// The final output, handed to `tool`.
    pub fn deliver(
        &self,
        tool: &str,
        task: &Task,
        turn: u32,
        output: Deliverable,
        earlier: &[ToolRecord],
    ) -> Admission<'_> {
        let call = ToolCall {
            id: String::new(),
            name: tool.to_owned(),
            arguments: output.text,
        };
        let record = ToolRecord {
            delivery: true,
            ..new_record(turn, call)
        };
        if let Some(rejection) = output.rejection {
            return stopped(record, rejection);
        }
        // A repair must not act a second time, even where the tool has no key to tell by.
        let delivered = earlier
            .iter()
            .find(|first| first.delivery && first.gate == Gate::Passed && first.turn < turn);
        match delivered {
            Some(first) => duplicate(record, first),
            None => self.pass(record, task, earlier),
        }
    }

    /// A call made when no turn is left to answer it.
    pub fn out_of_turns(turn: u32, call: &ToolCall) -> Admission<'static> {
        let reason = "no turn is left for the model to answer in";
        let record = new_record(turn, call.clone());
        stopped(record, Rejection::new(Gate::TurnLimit, reason))
    }

    fn pass(&self, record: ToolRecord, task: &Task, earlier: &[ToolRecord]) -> Admission<'_> {
        let guard = self
            .guards
            .iter()
            .find(|guard| guard.tool.spec.name == record.call.name);
        let Some(guard) = guard else {
            return stopped(record, Rejection::unknown_tool());
        };
        let arguments = match guard.check(&record.call, task) {
            Ok(arguments) => arguments,
            Err(rejection) => return stopped(record, rejection),
        };
        if let Some(first) = guard.first_with_same_key(&arguments, earlier) {
            return duplicate(record, first);
        }
        match guard.tool.kind {
            ToolKind::Documents => served(record, &arguments, task),
            ToolKind::Command { .. } | ToolKind::Reported => Admission::Execute {
                record,
                tool: &guard.tool,
            },
        }
    }
}

impl Admission<'_> {
    /// For a call that an application says it has made. The gate judges it, but can neither stop it
    /// nor know that it ran.
    pub fn only_reported(self) -> Self {
        let record = match self {
            Self::Settled(record) => record,
            Self::Execute { record, .. } => ToolRecord {
                result: String::new(),
                is_error: false,
                ..record
            },
        };
        Self::Settled(ToolRecord {
            executed: None,
            ..record
        })
    }
}

/// What a model is told when a call did not work.
pub fn error_result(reason: &str) -> String {
    json!({ "error": reason }).to_string()
}

pub(crate) fn is_offered(tool: &str, family: &Family, task: &Task) -> bool {
    !task.tools_withheld && family.tools.iter().any(|offered| offered == tool)
}

impl Rejection {
    fn new(gate: Gate, reason: impl Into<String>) -> Self {
        Self {
            gate,
            reason: reason.into(),
        }
    }

    fn unknown_tool() -> Self {
        Self::new(Gate::UnknownTool, "no such tool is offered")
    }
}

fn summarize(faults: &[Finding]) -> String {
    let told: Vec<_> = faults
        .iter()
        .take(MAX_FAULTS_TOLD)
        .map(|fault| format!("{}: {}", fault.title(), fault.message))
        .collect();
    told.join("; ")
}

/// The record as it must stand if a crash cuts the execution off.
fn new_record(turn: u32, call: ToolCall) -> ToolRecord {
    ToolRecord {
        turn,
        call,
        delivery: false,
        gate: Gate::Passed,
        executed: None,
        result: error_result("the tool was interrupted; whether it took effect is unknown"),
        is_error: true,
        document: None,
    }
}

fn stopped(record: ToolRecord, rejection: Rejection) -> Admission<'static> {
    Admission::Settled(ToolRecord {
        gate: rejection.gate,
        executed: Some(false),
        result: error_result(&rejection.reason),
        ..record
    })
}

/// The model is told what the `first` call came to.
fn duplicate(record: ToolRecord, first: &ToolRecord) -> Admission<'static> {
    Admission::Settled(ToolRecord {
        gate: Gate::Duplicate,
        executed: Some(false),
        result: first.result.clone(),
        is_error: first.is_error,
        ..record
    })
}

/// The guard has checked that the task has the document.
fn served(record: ToolRecord, arguments: &Value, task: &Task) -> Admission<'static> {
    let id = arguments["id"].as_str().unwrap_or_default();
    Admission::Settled(ToolRecord {
        executed: Some(true),
        result: json::plain(&task.documents[id]),
        is_error: false,
        document: Some(id.to_owned()),
        ..record
    })
}
