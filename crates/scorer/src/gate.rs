//! The one gate that every tool call passes: parse, validate, authorize, drop duplicates. Executing is the caller's.

use std::sync::Arc;

use repeval_core::{
    Family, Finding, Gate, Schema, Task, Tool, ToolCall, ToolKind, ToolRecord, json,
};
use serde_json::{Value, json};

use crate::expression::{Bindings, Expression, to_cel};
use crate::{Contract, Scope};

#[derive(Default)]
pub struct Toolbox {
    tools: Vec<Guarded>,
}

struct Guarded {
    tool: Tool,
    parameters: Contract,
    authorize: Option<Expression>,
}

pub enum Admission<'a> {
    /// Nothing is left to do: the call was stopped, or a document was served.
    Settled(ToolRecord),
    /// The caller runs `tool` and fills in the result. Until then the execution stands as unknown.
    Execute { record: ToolRecord, tool: &'a Tool },
}

impl Toolbox {
    pub fn new(tools: &[Tool]) -> Result<Self, String> {
        let guard = |tool: &Tool| {
            Ok(Guarded {
                parameters: Contract::compile(Arc::new(Schema::new(tool.spec.parameters.clone())))?,
                authorize: tool
                    .authorize
                    .as_deref()
                    .map(|rule| Expression::compile(rule, Scope::Authorize))
                    .transpose()?,
                tool: tool.clone(),
            })
        };
        let named = |tool: &Tool| {
            guard(tool).map_err(|error: String| format!("tool `{}`: {error}", tool.spec.name))
        };
        Ok(Self {
            tools: tools.iter().map(named).collect::<Result<_, _>>()?,
        })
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
        let offered = !task.tools_withheld && family.tools.contains(&call.name);
        self.pass(unsettled(turn, call.clone(), false), offered, task, earlier)
    }

    /// The final output, handed to `tool`. An output that broke its contract comes as where and why it must stop.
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
        let record = unsettled(turn, call, true);
        // A repair must not act a second time, even where the tool has no key to tell by.
        let delivered = earlier
            .iter()
            .find(|first| first.delivery && first.gate == Gate::Passed && first.turn < turn);
        match (output.fault, delivered) {
            (Some((gate, reason)), _) => stop(record, gate, &reason),
            (None, Some(first)) => duplicate(record, first),
            (None, None) => self.pass(record, true, task, earlier),
        }
    }

    /// A call made when no turn is left to answer it.
    pub fn out_of_turns(turn: u32, call: &ToolCall) -> Admission<'static> {
        stop(
            unsettled(turn, call.clone(), false),
            Gate::TurnLimit,
            "no turn is left for the model to answer in",
        )
    }

    fn pass(
        &self,
        record: ToolRecord,
        offered: bool,
        task: &Task,
        earlier: &[ToolRecord],
    ) -> Admission<'_> {
        let Some(guarded) = self
            .tools
            .iter()
            .find(|guarded| offered && guarded.tool.spec.name == record.call.name)
        else {
            return stop(record, Gate::UnknownTool, "no such tool is offered");
        };
        let arguments = match guarded.check(record.call.arguments_or_none(), task) {
            Ok(arguments) => arguments,
            Err((gate, reason)) => return stop(record, gate, &reason),
        };
        let document = match (&guarded.tool.kind, arguments["id"].as_str()) {
            (ToolKind::Documents, id) => match id.and_then(|id| task.documents.get_key_value(id)) {
                None => {
                    return stop(
                        record,
                        Gate::OutOfScope,
                        "that is not one of this task's documents",
                    );
                }
                document => document,
            },
            _ => None,
        };
        if let Some(first) = guarded.first_with_key(&arguments, earlier) {
            return duplicate(record, first);
        }
        match document {
            Some((id, document)) => Admission::Settled(ToolRecord {
                executed: Some(true),
                result: json::plain(document),
                is_error: false,
                document: Some(id.clone()),
                ..record
            }),
            None => Admission::Execute {
                record,
                tool: &guarded.tool,
            },
        }
    }
}

