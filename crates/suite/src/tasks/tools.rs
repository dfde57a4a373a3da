//! A task's `tools`: functions of its own to offer, or `false` to withhold the family's tools.

use repeval_core::{Function, ToolSpec};
use serde_json::{Value, json};

use super::Answer;
use crate::records::{Keys, Record};
use crate::schemas;

/// A tool may be in the form of any vendor's API.
const TOOL_KEYS: Keys = Keys::Only(&[
    "name",
    "description",
    "parameters",
    "input_schema",
    "type",
    "strict",
]);

/// What one task offers the model.
pub(super) struct Offer {
    /// The family's tools are not offered.
    pub(super) is_withheld: bool,
    /// Where calls are the answer: what there is to call.
    pub(super) functions: Vec<Function>,
}

#[derive(Debug, thiserror::Error)]
enum Mismatch {
    #[error("under output = \"tool_calls\", a task needs `tools` to offer")]
    NothingToCall,
    #[error(
        "under output = \"tool_calls\", a task has `expect_calls` in place of `expect` and \
         `schema`"
    )]
    ExpectsOutput,
    #[error(
        "a task's own `tools` and `expect_calls` need a condition with output = \"tool_calls\""
    )]
    ExpectsCalls,
}

pub(super) fn read(
    task: &mut Record<'_>,
    family_tools: &[ToolSpec],
    answer: Answer,
) -> Option<Offer> {
    let mut is_withheld = false;
    let mut specs = Vec::new();
    match task.take("tools") {
        None => {}
        Some(Value::Bool(is_offered)) => is_withheld = !is_offered,
        Some(Value::Array(tools)) => {
            is_withheld = tools.is_empty();
            specs = read_specs(task, tools);
        }
        Some(_) => {
            task.error("`tools` must be a list of tools, or false to withhold the family's");
            return None;
        }
    }
    if answer == Answer::ToolCalls && specs.is_empty() && !is_withheld {
        specs = family_tools.to_vec();
    }
    let functions = Function::all(specs);
    task.check(check_fit(task, &functions, answer))?;
    Some(Offer {
        is_withheld,
        functions,
    })
}

/// The task must be written for the kind of answer that its conditions ask for.
fn check_fit(task: &Record<'_>, functions: &[Function], answer: Answer) -> Result<(), Mismatch> {
    match answer {
        Answer::ToolCalls if functions.is_empty() => Err(Mismatch::NothingToCall),
        Answer::ToolCalls if task.has("expect") || task.has("schema") => {
            Err(Mismatch::ExpectsOutput)
        }
        Answer::Output if !functions.is_empty() || task.has("expect_calls") => {
            Err(Mismatch::ExpectsCalls)
        }
        Answer::ToolCalls | Answer::Output => Ok(()),
    }
}

fn read_specs(task: &Record<'_>, tools: Vec<Value>) -> Vec<ToolSpec> {
    let specs: Vec<_> = tools
        .into_iter()
        .filter_map(|tool| read_spec(task, tool))
        .collect();
    for (index, spec) in specs.iter().enumerate() {
        let earlier = &specs[..index];
        if earlier.iter().any(|other| other.name == spec.name) {
            task.error(format!("two tools are named `{}`; rename one", spec.name));
        }
    }
    specs
}

fn read_spec(task: &Record<'_>, tool: Value) -> Option<ToolSpec> {
    // Chat Completions wraps a tool in `function`.
    let tool = tool.get("function").cloned().unwrap_or(tool);
    let mut tool = task.nested(tool, "a tool", TOOL_KEYS)?;
    let description = tool.take("description").unwrap_or_default();
    let parameters = tool.take("parameters").or(tool.take("input_schema"));
    let parameters = parameters.map(schemas::parameters_in);
    Some(ToolSpec {
        name: tool.require("name").name("name")?,
        description: description.as_str().map(str::to_owned),
        parameters: parameters.unwrap_or_else(|| json!({ "type": "object", "properties": {} })),
    })
}
