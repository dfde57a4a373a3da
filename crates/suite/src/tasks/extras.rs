//! What few tasks send beside their prompt: earlier `messages`, and `attachments`.

use repeval_core::{Attachment, MediaType, Message, Role, Word};
use serde_json::{Value, json};

use crate::files::{Files, MIB};
use crate::records::{Keys, Record};

const MESSAGE_KEYS: Keys = Keys::Only(&["role", "content"]);
const ATTACHMENT_KEYS: Keys = Keys::Only(&["path", "media_type"]);

/// No provider takes a larger file inside a request.
const MAX_ATTACHMENT_BYTES: usize = 32 * MIB;

/// The text is sent as it is, and is no template.
pub(super) fn read_history(task: &mut Record<'_>) -> Vec<Message> {
    let messages = task.list("messages").unwrap_or_default();
    messages
        .into_iter()
        .filter_map(|message| read_message(task, message))
        .collect()
}

fn read_message(task: &Record<'_>, message: Value) -> Option<Message> {
    let mut message = task.nested(message, "a message", MESSAGE_KEYS)?;
    let role = message.require("role").name("role")?;
    let Some(role) = Role::parse(&role).filter(|role| *role != Role::Tool) else {
        message.error("a message's `role` is system, user or assistant");
        return None;
    };
    let content = message.require("content").name("content")?;
    Some(Message::text(role, content))
}

pub(super) fn read_attachments(task: &mut Record<'_>, files: &Files) -> Vec<Attachment> {
    let items = match task.take("attachments") {
        None => Vec::new(),
        Some(Value::Array(items)) => items,
        // A table's cell parts its paths by semicolons, which a file's name may have too.
        Some(Value::String(cell)) if !files.exists(&cell) => {
            cell.split(';').map(|path| path.trim().into()).collect()
        }
        Some(only) => vec![only],
    };
    items
        .into_iter()
        .filter_map(|item| read_attachment(task, item, files))
        .collect()
}

/// `item` is a path, or an object with one.
fn read_attachment(task: &Record<'_>, mut item: Value, files: &Files) -> Option<Attachment> {
    if item.is_string() {
        item = json!({ "path": item });
    }
    let mut item = task.nested(item, "an attachment", ATTACHMENT_KEYS)?;
    let path = item.require("path").name("path")?;
    let stated_type = item.name("media_type");
    let content = item.check(files.freeze(&path))?;
    let media_type = item.check(media_type_of(&content.bytes, path, stated_type))?;
    Some(Attachment {
        sha256: content.file.sha256,
        media_type,
        bytes: content.bytes.len() as u64,
    })
}

#[derive(Debug, thiserror::Error)]
enum AttachmentError {
    #[error("`{path}` is over {} MiB; make it smaller", MAX_ATTACHMENT_BYTES / MIB)]
    TooLarge { path: String },
    #[error(
        "`{path}` is not a PNG, JPEG, WebP, GIF or PDF file; for text, use {{\"$file\": …}} in \
         `input`"
    )]
    UnknownType { path: String },
    #[error("`{path}` is {found}, not {stated}; mend its `media_type`")]
    WrongType {
        path: String,
        found: MediaType,
        stated: String,
    },
}

/// The type that the bytes show, if a provider could take them.
fn media_type_of(
    bytes: &[u8],
    path: String,
    stated: Option<String>,
) -> Result<MediaType, AttachmentError> {
    if bytes.len() > MAX_ATTACHMENT_BYTES {
        return Err(AttachmentError::TooLarge { path });
    }
    let Some(found) = MediaType::of(bytes) else {
        return Err(AttachmentError::UnknownType { path });
    };
    if let Some(stated) = stated
        && stated != found.as_str()
    {
        return Err(AttachmentError::WrongType {
            path,
            found,
            stated,
        });
    }
    Ok(found)
}
