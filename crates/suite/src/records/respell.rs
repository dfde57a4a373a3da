//! Reads a label of a JSON or YAML record as a cell would be read, where the schema cannot take it as it stands.

use repeval_core::{Labels, pointer};
use repeval_scorer::Shape;
use serde_json::Value;

use super::cells::{flag, listed};
use super::spelling::{Habits, is_date};

/// `shapes` are those of the schemas that judge the task. A label changes only if all of them read it alike.
pub(crate) fn respell(labels: &mut Labels, shapes: &[Shape<'_>]) -> Result<(), String> {
    labels.expect.as_mut().map_or(Ok(()), |label| at(label, shapes, ""))
}

fn at<'a>(label: &mut Value, shapes: &[Shape<'a>], path: &str) -> Result<(), String> {
    let below = |step: &dyn Fn(&Shape<'a>) -> Shape<'a>| shapes.iter().map(step).collect::<Vec<_>>();
    match label {
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .try_for_each(|(index, item)| at(item, &below(&|shape| shape.item(index)), &pointer::child(path, index))),
        Value::Object(fields) => fields.iter_mut().try_for_each(|(key, label)| match (key.as_str(), label) {
            ("$any", Value::Array(options)) => options.iter_mut().try_for_each(|option| at(option, shapes, path)),
            ("$contains", items) => at(items, shapes, path),
            _ if key.starts_with('$') => Ok(()),
            (_, label) => at(label, &below(&|shape| shape.property(key)), &pointer::child(path, key)),
        }),
        Value::String(text) => {
            let mut readings = shapes.iter().map(|shape| reading(text, shape));
            let Some(first) = readings.next().flatten() else { return Ok(()) };
            if readings.all(|other| other.as_ref() == Some(&first)) {
                let place = if path.is_empty() { "the output" } else { path };
                *label = first.map_err(|reason| format!("the label for {place}: {reason}"))?;
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

/// `None` where the text may be meant as it is, or has no other reading.
fn reading(text: &str, shape: &Shape<'_>) -> Option<Result<Value, String>> {
    let (allows, habits) = (|sample: Value| shape.allows_kind_of(&sample), Habits::default());
    if !allows("".into()) {
        let number = || habits.number(text).filter(|_| allows(0.into())).map(|number| number.map(Value::Number));
        return flag(text.trim(), Some(shape)).map(|flag| Ok(flag.into())).or_else(number);
    }
    let says_date = |branch: &Value| branch["format"] == "date";
    let is_strict = |branch: &Value| says_date(branch) || branch.get("enum").or(branch.get("const")).is_some();
    if !shape.of_text().all(is_strict) {
        return None;
    }
    let date = || (shape.of_text().any(says_date) && is_date(text)).then(|| habits.date(text));
    listed(text, shape).map(|value| Ok(value.into())).or_else(|| Some(date()?.map(|date| date.to_string().into())))
}
