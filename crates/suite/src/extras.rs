//! The keys that few tasks have: `messages`, `attachments` and their own `tools`.

use repeval_core::{Attachment, MediaType, Message, Role, ToolSpec, Word};
use serde_json::{Value, json};

use crate::files::Files;
use crate::records::Record;

/// No provider takes a larger file inside a request.
const MAX_ATTACHMENT_BYTES: usize = 32 << 20;

/// The text is sent as it is, and is no template.
pub(crate) fn history(task: &mut Record<'_>) -> Vec<Message> {
    let turns = task.list("messages").unwrap_or_default();
    let turn = |turn: Value| {
        let mut turn = task.nested(turn, "a message", &["role", "content"])?;
        let role = turn
            .require("role")
            .name("role")
            .map(|role| Role::parse(&role).filter(|role| *role != Role::Tool));
        let role = turn.check(
            role?.ok_or_else(|| "a message's `role` is system, user or assistant".to_owned()),
        );
        Some(Message::text(
            role?,
            turn.require("content").name("content")?,
        ))
    };
    turns.into_iter().filter_map(turn).collect()
}

pub(crate) fn attachments(task: &mut Record<'_>, files: &Files) -> Vec<Attachment> {
    let listed = match task.take("attachments") {
        Some(Value::Array(items)) => items,
        Some(Value::String(cell)) if !files.exists(&cell) => {
            cell.split(';').map(|path| path.trim().into()).collect()
        }
        one => one.into_iter().collect(),
    };
    let attachment = |item: Value| {
        let item = if item.is_string() {
            json!({ "path": item })
        } else {
            item
        };
        let mut item = task.nested(item, "an attachment", &["path", "media_type"])?;
        let (path, stated) = (item.require("path").name("path")?, item.name("media_type"));
        let (file, bytes) = item.check(files.freeze(&path))?;
        let media_type = item.check(match (MediaType::of(&bytes), stated) {
            _ if bytes.len() > MAX_ATTACHMENT_BYTES => {
                Err(format!("`{path}` is over {} MiB; make it smaller", MAX_ATTACHMENT_BYTES >> 20))
            }
            (None, _) => Err(format!(
                "`{path}` is not a PNG, JPEG, WebP, GIF or PDF file; for text, use {{\"$file\": …}} in `input`"
            )),
            (Some(found), Some(stated)) if found.as_str() != stated => {
                Err(format!("`{path}` is {found}, not {stated}; mend its `media_type`"))
            }
            (Some(found), _) => Ok(found),
        })?;
        Some(Attachment {
            sha256: file.sha256,
            media_type,
            bytes: bytes.len() as u64,
        })
    };
    listed.into_iter().filter_map(attachment).collect()
}

/// Each may be in the form of any vendor's API.
pub(crate) fn tool_specs(task: &Record<'_>, tools: Vec<Value>) -> Vec<ToolSpec> {
    let spec = |tool: Value| {
        let tool = tool.get("function").cloned().unwrap_or(tool);
        let mut tool = task.nested(
            tool,
            "a tool",
            &[
                "name",
                "description",
                "parameters",
                "input_schema",
                "type",
                "strict",
            ],
        )?;
        Some(ToolSpec {
            description: tool
                .take("description")
                .and_then(|text| text.as_str().map(str::to_owned)),
            parameters: tool
                .take("parameters")
                .or(tool.take("input_schema"))
                .unwrap_or(json!({ "type": "object", "properties": {} })),
            name: tool.require("name").name("name")?,
        })
    };
    let specs: Vec<_> = tools.into_iter().filter_map(spec).collect();
    for (index, spec) in specs.iter().enumerate() {
        if specs[..index]
            .iter()
            .any(|earlier| earlier.name == spec.name)
        {
            task.error(format!("two tools are named `{}`; rename one", spec.name));
        }
    }
    specs
}
