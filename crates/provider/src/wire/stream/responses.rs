//! The events of OpenAI's Responses API, the last of which holds the whole response.

use serde_json::{Value, json};

use super::merge::{put_objects, take_object};
use super::{Fields, Fold, kind_of};

#[derive(Default)]
pub(super) struct Response {
    fields: Fields,
    items: Vec<Fields>,
    /// The text so far, once anything has been generated.
    text: Option<String>,
    has_ended: bool,
}

impl Fold for Response {
    fn add(&mut self, mut event: Fields) {
        match kind_of(&event) {
            "response.created" => self.fields = take_object(&mut event, "response"),
            "response.output_item.done" => self.items.push(take_object(&mut event, "item")),
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.fields = take_object(&mut event, "response");
                self.has_ended = true;
            }
            "response.output_text.delta" => {
                let delta = event.get("delta").and_then(Value::as_str);
                *self.text.get_or_insert_default() += delta.unwrap_or_default();
            }
            kind if kind.ends_with(".delta") => {
                self.text.get_or_insert_default();
            }
            // A plain body, after comments that kept the connection open.
            "" if event.contains_key("output") => {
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
        let first_item = self.fields.get("output").and_then(|output| output.get(0));
        if first_item.is_some() {
            return self.fields;
        }
        // A stream that fails before any item is done has been paid for all the same.
        if let Some(text) = self.text {
            let content = json!([{ "type": "output_text", "text": text }]);
            let output = json!([{ "type": "message", "content": content }]);
            self.fields.insert("output".into(), output);
        }
        put_objects(&mut self.fields, "output", self.items.into_iter());
        self.fields
    }
}
