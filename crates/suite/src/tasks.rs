//! One record of a task file → a task, and its prompt under each condition.

use std::rc::Rc;
use std::sync::Arc;

use repeval_core::text::choose_from;
use repeval_core::{
    Condition, Extras, Function, Label, Labels, Message, OutputMode, Prompt, Schema, Setup, Split,
    Task, Word,
};
use repeval_scorer::{Shape, known_part};
use serde_json::Value;

use crate::bundle::bundle;
use crate::families::{FamilySource, Form};
use crate::files::Files;
use crate::problem::{Log, Place};
use crate::records::{Layout, Record, respell, scalar_text};
use crate::templates::Data;
use crate::{extras, schemas};

pub(crate) const KEYS: [&str; 14] = [
    "schema",
    "messages",
    "attachments",
    "expect_calls",
    "id",
    "input",
    "expect",
    "decision",
    "group",
    "tags",
    "split",
    "documents",
    "tools",
    "note",
];

/// How a table of tasks is read.
pub(crate) fn layout<'a>(shape: Option<Shape<'a>>, inputs: &'a [String]) -> Layout<'a> {
    Layout {
        key: "id",
        own: &["id", "group", "decision", "split", "attachments"],
        shape,
        inputs,
        fields_are_labels: false,
    }
}

pub(crate) struct Loaded {
    pub(crate) task: Task,
    pub(crate) place: Place,
    /// In place of the family's. It has not been compiled.
    pub(crate) own_schema: Option<Arc<Schema>>,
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
    if family.tasks.as_ref()?.label_columns.is_some() && !record.has("input") {
        record.error("the table has no column of input; add one, such as `text`");
        return None;
    }
    let input = record
        .require("input")
        .take("input")
        .and_then(|input| record.check(resolve_input(input, files)));
    let mut tags = family.tags.clone();
    for (name, value) in record.object("tags") {
        let text = record.check(
            scalar_text(&value).ok_or_else(|| format!("the tag `{name}` must be text or a number")),
        );
        tags.extend(text.map(|text| (name, text)));
    }
    let (tools_withheld, own_tools) = match record.take("tools") {
        Some(Value::Array(tools)) => (tools.is_empty(), extras::tool_specs(&record, tools)),
        Some(Value::Bool(offered)) => (!offered, Vec::new()),
        None => (false, Vec::new()),
        Some(_) => record.check(Err(
            "`tools` must be a list of tools, or false to withhold the family's".to_owned(),
        ))?,
    };
    let answers_by_calls = conditions
        .iter()
        .any(|condition| condition.output == Some(OutputMode::ToolCalls));
    let functions = Function::all(
        if own_tools.is_empty() && answers_by_calls && !tools_withheld {
            family.tools.clone()
        } else {
            own_tools
        },
    );
    record.check(match (answers_by_calls, functions.is_empty()) {
        (true, true) => Err("under output = \"tool_calls\", a task needs `tools` to offer".to_owned()),
        (true, false) if record.has("expect") || record.has("schema") => {
            Err("under output = \"tool_calls\", a task has `expect_calls` in place of `expect` and `schema`".to_owned())
        }
        (false, no_tools) if !no_tools || record.has("expect_calls") => {
            Err("a task's own `tools` and `expect_calls` need a condition with output = \"tool_calls\"".to_owned())
        }
        _ => Ok(()),
    })?;
    let own_schema = match record.take("schema") {
        Some(Value::String(name)) => Some(schemas::parse(&record.place, &name, files, log)?),
        Some(schema) => Some(record.check(bundle(schema, "-", files))?),
        // The tools' parameters are the contract.
        None => answers_by_calls.then_some(true.into()),
    };
    let own_schema = own_schema.map(|schema| Arc::new(Schema::new(schema)));
    let mut task = Task {
        family: family.family.name.clone(),
        group: record.name("group"),
        split: record
            .name("split")
            .and_then(|split| record.check(Split::parse_or_hint(&split)))
            .unwrap_or_default(),
        tags,
        documents: record.object("documents"),
        tools_withheld,
        extras: Extras {
            history: extras::history(&mut record),
            attachments: extras::attachments(&mut record, files),
            functions,
        },
        labels: labels(&mut record, &Labels::default()),
        id: id?,
        input: input?,
    };
    let prompt = |(form, condition): (&Option<Rc<Form>>, &Condition)| {
        let form = form.as_ref()?;
        let missing = || {
            format!(
                "`schema` is missing from the family `{}`; give it there, in [defaults] or on each task",
                task.family
            )
        };
        let schema = own_schema
            .as_ref()
            .or(form.contract.as_ref().map(|contract| contract.schema()));
        record.check(prompt(
            family,
            form,
            &task,
            condition,
            log.check(&family.place, schema.ok_or_else(missing))?,
        ))
    };
    let prompts: Vec<_> = family.forms.iter().zip(conditions).map(prompt).collect();
    let prompts: Option<Vec<_>> = prompts.into_iter().collect();
    let mut contracts: Vec<_> = prompts
        .iter()
        .flatten()
        .map(|prompt| &prompt.setup.schema)
        .collect();
    contracts.dedup_by_key(|schema| Arc::as_ptr(schema));
    let shapes: Vec<_> = contracts
        .into_iter()
        .map(|schema| Shape::of(&schema.value))
        .collect();
    record.check(respell(&mut task.labels, &shapes));
    if let Some(prompts) = prompts
        .as_ref()
        .filter(|_| family.family.skip_unknown_labels)
    {
        record.check(drop_idle_labels(&mut task.labels, prompts, conditions));
    }
    Some(Loaded {
        task,
        place: record.place,
        own_schema,
        prompts,
    })
}

