//! A task's `expect`, with its operators.

use std::fmt::Display;

use serde_json::{Map, Value};

use crate::{pointer, text};

const OPERATORS: [&str; 4] = ["$any", "$absent", "$contains", "$literal"];

/// An `expect` with its operators resolved.
#[derive(Clone, Debug, PartialEq)]
pub enum Label<'a> {
    Scalar(&'a Value),
    /// Keys that it omits are not judged.
    Object(Vec<(&'a str, Label<'a>)>),
    List(Vec<Label<'a>>),
    Any(Vec<Label<'a>>),
    Contains(Vec<Label<'a>>),
    Absent,
}

/// It names the place in `expect`, and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("expect{path}: {mistake}")]
pub struct LabelError {
    path: String,
    mistake: Mistake,
}

#[derive(Debug, thiserror::Error)]
enum Mistake {
    #[error(
        "`{0}` is not an operator (wrap real keys that start with $ in `$literal`); {hint}",
        hint = text::choose_from(.0, OPERATORS)
    )]
    UnknownOperator(String),
    #[error("`{0}` must be the only key of its object")]
    NotAlone(String),
    #[error("write {{\"$absent\": true}}")]
    AbsentWithoutTrue,
    #[error("`{0}` takes a list of at least one value")]
    NoValues(String),
}

/// What a key that starts with `$` means.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Dollar {
    Operator,
    /// Inside `$literal`.
    PlainKey,
}

impl<'a> Label<'a> {
    pub fn parse(expect: &'a Value) -> Result<Self, LabelError> {
        read(expect, Dollar::Operator)
    }
}

impl LabelError {
    /// The path is built on the way out, so that a sound label costs none.
    fn under(self, key: impl Display) -> Self {
        let path = pointer::child("", key) + &self.path;
        Self { path, ..self }
    }
}

impl From<Mistake> for LabelError {
    fn from(mistake: Mistake) -> Self {
        let path = String::new();
        Self { path, mistake }
    }
}

fn read(value: &Value, dollar: Dollar) -> Result<Label<'_>, LabelError> {
    match value {
        Value::Array(items) => read_items(items, dollar).map(Label::List),
        Value::Object(fields) => read_object(fields, dollar),
        scalar => Ok(Label::Scalar(scalar)),
    }
}

fn read_items(items: &[Value], dollar: Dollar) -> Result<Vec<Label<'_>>, LabelError> {
    let mut labels = Vec::with_capacity(items.len());
    for (index, item) in items.iter().enumerate() {
        labels.push(read(item, dollar).map_err(|error| error.under(index))?);
    }
    Ok(labels)
}

fn read_object(fields: &Map<String, Value>, dollar: Dollar) -> Result<Label<'_>, LabelError> {
    if dollar == Dollar::Operator
        && let Some((operator, operand)) = fields.iter().find(|(key, _)| key.starts_with('$'))
    {
        if !OPERATORS.contains(&operator.as_str()) {
            return Err(Mistake::UnknownOperator(operator.clone()).into());
        }
        if fields.len() > 1 {
            return Err(Mistake::NotAlone(operator.clone()).into());
        }
        return read_operator(operator, operand);
    }
    let mut labels = Vec::with_capacity(fields.len());
    for (key, value) in fields {
        let label = read(value, dollar).map_err(|error| error.under(key))?;
        labels.push((key.as_str(), label));
    }
    Ok(Label::Object(labels))
}

fn read_operator<'a>(operator: &str, operand: &'a Value) -> Result<Label<'a>, LabelError> {
    match (operator, operand) {
        ("$literal", _) => read(operand, Dollar::PlainKey),
        ("$absent", Value::Bool(true)) => Ok(Label::Absent),
        ("$absent", _) => Err(Mistake::AbsentWithoutTrue.into()),
        ("$any", Value::Array(items)) if !items.is_empty() => {
            read_items(items, Dollar::Operator).map(Label::Any)
        }
        ("$contains", Value::Array(items)) if !items.is_empty() => {
            read_items(items, Dollar::Operator).map(Label::Contains)
        }
        _ => Err(Mistake::NoValues(operator.to_owned()).into()),
    }
}
