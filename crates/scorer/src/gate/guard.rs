//! The checks that one tool's definition sets on the calls to it.

use std::sync::Arc;

use repeval_core::{Gate, Schema, Task, Tool, ToolCall, ToolKind, ToolRecord, json};
use serde_json::Value;

use super::{Rejection, ToolError, summarize};
use crate::expression::{Bindings, Expression};
use crate::{Contract, Scope};

pub(super) struct Guard {
    pub(super) tool: Tool,
    parameters: Contract,
    authorize: Option<Expression>,
}

impl Guard {
    pub(super) fn new(tool: &Tool) -> Result<Self, ToolError> {
        let schema = Arc::new(Schema::new(tool.spec.parameters.clone()));
        let parameters = Contract::compile(schema).map_err(|error| ToolError::Parameters {
            tool: tool.spec.name.clone(),
            error,
        })?;
        let authorize = tool
            .authorize
            .as_deref()
            .map(|rule| Expression::compile(rule, Scope::Authorize))
            .transpose()
            .map_err(|error| ToolError::Authorize {
                tool: tool.spec.name.clone(),
                error,
            })?;
        Ok(Self {
            tool: tool.clone(),
            parameters,
            authorize,
        })
    }

    /// Returns the arguments of a call that may go ahead.
    pub(super) fn check(&self, call: &ToolCall, task: &Task) -> Result<Value, Rejection> {
        let arguments = parse(call)?;
        self.validate(&arguments)?;
        self.authorize(&arguments, task)?;
        if matches!(self.tool.kind, ToolKind::Documents) {
            check_document(&arguments, task)?;
        }
        Ok(arguments)
    }

    /// The first call that passed with the same idempotency key. An execution that a crash cut off
    /// holds its key too, since it may have happened.
    pub(super) fn first_with_same_key<'a>(
        &self,
        arguments: &Value,
        earlier: &'a [ToolRecord],
    ) -> Option<&'a ToolRecord> {
        let key_path = self.tool.idempotency_key.as_ref()?;
        let key = arguments.pointer(key_path)?;
        earlier
            .iter()
            .filter(|record| record.gate == Gate::Passed && record.call.name == self.tool.spec.name)
            .find(|record| has_key(&record.call, key_path, key))
    }

    fn validate(&self, arguments: &Value) -> Result<(), Rejection> {
        let faults = self.parameters.findings(arguments);
        if !faults.is_empty() {
            let reason = format!("the arguments are invalid: {}", summarize(&faults));
            return Err(Rejection::new(Gate::Invalid, reason));
        }
        if let Some(key_path) = &self.tool.idempotency_key
            && arguments.pointer(key_path).is_none()
        {
            let reason = format!("the arguments lack the idempotency key {key_path}");
            return Err(Rejection::new(Gate::Invalid, reason));
        }
        Ok(())
    }

    fn authorize(&self, arguments: &Value, task: &Task) -> Result<(), Rejection> {
        let Some(rule) = &self.authorize else {
            return Ok(());
        };
        let mut bindings = Bindings::of_call(task, arguments, &self.parameters);
        let is_authorized = rule.test(&mut bindings).map_err(|error| {
            let reason = format!("the authorization rule could not be evaluated: {error}");
            Rejection::new(Gate::RuleError, reason)
        })?;
        if !is_authorized {
            let reason = "this action is not authorized";
            return Err(Rejection::new(Gate::Unauthorized, reason));
        }
        Ok(())
    }
}

fn parse(call: &ToolCall) -> Result<Value, Rejection> {
    let parsed = json::parse(call.arguments_or_none()).map_err(|error| {
        let reason = format!("the arguments are not JSON: {error}");
        Rejection::new(Gate::Unparsable, reason)
    })?;
    if let Some(path) = parsed.duplicates.first() {
        let reason = format!("the arguments give {path} twice");
        return Err(Rejection::new(Gate::Unparsable, reason));
    }
    Ok(parsed.value)
}

fn check_document(arguments: &Value, task: &Task) -> Result<(), Rejection> {
    let id = arguments["id"].as_str();
    if id.is_some_and(|id| task.documents.contains_key(id)) {
        return Ok(());
    }
    let reason = "that is not one of this task's documents";
    Err(Rejection::new(Gate::OutOfScope, reason))
}

fn has_key(call: &ToolCall, key_path: &str, key: &Value) -> bool {
    let Ok(arguments) = json::parse(&call.arguments) else {
        return false;
    };
    let own_key = arguments.value.pointer(key_path);
    own_key.is_some_and(|own_key| json::equal(key, own_key))
}
