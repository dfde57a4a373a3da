//! Reads the calls of a model that was told of its tools in the prompt.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;
use repeval_core::{Reply, ToolCall, ToolCalling};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{MAX_REPLY_BYTES, outside_reasoning};
use crate::Case;
use crate::text::pattern;

/// Finds the name even in a call that is no JSON.
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["']name["']\s*:\s*["']([^"'\n]+)"#));
static FENCED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)^```[a-z]*(.*)```$"));

/// Any other key may be an argument in the wrong place, which must not be dropped unseen.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    name: String,
    /// As they were written, so that they are judged as a native call's are.
    #[serde(alias = "parameters")]
    arguments: Option<Box<RawValue>>,
}

impl Case<'_> {
    /// Under prompted calls, `reply` with the calls that its text holds. The text stays as it is.
    pub fn with_written_calls<'a>(&self, reply: &'a Reply) -> Cow<'a, Reply> {
        let was_told_of_tools = !self.form.tool_calling.is_native() && self.offers_tools();
        if !was_told_of_tools || !reply.tool_calls.is_empty() || reply.text.len() > MAX_REPLY_BYTES
        {
            return Cow::Borrowed(reply);
        }
        let said = outside_reasoning(&reply.text);
        let mut tool_calls = tagged_calls(&said);
        if tool_calls.is_empty() {
            tool_calls = self.bare_calls(said.trim()).unwrap_or_default();
        }
        for (index, call) in tool_calls.iter_mut().enumerate() {
            call.id = format!("call_{index}");
        }
        Cow::Owned(Reply {
            tool_calls,
            ..reply.clone()
        })
    }

    fn offers_tools(&self) -> bool {
        let has_tools_to_work_with = !self.task.tools_withheld && !self.family.tools.is_empty();
        has_tools_to_work_with || !self.task.extras.functions.is_empty()
    }

    /// A reply that is nothing but a call or a list of them, without tags.
    fn bare_calls(&self, text: &str) -> Option<Vec<ToolCall>> {
        let calls = read_calls(text)?;
        // Where tools are executed, the final output is JSON too, and may have a `name`.
        let calls_are_the_answer = !self.task.extras.functions.is_empty();
        let is_call =
            |call: &Written| call.arguments.is_some() && self.family.tools.contains(&call.name);
        if !calls_are_the_answer && !calls.iter().all(is_call) {
            return None;
        }
        Some(calls.into_iter().map(Written::into_call).collect())
    }
}

fn tagged_calls(mut text: &str) -> Vec<ToolCall> {
    let mut calls = Vec::new();
    while let Some((_, inside)) = text.split_once(ToolCalling::CALL_START) {
        let (block, rest) = inside.split_at(length_of_block(inside));
        text = rest;
        match read_calls(block.trim()) {
            Some(written) => calls.extend(written.into_iter().map(Written::into_call)),
            // Words that only mention the tag are no call.
            None if !block.contains('{') => {}
            None => calls.push(broken_call(block.trim())),
        }
    }
    calls
}

/// JSON is stepped over whole, since a tag inside one of its strings ends nothing.
fn length_of_block(text: &str) -> usize {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    if text.trim_start().starts_with(['{', '[']) && matches!(values.next(), Some(Ok(_))) {
        return values.byte_offset();
    }
    let next_call = text.find(ToolCalling::CALL_START).unwrap_or(text.len());
    let end = text[..next_call].find(ToolCalling::CALL_END);
    end.unwrap_or(next_call)
}

/// One call or a list of them, perhaps in a code fence.
fn read_calls(text: &str) -> Option<Vec<Written>> {
    let fenced = FENCED.captures(text).and_then(|groups| groups.get(1));
    let json = fenced.map_or(text, |inside| inside.as_str().trim());
    if json.starts_with('{') {
        return Some(vec![serde_json::from_str(json).ok()?]);
    }
    serde_json::from_str(json).ok()
}

/// With its tag, the block is no JSON, so it fails as a native call with such arguments does.
fn broken_call(block: &str) -> ToolCall {
    let name = NAME.captures(block).map(|groups| groups[1].to_owned());
    ToolCall {
        id: String::new(),
        name: name.unwrap_or_default(),
        arguments: format!("{}{block}", ToolCalling::CALL_START),
    }
}

impl Written {
    fn into_call(self) -> ToolCall {
        let written = self.arguments.as_deref().map_or("{}", RawValue::get);
        ToolCall {
            id: String::new(),
            name: self.name,
            // Some models write them as Chat Completions does, in a string.
            arguments: serde_json::from_str(written).unwrap_or_else(|_| written.to_owned()),
        }
    }
}
