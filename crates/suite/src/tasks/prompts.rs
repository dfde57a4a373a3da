//! What is sent for one task under one condition.

use std::sync::Arc;

use repeval_core::{
    Condition, Function, Message, Prompt, Role, Schema, Setup, Task, ToolCalling, ToolSpec, json,
};

use crate::manifest::forms::Form;
use crate::templates::{Data, RenderError};

pub(super) fn render(
    form: &Form,
    task: &Task,
    condition: &Condition,
    schema: &Arc<Schema>,
    family_tools: &[ToolSpec],
) -> Result<Prompt, RenderError> {
    let mut tools = offered_tools(task, family_tools);
    let mut described_tools = String::new();
    if !condition.tool_calling.is_native() && !tools.is_empty() {
        described_tools = json::to_text(&std::mem::take(&mut tools));
    }
    let shown_schema = match form.text_at {
        Some(_) => "",
        None => &schema.text,
    };
    let data = Data::new(&task.input, &condition.vars, shown_schema, &described_tools);

    let mut preamble = Vec::new();
    for turn in &form.preamble {
        preamble.push(Message::text(turn.role, turn.template.render(&data)?));
    }
    preamble.extend_from_slice(&task.extras.history);
    if !described_tools.is_empty() && !form.templates().any(|template| template.uses_tools) {
        add_to_system(&mut preamble, ToolCalling::instructions(&described_tools));
    }

    let text = match &form.prompt {
        Some(template) => template.render(&data)?,
        None => String::new(),
    };
    Ok(Prompt {
        setup: Arc::new(Setup {
            preamble,
            schema: schema.clone(),
            tools,
        }),
        message: Message::with_files(&task.extras.attachments, text),
    })
}

/// Many chat templates take only one system message.
fn add_to_system(preamble: &mut Vec<Message>, words: String) {
    match preamble.first_mut() {
        Some(first) if first.role == Role::System => {
            *first = Message::text(Role::System, format!("{}\n\n{words}", first.joined_text()));
        }
        _ => preamble.insert(0, Message::text(Role::System, words)),
    }
}

fn offered_tools(task: &Task, family_tools: &[ToolSpec]) -> Vec<ToolSpec> {
    let functions = &task.extras.functions;
    if !functions.is_empty() {
        functions.iter().map(Function::as_sent).collect()
    } else if task.tools_withheld {
        Vec::new()
    } else {
        family_tools.to_vec()
    }
}
