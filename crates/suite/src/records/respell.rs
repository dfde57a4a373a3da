//! Reads a label of a JSON or YAML record as a cell would be read, where the schema cannot take it as it stands.

use repeval_core::{Labels, pointer};
use repeval_scorer::Shape;
use serde_json::Value;

use super::cells::{flag, listed};
use super::spelling::{Habits, is_date};

/// `shapes` are those of the schemas that judge the task. A label changes only if all of them read it alike.
pub(crate) fn respell(labels: &mut Labels, shapes: &[Shape<'_>]) -> Result<(), String> {
    labels
        .expect
        .as_mut()
        .map_or(Ok(()), |label| at(label, shapes))
        .map_err(|(path, reason)| {
            format!(
                "the label for {}: {reason}",
                if path.is_empty() { "the output" } else { &path }
            )
        })
}

/// A pointer below the label, and why the text there is ambiguous.
type Doubt = (String, String);

fn at(label: &mut Value, shapes: &[Shape<'_>]) -> Result<(), Doubt> {
    match label {
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .try_for_each(|(index, item)| below(item, index, shapes, |shape| shape.item(index))),
        Value::Object(fields) => {
            fields
                .iter_mut()
                .try_for_each(|(key, label)| match (key.as_str(), label) {
                    ("$any", Value::Array(options)) => {
                        options.iter_mut().try_for_each(|option| at(option, shapes))
                    }
                    ("$contains", items) => at(items, shapes),
                    _ if key.starts_with('$') => Ok(()),
                    (_, label) => below(label, key, shapes, |shape| shape.property(key)),
                })
        }
        Value::String(text) => {
            let mut readings = shapes.iter().map(|shape| reading(text, shape));
            let Some(first) = readings.next().flatten() else {
                return Ok(());
            };
            if readings.all(|other| other.as_ref() == Some(&first)) {
                *label = first.map_err(|reason| (String::new(), reason))?;
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

fn below<'a>(
    label: &mut Value,
    key: impl ToString,
    shapes: &[Shape<'a>],
    step: impl Fn(&Shape<'a>) -> Shape<'a>,
) -> Result<(), Doubt> {
    // Every label of every task comes here, and finding a shape is most of the cost.
    if matches!(label, Value::Null | Value::Bool(_) | Value::Number(_)) {
        return Ok(());
    }
    let shapes: Vec<_> = shapes.iter().map(step).collect();
    at(label, &shapes)
        .map_err(|(path, reason)| (pointer::child("", key.to_string()) + &path, reason))
}

/// `None` where the text may be meant as it is, or has no other reading.
fn reading(text: &str, shape: &Shape<'_>) -> Option<Result<Value, String>> {
    if shape
        .listed_values()
        .into_iter()
        .any(|listed| listed == text)
    {
        return None;
    }
    let (allows, habits) = (
        |sample: Value| shape.allows_kind_of(&sample),
        Habits::default(),
    );
    if !shape.declares("string") && !allows("".into()) {
        let number = || {
            habits
                .number(text)
                .filter(|_| allows(0.into()))
                .map(|number| number.map(Value::Number))
        };
        return flag(text.trim(), Some(shape))
            .map(|flag| Ok(flag.into()))
            .or_else(number);
    }
    let says_date = |branch: &Value| branch["format"] == "date";
    let is_strict =
        |branch: &Value| says_date(branch) || branch.get("enum").or(branch.get("const")).is_some();
    let is_iso_date = || text.len() == 10 && text.parse::<jiff::civil::Date>().is_ok();
    if !shape.of_text().all(is_strict) || is_iso_date() {
        return None;
    }
    let date = || (shape.of_text().any(says_date) && is_date(text)).then(|| habits.date(text));
    listed(text, shape)
        .map(|value| Ok(value.into()))
        .or_else(|| Some(date()?.map(|date| date.to_string().into())))
}
