//! How an imported reply is read, where no suite says so: by its schema, or else by its label.

use std::sync::Arc;

use repeval_core::{AnswerKind, Function, Label, Reply, Schema, ToolCall, ToolSpec};
use repeval_scorer::{Contract, ContractError};
use serde_json::{Value, json};

const SCALAR_TYPES: [&str; 4] = ["string", "number", "integer", "boolean"];

#[derive(Clone)]
pub(super) struct Reading {
    pub(super) answer: AnswerKind,
    pub(super) contract: Arc<Contract>,
    pub(super) has_schema: bool,
}

impl Reading {
    /// A single value is read as an answer in text is, so `42` and `"42"` are alike.
    pub(super) fn by_schema(contract: &Arc<Contract>) -> Self {
        let shape = contract.shape();
        let declares_scalar = SCALAR_TYPES.iter().any(|kind| shape.declares(kind));
        let is_scalar = declares_scalar || !shape.listed_values().is_empty();
        let is_text = is_scalar && !shape.declares("object") && !shape.declares("array");
        Self {
            answer: if is_text {
                AnswerKind::Text
            } else {
                AnswerKind::Json
            },
            contract: contract.clone(),
            has_schema: true,
        }
    }
}

/// The readings of tasks without a schema. Each contract takes any value of its kind.
pub(super) struct Implied {
    json: Reading,
    text: Reading,
    number: Reading,
    boolean: Reading,
    pub(super) calls: Reading,
    /// What a task is taken to ask for if it has no label either.
    usual_is_json: bool,
}

impl Implied {
    pub(super) fn new(usual_is_json: bool) -> Result<Self, ContractError> {
        let reading = |answer, schema| {
            Ok::<_, ContractError>(Reading {
                answer,
                contract: Contract::compile(Schema::new(schema).into())?.into(),
                has_schema: false,
            })
        };
        Ok(Self {
            json: reading(AnswerKind::Json, json!(true))?,
            text: reading(AnswerKind::Text, json!({ "type": "string" }))?,
            number: reading(AnswerKind::Text, json!({ "type": "number" }))?,
            boolean: reading(AnswerKind::Text, json!({ "type": "boolean" }))?,
            calls: reading(AnswerKind::Calls, json!(true))?,
            usual_is_json,
        })
    }

    pub(super) fn by_label(&self, expect: Option<&Value>) -> &Reading {
        match expect.map(Label::parse) {
            Some(Ok(label)) => self.by_parsed(&label),
            _ if self.usual_is_json => &self.json,
            _ => &self.text,
        }
    }

    fn by_parsed(&self, label: &Label<'_>) -> &Reading {
        match label {
            Label::Object(_) | Label::List(_) | Label::Contains(_) => &self.json,
            Label::Scalar(Value::Number(_)) => &self.number,
            Label::Scalar(Value::Bool(_)) => &self.boolean,
            Label::Any(options) if !options.is_empty() => self.by_parsed(&options[0]),
            Label::Not(unwanted) => self.by_parsed(unwanted),
            _ => &self.text,
        }
    }
}

/// Moves the answer to where its reading looks for it.
pub(super) fn place_answer(reply: &mut Reply, answer: AnswerKind) {
    match (answer, reply.tool_calls.first()) {
        (AnswerKind::Calls, None) => {
            reply.tool_calls = repeval_suite::calls_in(&reply.text).unwrap_or_default();
        }
        // A call is one way to get JSON out of a model.
        (AnswerKind::Json, Some(call)) if reply.text.trim().is_empty() => {
            reply.text = call.arguments.clone();
        }
        _ => {}
    }
}

/// What was offered is not known, so each function that is wanted or called takes any arguments.
pub(super) fn add_functions(functions: &mut Vec<Function>, wanted: &Value, called: &[ToolCall]) {
    let wanted = wanted.as_array().into_iter().flatten();
    let wanted = wanted.filter_map(|call| call["name"].as_str());
    for name in wanted.chain(called.iter().map(|call| call.name.as_str())) {
        if functions.iter().all(|known| known.wire_name != name) {
            functions.push(Function {
                spec: ToolSpec {
                    name: name.to_owned(),
                    description: None,
                    parameters: json!({ "type": "object" }),
                },
                wire_name: name.to_owned(),
            });
        }
    }
}
