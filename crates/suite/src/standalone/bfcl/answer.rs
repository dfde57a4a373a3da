//! BFCL's possible answers → `expect_calls`.
//!
//! There, each argument has a list of the values that are right, and so has each key of an object.
//! An empty text among them means that the key may be left out.

use repeval_core::ToolSpec;
use repeval_scorer::Shape;
use serde_json::{Map, Value, json};

use super::task::Unusable;

const MAY_BE_LEFT_OUT: &str = "";

/// Where an answer has keys in an object that its schema lacks, that schema is opened to them.
pub(super) fn expected_calls(
    ground_truth: &Value,
    tools: &mut [ToolSpec],
) -> Result<Value, Unusable> {
    let calls = ground_truth.as_array().ok_or(Unusable::MalformedAnswer)?;
    let mut expected = Vec::new();
    for call in calls {
        let (name, answer) = only_entry(call).ok_or(Unusable::MalformedAnswer)?;
        let Some(tool) = tools.iter_mut().find(|tool| tool.name == *name) else {
            return Err(Unusable::UnknownFunction(name.clone()));
        };
        let arguments = arguments(answer, &tool.parameters)?;
        for (argument, values) in answer {
            if let Some(schema) = property_mut(&mut tool.parameters, argument) {
                open_to_each(schema, values);
            }
        }
        expected.push(json!({ "name": name, "arguments": arguments }));
    }
    Ok(expected.into())
}

fn only_entry(call: &Value) -> Option<(&String, &Map<String, Value>)> {
    let entries = call.as_object().filter(|entries| entries.len() == 1)?;
    let (name, answer) = entries.iter().next()?;
    Some((name, answer.as_object()?))
}

/// An argument must be known both to the function and to the answer.
fn arguments(answer: &Map<String, Value>, parameters: &Value) -> Result<Value, Unusable> {
    let shape = Shape::of(parameters);
    let declared = shape.property_names();
    let required = parameters["required"].as_array();
    let is_required = |name: &str| required.is_some_and(|names| names.contains(&name.into()));

    let mut labels = Map::new();
    for (name, values) in answer {
        let values = values.as_array().ok_or(Unusable::MalformedAnswer)?;
        let may_be_absent = is_optional(values) && !is_required(name);
        let mut options = Vec::new();
        if declared.contains(&name.as_str()) {
            let shape = shape.property(name);
            options = options_of(values, &shape)?;
            // The checker reads the empty text as an empty list too.
            if is_optional(values) && shape.declares("array") {
                add(&mut options, json!([]));
            }
        } else if !may_be_absent {
            return Err(Unusable::UnknownArgument(name.clone()));
        }
        insert(&mut labels, name, options, may_be_absent)?;
    }
    for name in declared {
        if !answer.contains_key(name) {
            insert(&mut labels, name, Vec::new(), !is_required(name))?;
        }
    }
    Ok(labels.into())
}

fn is_optional(values: &[Value]) -> bool {
    values.iter().any(|value| value == MAY_BE_LEFT_OUT)
}

/// The labels of those `values` that can be written. Where text can, so can the empty one.
fn options_of(values: &[Value], shape: &Shape<'_>) -> Result<Vec<Value>, Unusable> {
    let mut options = Vec::new();
    for value in values.iter().filter(|value| *value != MAY_BE_LEFT_OUT) {
        add(&mut options, label_of(value, shape)?);
    }
    let blank = Value::from(MAY_BE_LEFT_OUT);
    let takes_text = shape.allows_kind_of(&blank) || options.first().is_some_and(Value::is_string);
    if is_optional(values) && takes_text {
        options.push(blank);
    }
    Ok(options)
}

fn add(options: &mut Vec<Value>, option: Value) {
    if !options.contains(&option) {
        options.push(option);
    }
}

/// Labels `key` with its one option, or with `$any` of them.
fn insert(
    labels: &mut Map<String, Value>,
    key: &str,
    mut options: Vec<Value>,
    may_be_absent: bool,
) -> Result<(), Unusable> {
    if key.starts_with('$') {
        return Err(Unusable::OperatorKey(key.to_owned()));
    }
    if may_be_absent {
        options.push(json!({ "$absent": true }));
    }
    let label = match options.as_slice() {
        [] => return Err(Unusable::NoValue(key.to_owned())),
        [only] => only.clone(),
        several => json!({ "$any": several }),
    };
    labels.insert(key.to_owned(), label);
    Ok(())
}

fn label_of(value: &Value, shape: &Shape<'_>) -> Result<Value, Unusable> {
    match value {
        Value::Array(items) => {
            let label_of_item = |(index, item)| label_of(item, &shape.item(index));
            items.iter().enumerate().map(label_of_item).collect()
        }
        Value::Object(fields) if lists_values(fields) => {
            let mut labels = Map::new();
            for (key, values) in fields {
                let values = items_of(values);
                let options = options_of(values, &shape.property(key))?;
                insert(&mut labels, key, options, is_optional(values))?;
            }
            Ok(labels.into())
        }
        Value::Object(_) => Ok(json!({ "$literal": value })),
        scalar => Ok(scalar.clone()),
    }
}

/// An object inside an object may be written plainly instead.
fn lists_values(fields: &Map<String, Value>) -> bool {
    fields.values().all(Value::is_array)
}

fn items_of(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn open_to_each(schema: &mut Value, values: &Value) {
    for value in items_of(values) {
        open_to(schema, value);
    }
}

/// `additionalProperties` is true by default, but a label for an unlisted key is taken for a typo
/// unless the schema says so.
fn open_to(schema: &mut Value, value: &Value) {
    if let Some(items) = schema.get_mut("items") {
        open_to_each(items, value);
    }
    let Value::Object(fields) = value else {
        return;
    };
    let lists_keys = schema["properties"].is_object();
    for (key, field) in fields {
        match property_mut(schema, key) {
            Some(property) if lists_values(fields) => open_to_each(property, field),
            Some(property) => open_to(property, field),
            None if lists_keys => schema["additionalProperties"] = true.into(),
            None => {}
        }
    }
}

fn property_mut<'a>(schema: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    schema.get_mut("properties")?.get_mut(key)
}
