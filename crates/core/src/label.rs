//! A task's `expect`, with its operators.

use std::fmt::Display;

use serde_json::{Map, Value};

use crate::{Pattern, PatternError, pointer, text};

const OPERATORS: [&str; 7] = [
    "$any",
    "$absent",
    "$contains",
    "$literal",
    "$regex",
    "$includes",
    "$not",
];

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
    /// It must match somewhere in the text.
    Regex(Pattern),
    /// The text must have each of these in it.
    Includes(Vec<&'a str>),
    /// There must be a value, and it must not match this.
    Not(Box<Label<'a>>),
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
    #[error("`$regex` takes a pattern, in quotes")]
    NoPattern,
    #[error(transparent)]
    Pattern(#[from] PatternError),
    #[error("`$includes` takes a text or a list of texts, none of them empty")]
    NoTexts,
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

    /// The label of one key, if this is an object that has it.
    pub fn field(&self, key: &str) -> Option<&Self> {
        let Self::Object(fields) = self else {
            return None;
        };
        let (_, label) = fields.iter().find(|(name, _)| *name == key)?;
        Some(label)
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
        ("$regex", Value::String(source)) => {
            let pattern = Pattern::new(source).map_err(Mistake::from)?;
            Ok(Label::Regex(pattern))
        }
        ("$regex", _) => Err(Mistake::NoPattern.into()),
        ("$includes", _) => {
            let texts = read_texts(operand).ok_or(Mistake::NoTexts)?;
            Ok(Label::Includes(texts))
        }
        ("$not", _) => Ok(Label::Not(read(operand, Dollar::Operator)?.into())),
        _ => Err(Mistake::NoValues(operator.to_owned()).into()),
    }
}

fn read_texts(operand: &Value) -> Option<Vec<&str>> {
    let values = match operand {
        Value::Array(items) if !items.is_empty() => items.as_slice(),
        one => std::slice::from_ref(one),
    };
    let texts = values.iter().map(Value::as_str);
    texts
        .map(|text| text.filter(|text| !text.is_empty()))
        .collect()
}
