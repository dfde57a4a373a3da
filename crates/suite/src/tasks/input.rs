//! A task's `input`, and its operators `$file` and `$literal`.

use repeval_core::text::choose_from;
use serde_json::{Map, Value};

use crate::files::{FileError, Files};
use crate::records::Record;

const OPERATORS: [&str; 2] = ["$file", "$literal"];

#[derive(Debug, thiserror::Error)]
enum InputError {
    #[error(
        "input: `{key}` is not an operator (wrap real keys that start with $ in `$literal`); {}",
        choose_from(.key, OPERATORS)
    )]
    UnknownOperator { key: String },
    #[error("input: `{0}` must be the only key of its object")]
    OperatorNotAlone(String),
    #[error("input: `$file` takes a path, relative to the manifest")]
    NotAPath,
    #[error(transparent)]
    File(#[from] FileError),
}

pub(super) fn read(task: &mut Record<'_>, files: &Files) -> Option<Value> {
    let input = task.require("input").take("input")?;
    task.check(resolve(input, files))
}

/// `value` with each operator replaced by what it stands for.
fn resolve(value: Value, files: &Files) -> Result<Value, InputError> {
    match value {
        Value::Array(items) => items.into_iter().map(|item| resolve(item, files)).collect(),
        Value::Object(fields) => resolve_object(fields, files),
        scalar => Ok(scalar),
    }
}

fn resolve_object(mut fields: Map<String, Value>, files: &Files) -> Result<Value, InputError> {
    let Some(operator) = fields.keys().find(|key| key.starts_with('$')).cloned() else {
        for value in fields.values_mut() {
            *value = resolve(value.take(), files)?;
        }
        return Ok(fields.into());
    };
    if !OPERATORS.contains(&operator.as_str()) {
        return Err(InputError::UnknownOperator { key: operator });
    }
    if fields.len() > 1 {
        return Err(InputError::OperatorNotAlone(operator));
    }
    let operand = fields.swap_remove(&operator).unwrap_or_default();
    if operator == "$literal" {
        return Ok(operand);
    }
    let name = operand.as_str().ok_or(InputError::NotAPath)?;
    Ok(files.source(name)?.text.into())
}
