//! One record of a task file → a task, and its prompt under each condition.

use std::sync::Arc;

use repeval_core::text::choose_from;
use repeval_core::{Condition, Label, Labels, Message, Prompt, Role, Setup, Split, Task, Word};
use repeval_scorer::Shape;
use serde_json::Value;

use crate::families::FamilySource;
use crate::files::Files;
use crate::problem::{Log, Place};
use crate::records::{Layout, Record, scalar_text};
use crate::templates::Data;

pub(crate) const KEYS: [&str; 10] =
    ["id", "input", "expect", "decision", "group", "tags", "split", "documents", "tools", "note"];

/// How a table of tasks is read.
pub(crate) fn layout<'a>(shape: Option<Shape<'a>>, inputs: &'a [String]) -> Layout<'a> {
    Layout { key: "id", own: &["id", "group", "decision", "split"], shape, inputs }
}

pub(crate) struct Loaded {
    pub(crate) task: Task,
    pub(crate) place: Place,
    /// One for each condition; `None` after a mistake.
    pub(crate) prompts: Option<Vec<Prompt>>,
}

pub(crate) fn load(
    family: &FamilySource,
    index: usize,
    conditions: &[Condition],
    files: &Files,
    log: &Log,
) -> Option<Loaded> {
    let mut record = family.tasks.as_ref()?.get(index, "a task", &KEYS, log)?;
    let id = record.require("id").name("id");
    let input = record.require("input").take("input").and_then(|input| record.check(resolve_input(input, files)));
    let mut tags = family.tags.clone();
    for (name, value) in record.object("tags") {
        let text =
            record.check(scalar_text(&value).ok_or_else(|| format!("the tag `{name}` must be text or a number")));
        tags.extend(text.map(|text| (name, text)));
    }
    let task = Task {
        family: family.family.name.clone(),
        group: record.name("group"),
        split: record.name("split").and_then(|split| record.check(Split::parse_or_hint(&split))).unwrap_or_default(),
        tags,
        documents: record.object("documents"),
        tools_withheld: record.take_as("tools", "false, to withhold the family's tools", |tools| tools.as_bool())
            == Some(false),
        labels: labels(&mut record, &Labels::default()),
        id: id?,
        input: input?,
    };
    let prompts: Vec<_> =
        (0..conditions.len()).map(|index| prompt(family, &task, index, &conditions[index], &record)).collect();
    Some(Loaded { task, place: record.place, prompts: prompts.into_iter().collect() })
}

/// The record's labels, with `kept` standing for those that it does not mention.
pub(crate) fn labels(record: &mut Record<'_>, kept: &Labels) -> Labels {
    let decision = if record.has("decision") { record.name("decision") } else { kept.decision.clone() };
    let expect = if record.has("expect") { record.take("expect") } else { kept.expect.clone() };
    let is_sound = |expect: &Value| record.check(Label::parse(expect)).is_some();
    // An `expect` without keys judges nothing, and must not count as a pass.
    let says_something = |expect: &Value| expect.as_object().is_none_or(|fields| !fields.is_empty());
    Labels { expect: expect.filter(is_sound).filter(says_something), decision }
}

fn resolve_input(value: Value, files: &Files) -> Result<Value, String> {
    const OPERATORS: [&str; 2] = ["$file", "$literal"];
    let mut fields = match value {
        Value::Array(items) => return items.into_iter().map(|item| resolve_input(item, files)).collect(),
        Value::Object(fields) => fields,
        scalar => return Ok(scalar),
    };
    let Some(operator) = fields.keys().find(|key| key.starts_with('$')).cloned() else {
        return fields.into_iter().map(|(key, value)| Ok((key, resolve_input(value, files)?))).collect();
    };
    match (operator.as_str(), fields.swap_remove(&operator).unwrap_or_default()) {
        (unknown, _) if !OPERATORS.contains(&unknown) => Err(format!(
            "input: `{unknown}` is not an operator (wrap real keys that start with $ in `$literal`); {}",
            choose_from(unknown, OPERATORS)
        )),
        _ if !fields.is_empty() => Err(format!("input: `{operator}` must be the only key of its object")),
        ("$literal", value) => Ok(value),
        (_, Value::String(name)) => Ok(files.source(&name)?.text.into()),
        _ => Err("input: `$file` takes a path, relative to the manifest".to_owned()),
    }
}

fn prompt(
    family: &FamilySource,
    task: &Task,
    index: usize,
    condition: &Condition,
    record: &Record<'_>,
) -> Option<Prompt> {
    let form = family.forms[index].as_ref()?;
    let schema = form.contract.schema().clone();
    let data = Data::new(&task.input, &condition.vars, &schema.text);
    let turns = form.preamble.iter().map(|(role, template)| (*role, template)).chain([(Role::User, &form.prompt)]);
    let messages = turns.map(|(role, template)| Ok(Message::text(role, template.render(&data)?)));
    let mut preamble: Vec<_> = record.check(messages.collect())?;
    let message = preamble.pop()?;
    let tools = if task.tools_withheld { Vec::new() } else { family.tools.clone() };
    Some(Prompt { setup: Arc::new(Setup { preamble, schema, tools }), message })
}
