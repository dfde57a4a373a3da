//! The events of Anthropic's Messages API.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::merge::{append, overwrite, put_objects, take_object};
use super::{Fields, Fold, index_of, kind_of};

#[derive(Default)]
pub(super) struct Message {
    fields: Fields,
    usage: Fields,
    blocks: BTreeMap<u64, Fields>,
    has_ended: bool,
}

impl Fold for Message {
    fn add(&mut self, mut event: Fields) {
        let index = index_of(&event).unwrap_or(0);
        match kind_of(&event) {
            "message_start" => {
                self.fields = take_object(&mut event, "message");
                self.usage = take_object(&mut self.fields, "usage");
                // Only the count at the end is true.
                self.usage.shift_remove("output_tokens");
            }
            "content_block_start" => {
                let block = take_object(&mut event, "content_block");
                self.blocks.insert(index, block);
            }
            "content_block_delta" => {
                let delta = block_fields(take_object(&mut event, "delta"));
                append(self.blocks.entry(index).or_default(), delta);
            }
            "message_delta" => {
                overwrite(&mut self.fields, take_object(&mut event, "delta"));
                overwrite(&mut self.usage, take_object(&mut event, "usage"));
                self.has_ended |= self.fields.get("stop_reason").is_some_and(Value::is_string);
            }
            "message_stop" => self.has_ended = true,
            // A plain body, after comments that kept the connection open.
            "message" => {
                self.fields = event;
                self.has_ended = true;
            }
            _ => {}
        }
    }

    fn has_ended(&self) -> bool {
        self.has_ended
    }

    fn into_body(mut self) -> Fields {
        let blocks = self.blocks.into_values().map(with_parsed_input);
        put_objects(&mut self.fields, "content", blocks);
        if !self.usage.is_empty() {
            self.fields.insert("usage".into(), self.usage.into());
        }
        self.fields
    }
}

/// A delta, under the names that its block has for the same things.
fn block_fields(mut delta: Fields) -> Fields {
    delta.shift_remove("type");
    if let Some(citation) = delta.shift_remove("citation") {
        delta.insert("citations".into(), json!([citation]));
    }
    delta
}

/// Input that is not JSON stays text, to be judged as the model wrote it.
fn with_parsed_input(mut block: Fields) -> Fields {
    if let Some(Value::String(written)) = block.shift_remove("partial_json")
        && !written.is_empty()
    {
        let parsed = serde_json::from_str(&written).map(Value::Object);
        block.insert("input".into(), parsed.unwrap_or(written.into()));
    }
    block
}