/// Labels that no condition's schema knows are dropped. It is a mistake if only some know none of them.
fn drop_idle_labels(
    labels: &mut Labels,
    prompts: &[Prompt],
    conditions: &[Condition],
) -> Result<(), String> {
    let is_idle: Vec<_> = prompts
        .iter()
        .map(|prompt| has_only_unknown_labels(labels, &prompt.setup.schema))
        .collect();
    let Some((condition, _)) = conditions
        .iter()
        .zip(&is_idle)
        .find(|(_, is_idle)| **is_idle)
    else {
        return Ok(());
    };
    if is_idle.contains(&false) {
        return Err(format!(
            "under `{}` the schema has none of this task's labelled fields, so any answer would pass there; \
             label one that it has",
            condition.name
        ));
    }
    labels.expect = None;
    Ok(())
}

/// Where every label is skipped, nothing is judged, and that must not count as a pass.
pub(crate) fn has_only_unknown_labels(labels: &Labels, schema: &Schema) -> bool {
    labels.expect.iter().any(|expect| {
        Label::parse(expect)
            .is_ok_and(|label| known_part(label, &Shape::of(&schema.value)).is_none())
    })
}

/// The record's labels, with `kept` standing for those that it does not mention.
pub(crate) fn labels(record: &mut Record<'_>, kept: &Labels) -> Labels {
    let decision = if record.has("decision") {
        record.name("decision")
    } else {
        kept.decision.clone()
    };
    let expect = ["expect_calls", "expect"]
        .into_iter()
        .find(|key| record.has(key))
        .map_or_else(|| kept.expect.clone(), |key| record.take(key));
    let is_sound = |expect: &Value| record.check(Label::parse(expect)).is_some();
    // An `expect` without keys judges nothing, and must not count as a pass.
    let says_something =
        |expect: &Value| expect.as_object().is_none_or(|fields| !fields.is_empty());
    Labels {
        expect: expect.filter(is_sound).filter(says_something),
        decision,
    }
}

fn resolve_input(value: Value, files: &Files) -> Result<Value, String> {
    const OPERATORS: [&str; 2] = ["$file", "$literal"];
    let mut fields = match value {
        Value::Array(items) => {
            return items
                .into_iter()
                .map(|item| resolve_input(item, files))
                .collect();
        }
        Value::Object(fields) => fields,
        scalar => return Ok(scalar),
    };
    let Some(operator) = fields.keys().find(|key| key.starts_with('$')).cloned() else {
        return fields
            .into_iter()
            .map(|(key, value)| Ok((key, resolve_input(value, files)?)))
            .collect();
    };
    match (
        operator.as_str(),
        fields.swap_remove(&operator).unwrap_or_default(),
    ) {
        (unknown, _) if !OPERATORS.contains(&unknown) => Err(format!(
            "input: `{unknown}` is not an operator (wrap real keys that start with $ in `$literal`); {}",
            choose_from(unknown, OPERATORS)
        )),
        _ if !fields.is_empty() => Err(format!(
            "input: `{operator}` must be the only key of its object"
        )),
        ("$literal", value) => Ok(value),
        (_, Value::String(name)) => Ok(files.source(&name)?.text.into()),
        _ => Err("input: `$file` takes a path, relative to the manifest".to_owned()),
    }
}

fn prompt(
    family: &FamilySource,
    form: &Form,
    task: &Task,
    condition: &Condition,
    schema: &Arc<Schema>,
) -> Result<Prompt, String> {
    let (data, extras) = (
        Data::new(&task.input, &condition.vars, &schema.text),
        &task.extras,
    );
    let turns = form
        .preamble
        .iter()
        .map(|(role, template)| Ok(Message::text(*role, template.render(&data)?)));
    let preamble = turns
        .chain(extras.history.iter().cloned().map(Ok))
        .collect::<Result<_, String>>()?;
    let tools = match extras.functions.as_slice() {
        [] if task.tools_withheld => Vec::new(),
        [] => family.tools.clone(),
        functions => functions.iter().map(Function::as_sent).collect(),
    };
    let message = Message::with_files(&extras.attachments, form.prompt.render(&data)?);
    Ok(Prompt {
        setup: Arc::new(Setup {
            preamble,
            schema: schema.clone(),
            tools,
        }),
        message,
    })
}
