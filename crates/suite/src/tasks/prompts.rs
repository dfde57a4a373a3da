//! What is sent for one task under one condition.

use std::sync::Arc;

use repeval_core::{Condition, Function, Message, Prompt, Schema, Setup, Task, ToolSpec};

use crate::manifest::forms::Form;
use crate::templates::{Data, RenderError};

pub(super) fn render(
    form: &Form,
    task: &Task,
    condition: &Condition,
    schema: &Arc<Schema>,
    family_tools: &[ToolSpec],
) -> Result<Prompt, RenderError> {
    let data = Data::new(&task.input, &condition.vars, &schema.text);

    let mut preamble = Vec::new();
    for turn in &form.preamble {
        preamble.push(Message::text(turn.role, turn.template.render(&data)?));
    }
    preamble.extend_from_slice(&task.extras.history);

    let text = form.prompt.render(&data)?;
    Ok(Prompt {
        setup: Arc::new(Setup {
            preamble,
            schema: schema.clone(),
            tools: offered_tools(task, family_tools),
        }),
        message: Message::with_files(&task.extras.attachments, text),
    })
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
