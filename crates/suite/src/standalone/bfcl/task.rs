//! One of BFCL's questions → one line of a task file.

use std::sync::Arc;

use repeval_core::{Role, Schema, ToolSpec, Word};
use repeval_schema::subschemas;
use serde_json::{Value, json};

use super::{Wanted, answer};
use crate::problems::{Log, Place};
use crate::records::Record;
use crate::schemas::{self, InvalidSchema};

/// Why a task is left out.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unusable {
    #[error("an earlier line has the same id")]
    RepeatedId,
    #[error("it has an answer, but no question")]
    NoQuestion,
    #[error("it has a question, but no answer")]
    NoAnswer,
    #[error("its `question` is not one turn of messages, with text, that ends with the user's")]
    NotOneTurn,
    #[error("it offers no function")]
    NoFunction,
    #[error("one of its functions has no name")]
    Nameless,
    #[error("it offers two functions named `{0}`")]
    RepeatedFunction(String),
    #[error("the parameters of `{0}`: {1}")]
    Parameters(String, InvalidSchema),
    #[error(
        "its `ground_truth` is not a list of calls, each with a list of values for each argument"
    )]
    MalformedAnswer,
    #[error("its answer has the key `{0}`, which would be read as an operator")]
    OperatorKey(String),
    #[error("no reply can pass, since its answer calls `{0}`, which is not offered")]
    UnknownFunction(String),
    #[error("no reply can pass, since its answer needs `{0}`, which the function does not take")]
    UnknownArgument(String),
    #[error("no reply can pass, since `{0}` is needed, and its answer allows no value there")]
    NoValue(String),
}

pub(super) fn convert(
    id: &str,
    question: &mut Record<'_>,
    wanted: Wanted,
    answer: Option<&mut Record<'_>>,
) -> Result<Value, Unusable> {
    let turns = question.take("question").unwrap_or_default();
    let conversation = Conversation::of(&turns).ok_or(Unusable::NotOneTurn)?;
    let mut tools = read_tools(&question.take("function").unwrap_or_default())?;

    let mut task = json!({ "id": id, "input": { "text": conversation.prompt } });
    if !conversation.earlier.is_empty() {
        task["messages"] = conversation.earlier.into();
    }
    match wanted {
        Wanted::ListedCalls => {
            let ground_truth = answer.ok_or(Unusable::NoAnswer)?.take("ground_truth");
            let ground_truth = ground_truth.unwrap_or_default();
            task["expect_calls"] = answer::expected_calls(&ground_truth, &mut tools)?;
        }
        Wanted::NoCall => task["expect_calls"] = json!([]),
        Wanted::AnyCall => {}
    }
    task["tools"] = json!(tools);
    Ok(task)
}

struct Conversation<'a> {
    earlier: Vec<Value>,
    /// The user's last message.
    prompt: &'a str,
}

impl<'a> Conversation<'a> {
    fn of(turns: &'a Value) -> Option<Self> {
        let [Value::Array(messages)] = turns.as_array()?.as_slice() else {
            return None;
        };
        let (last, earlier) = messages.split_last()?;
        let (Role::User, prompt) = read_message(last)? else {
            return None;
        };
        let rewritten = |message| {
            let (role, content) = read_message(message)?;
            Some(json!({ "role": role, "content": content }))
        };
        Some(Self {
            earlier: earlier.iter().map(rewritten).collect::<Option<_>>()?,
            prompt,
        })
    }
}

fn read_message(message: &Value) -> Option<(Role, &str)> {
    let role = Role::parse(message["role"].as_str()?)?;
    let content = message["content"].as_str()?;
    (role != Role::Tool && !content.is_empty()).then_some((role, content))
}

fn read_tools(functions: &Value) -> Result<Vec<ToolSpec>, Unusable> {
    let mut tools: Vec<ToolSpec> = Vec::new();
    for function in functions.as_array().into_iter().flatten() {
        let tool = read_tool(function)?;
        if tools.iter().any(|earlier| earlier.name == tool.name) {
            return Err(Unusable::RepeatedFunction(tool.name));
        }
        tools.push(tool);
    }
    if tools.is_empty() {
        return Err(Unusable::NoFunction);
    }
    Ok(tools)
}

fn read_tool(function: &Value) -> Result<ToolSpec, Unusable> {
    let name = function["name"].as_str().filter(|name| !name.is_empty());
    let name = name.ok_or(Unusable::Nameless)?.to_owned();
    let parameters = match &function["parameters"] {
        Value::Null => json!({ "type": "object", "properties": {} }),
        written => schemas::parameters_in(any_as_text(written.clone())),
    };
    if let Err(reason) = check_compiles(&parameters) {
        return Err(Unusable::Parameters(name, reason));
    }
    Ok(ToolSpec {
        name,
        description: function["description"].as_str().map(str::to_owned),
        parameters,
    })
}

/// BFCL sends and checks the type `any` as text, and some servers refuse a parameter without a type.
fn any_as_text(mut parameters: Value) -> Value {
    let paths: Vec<_> = subschemas(&parameters)
        .into_iter()
        .filter(|part| part.schema["type"] == "any")
        .map(|part| part.path)
        .collect();
    for path in paths {
        if let Some(schema) = parameters.pointer_mut(&path) {
            schema["type"] = "string".into();
        }
    }
    parameters
}

/// Its warnings come when the finished suite is loaded.
fn check_compiles(parameters: &Value) -> Result<(), InvalidSchema> {
    let schema = Arc::new(Schema::new(parameters.clone()));
    schemas::compile(&schema, &Place::file(""), &Log::default())?;
    Ok(())
}