/// A final output on its way to the gate.
#[derive(Clone)]
pub struct Deliverable {
    pub(crate) text: String,
    pub(crate) fault: Option<(Gate, String)>,
}

impl Guarded {
    fn check(&self, arguments: &str, task: &Task) -> Result<Value, (Gate, String)> {
        let parsed = json::parse(arguments).map_err(|error| {
            (
                Gate::Unparsable,
                format!("the arguments are not JSON: {error}"),
            )
        })?;
        if let Some(path) = parsed.duplicates.first() {
            return Err((Gate::Unparsable, format!("the arguments give {path} twice")));
        }
        let arguments = parsed.value;
        let faults = self.parameters.findings(&arguments);
        if !faults.is_empty() {
            return Err((
                Gate::Invalid,
                format!("the arguments are invalid: {}", summarize(&faults)),
            ));
        }
        if let Some(key) = self
            .tool
            .idempotency_key
            .as_ref()
            .filter(|key| arguments.pointer(key).is_none())
        {
            return Err((
                Gate::Invalid,
                format!("the arguments lack the idempotency key {key}"),
            ));
        }
        let provide = |name: &str| match name {
            "arguments" => to_cel(&arguments, Some(&self.parameters.shape())),
            "input" => to_cel(&task.input, None),
            _ => to_cel(&task.to_json(), None),
        };
        match self
            .authorize
            .as_ref()
            .map_or(Ok(true), |rule| rule.test(&mut Bindings::new(&provide)))
        {
            Ok(true) => Ok(arguments),
            Ok(false) => Err((
                Gate::Unauthorized,
                "this action is not authorized".to_owned(),
            )),
            Err(error) => Err((
                Gate::RuleError,
                format!("the authorization rule could not be evaluated: {error}"),
            )),
        }
    }

    /// An execution that a crash cut off holds its key too: it may have happened.
    fn first_with_key<'a>(
        &self,
        arguments: &Value,
        earlier: &'a [ToolRecord],
    ) -> Option<&'a ToolRecord> {
        let place = self.tool.idempotency_key.as_ref()?;
        let key = arguments.pointer(place)?;
        earlier
            .iter()
            .filter(|record| record.gate == Gate::Passed && record.call.name == self.tool.spec.name)
            .find(|record| {
                let parsed = json::parse(&record.call.arguments);
                parsed.is_ok_and(|parsed| {
                    parsed
                        .value
                        .pointer(place)
                        .is_some_and(|other| json::equal(key, other))
                })
            })
    }
}

pub(crate) fn summarize(faults: &[Finding]) -> String {
    let faults: Vec<_> = faults
        .iter()
        .take(5)
        .map(|fault| format!("{}: {}", fault.title(), fault.message))
        .collect();
    faults.join("; ")
}

fn unsettled(turn: u32, call: ToolCall, delivery: bool) -> ToolRecord {
    let result = error_result("the tool was interrupted; whether it took effect is unknown");
    ToolRecord {
        turn,
        call,
        delivery,
        gate: Gate::Passed,
        executed: None,
        result,
        is_error: true,
        document: None,
    }
}

fn duplicate(record: ToolRecord, first: &ToolRecord) -> Admission<'static> {
    let ToolRecord {
        result, is_error, ..
    } = first.clone();
    Admission::Settled(ToolRecord {
        gate: Gate::Duplicate,
        executed: Some(false),
        result,
        is_error,
        ..record
    })
}

fn stop(record: ToolRecord, gate: Gate, reason: &str) -> Admission<'static> {
    Admission::Settled(ToolRecord {
        gate,
        executed: Some(false),
        result: error_result(reason),
        ..record
    })
}

/// What a model is told when a call did not work.
pub fn error_result(reason: &str) -> String {
    json!({ "error": reason }).to_string()
}
