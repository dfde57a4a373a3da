//! Amazon Bedrock's Converse API.

use repeval_core::{ANSWER_TOOL, MediaType, OutputMode, Part, Reply, Role, ToolCall, Usage, Word};
use serde_json::{Value, json};

use super::ending::{NoReply, check_fields, ended_by, settle_tool_calls};
use super::fields::{items, joined_text, text, tokens, tool_call};
use super::request::{Demand, OfferedTool, Request};

/// The fields of the blocks that hold no answer but text.
const TEXT_BLOCK_FIELDS: [&str; 2] = ["text", "reasoningContent"];
/// Other models refuse a tool's result that has a `status`.
const IDS_THAT_TAKE_A_STATUS: [&str; 2] = ["anthropic.", "amazon.nova"];

pub(super) fn encode(request: &Request<'_>) -> Value {
    let mut body = json!({});
    if let Some(system) = request.system_text() {
        body["system"] = json!([{ "text": system }]);
    }
    body["messages"] = encode_turns(request).into();
    request.set_sampling(&mut body["inferenceConfig"]);
    if request.mode == OutputMode::JsonSchema {
        // This API takes the schema as text.
        let schema = json!({ "name": "answer", "schema": request.schema.to_string() });
        let format = json!({ "type": "json_schema", "structure": { "jsonSchema": schema } });
        body["outputConfig"]["textFormat"] = format;
    }
    let tools = request.offered_tools();
    if !tools.is_empty() {
        body["toolConfig"]["tools"] = tools.iter().map(encode_tool).collect();
    }
    if let Some(choice) = tool_choice(request) {
        body["toolConfig"]["toolChoice"] = choice;
    }
    body
}

fn tool_choice(request: &Request<'_>) -> Option<Value> {
    match request.demand() {
        Demand::Nothing => None,
        Demand::Answer => Some(json!({ "tool": { "name": ANSWER_TOOL } })),
        Demand::AnyTool => Some(json!({ "any": {} })),
    }
}

fn encode_tool(tool: &OfferedTool<'_>) -> Value {
    let mut spec = json!({ "name": tool.name });
    // An empty description is refused.
    if let Some(description) = tool.description.filter(|words| !words.is_empty()) {
        spec["description"] = description.into();
    }
    spec["inputSchema"] = json!({ "json": tool.parameters });
    if tool.strict {
        spec["strict"] = true.into();
    }
    json!({ "toolSpec": spec })
}

/// The roles must take turns, so neighbouring messages of one role become one.
fn encode_turns(request: &Request<'_>) -> Vec<Value> {
    let id = &request.model.model;
    let mut blocks = Blocks {
        takes_a_status: IDS_THAT_TAKE_A_STATUS.iter().any(|part| id.contains(part)),
        documents: 0,
    };
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in request.turns() {
        let role = match message.role {
            Role::Assistant => "assistant",
            _ => "user",
        };
        let content = blocks.encode(&message.parts);
        match turns.last_mut() {
            Some((last_role, earlier)) if *last_role == role => earlier.extend(content),
            _ => turns.push((role, content)),
        }
    }
    turns
        .into_iter()
        .map(|(role, content)| json!({ "role": role, "content": content }))
        .collect()
}

/// Encodes the parts of one request's messages.
struct Blocks {
    takes_a_status: bool,
    /// How many have been encoded, since each needs a name of its own.
    documents: usize,
}

impl Blocks {
    fn encode(&mut self, parts: &[Part]) -> Vec<Value> {
        let mut blocks = Vec::new();
        for part in parts {
            match part {
                Part::Text(text) => blocks.push(json!({ "text": text })),
                Part::File(file) => blocks.push(self.encode_file(file.media_type, file.mark())),
                Part::Echo(content) => blocks.extend(items(content).filter(is_filled).cloned()),
                Part::ToolResult {
                    call_id,
                    content,
                    is_error,
                    ..
                } => {
                    let mut result = json!({ "toolUseId": call_id });
                    result["content"] = json!([{ "text": content }]);
                    if *is_error && self.takes_a_status {
                        result["status"] = "error".into();
                    }
                    blocks.push(json!({ "toolResult": result }));
                }
            }
        }
        blocks
    }

    fn encode_file(&mut self, media_type: MediaType, data: String) -> Value {
        let source = json!({ "bytes": data });
        if let Some(format) = media_type.as_str().strip_prefix("image/") {
            return json!({ "image": { "format": format, "source": source } });
        }
        self.documents += 1;
        let name = format!("document {}", self.documents);
        json!({ "document": { "format": "pdf", "name": name, "source": source } })
    }
}

/// A model may write a blank text beside a call, but the API does not take that block back.
fn is_filled(block: &&Value) -> bool {
    let text = block["text"].as_str();
    text.is_none_or(|text| !text.trim().is_empty())
}

pub(super) fn decode(body: &Value) -> Result<Reply, NoReply> {
    let mut reply = ended_by(text(&body["stopReason"]).as_deref())?;
    let content = content_of(body);
    if !content.is_array() && reply.is_whole() && !reply.malformed {
        return Err(NoReply::Absent);
    }
    reply.text = joined_text(items(content));
    reply.tool_calls = tool_calls(content);
    check_fields(&reply, content, &TEXT_BLOCK_FIELDS)?;
    Ok(settle_tool_calls(reply, content))
}

/// The blocks of the model's turn.
pub(super) fn content_of(body: &Value) -> &Value {
    &body["output"]["message"]["content"]
}

/// Those that the server has run by itself are not for us to answer.
fn tool_calls(content: &Value) -> Vec<ToolCall> {
    items(content)
        .map(|block| &block["toolUse"])
        .filter(|call| call.is_object() && call["type"] != "server_tool_use")
        .map(|call| tool_call(&call["toolUseId"], &call["name"], &call["input"]))
        .collect()
}

pub(super) fn usage(body: &Value) -> Option<Usage> {
    let usage = &body["usage"];
    let uncached_tokens = tokens(&usage["inputTokens"])?;
    let cache_read_tokens = tokens(&usage["cacheReadInputTokens"]).unwrap_or(0);
    let cache_write_tokens = tokens(&usage["cacheWriteInputTokens"]).unwrap_or(0);
    Some(Usage {
        input_tokens: uncached_tokens + cache_read_tokens + cache_write_tokens,
        output_tokens: tokens(&usage["outputTokens"])?,
        cache_read_tokens,
        cache_write_tokens,
        reasoning_tokens: 0,
    })
}
