//! A task's `expect`, with its operators.

use serde_json::Value;

use crate::{pointer, text};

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

impl<'a> Label<'a> {
    const OPERATORS: [&'static str; 4] = ["$any", "$absent", "$contains", "$literal"];

    /// The error names the place in `expect` and the remedy.
    pub fn parse(expect: &'a Value) -> Result<Self, String> {
        Self::read(expect, false).map_err(|(keys, message)| {
            let path = keys
                .iter()
                .rev()
                .fold(String::new(), |path, key| pointer::child(&path, key));
            format!("expect{path}: {message}")
        })
    }

    /// An error carries the keys that lead to it, innermost first.
    fn read(value: &'a Value, literal: bool) -> Result<Self, (Vec<String>, String)> {
        let below = |key: &dyn ToString, value| {
            Self::read(value, literal).map_err(|(mut keys, message)| {
                keys.push(key.to_string());
                (keys, message)
            })
        };
        let each = |items: &'a [Value]| -> Result<Vec<Self>, _> {
            items
                .iter()
                .enumerate()
                .map(|(index, item)| below(&index, item))
                .collect()
        };
        let fields = match value {
            Value::Array(items) => return each(items).map(Self::List),
            Value::Object(fields) => fields,
            scalar => return Ok(Self::Scalar(scalar)),
        };
        let Some((operator, operand)) = fields
            .iter()
            .find(|(key, _)| !literal && key.starts_with('$'))
        else {
            let fields = fields
                .iter()
                .map(|(key, value)| Ok((key.as_str(), below(key, value)?)));
            return fields.collect::<Result<_, _>>().map(Self::Object);
        };
        let mistake = match (operator.as_str(), operand) {
            (unknown, _) if !Self::OPERATORS.contains(&unknown) => format!(
                "`{unknown}` is not an operator (wrap real keys that start with $ in `$literal`); {}",
                text::choose_from(unknown, Self::OPERATORS)
            ),
            _ if fields.len() > 1 => format!("`{operator}` must be the only key of its object"),
            ("$literal", _) => return Self::read(operand, true),
            ("$absent", Value::Bool(true)) => return Ok(Self::Absent),
            ("$absent", _) => "write {\"$absent\": true}".to_owned(),
            ("$any", Value::Array(items)) if !items.is_empty() => {
                return each(items).map(Self::Any);
            }
            ("$contains", Value::Array(items)) if !items.is_empty() => {
                return each(items).map(Self::Contains);
            }
            _ => format!("`{operator}` takes a list of at least one value"),
        };
        Err((Vec::new(), mistake))
    }
}
