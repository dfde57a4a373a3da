//! What a template sees. Labels are not among it.

use minijinja::Value as Jinja;
use minijinja::value::ValueKind;
use repeval_core::json;
use repeval_core::text::choose_from;
use serde_json::{Map, Number, Value};

/// The names of what [`Data::new`] takes, in that order.
pub(super) const VARIABLES: [&str; 4] = ["input", "vars", "schema", "tools"];

pub(crate) struct Data {
    variables: Jinja,
}

/// A path such as `input.customer.name` that leads nowhere.
#[derive(Debug, thiserror::Error)]
#[error("`{path}` is not defined: {hint}")]
pub(crate) struct Undefined {
    path: String,
    hint: String,
}

impl Data {
    pub(crate) fn new(input: &Value, vars: &Map<String, Value>, schema: &str, tools: &str) -> Self {
        let values = [
            to_jinja(input),
            object_to_jinja(vars),
            schema.into(),
            tools.into(),
        ];
        Self {
            variables: Jinja::from_pairs(VARIABLES.into_iter().zip(values)),
        }
    }

    /// Each of its keys is a variable.
    pub(super) fn of_object(object: &Map<String, Value>) -> Self {
        Self {
            variables: object_to_jinja(object),
        }
    }

    pub(super) fn variables(&self) -> &Jinja {
        &self.variables
    }

    /// Follows the keys of `path`, which dots part.
    pub(super) fn look_up(&self, path: &str) -> Result<Jinja, Undefined> {
        let mut holder = self.variables.clone();
        for key in path.split('.') {
            let found = holder.get_attr(key).ok();
            let Some(value) = found.filter(|value| !value.is_undefined()) else {
                return Err(Undefined {
                    path: path.to_owned(),
                    hint: hint_for_missing(key, &holder),
                });
            };
            holder = value;
        }
        Ok(holder)
    }
}

fn hint_for_missing(key: &str, holder: &Jinja) -> String {
    let known: Vec<_> = match holder.try_iter() {
        Ok(keys) if holder.kind() == ValueKind::Map => keys.map(|key| key.to_string()).collect(),
        _ => Vec::new(),
    };
    if known.is_empty() {
        return format!("give the task a `{key}` there, or take it out of the template");
    }
    choose_from(key, known.iter().map(String::as_str))
}

fn to_jinja(value: &Value) -> Jinja {
    match value {
        Value::Null => ().into(),
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.into(),
        Value::Number(number) => number_to_jinja(number, value),
        Value::Array(items) => items.iter().map(to_jinja).collect(),
        Value::Object(fields) => object_to_jinja(fields),
    }
}

/// `value` is the one that holds `number`.
fn number_to_jinja(number: &Number, value: &Value) -> Jinja {
    if let Some(whole) = number.as_i128() {
        return match i64::try_from(whole) {
            Ok(small) => small.into(),
            Err(_) => whole.into(),
        };
    }
    if let Some(float) = number.as_f64()
        && json::equal(value, &float.into())
    {
        return float.into();
    }
    // No digit is dropped from a number too long for a float.
    number.as_str().into()
}

fn object_to_jinja(fields: &Map<String, Value>) -> Jinja {
    let pairs = fields
        .iter()
        .map(|(key, value)| (key.as_str(), to_jinja(value)));
    Jinja::from_pairs(pairs)
}
