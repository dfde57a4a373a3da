//! What the simulator can answer with: replies in each API's form, errors, and broken connections.

use std::time::Duration;

use serde_json::{Value, json};

use crate::Request;

pub const MODEL: &str = "simulated";

#[derive(Clone)]
pub struct Response {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) body: Vec<u8>,
    pub(crate) delay: Duration,
    pub(crate) delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Delivery {
    Whole,
    /// The connection closes before any answer.
    Dropped,
    /// The connection closes half way through the body.
    Cut,
    /// The body never ends, though whitespace keeps coming.
    Stalled,
}

impl Response {
    pub fn raw(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
            delay: Duration::ZERO,
            delivery: Delivery::Whole,
        }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::raw(status, body.to_string())
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(
            status,
            &json!({ "error": { "message": message, "type": "simulated_error" } }),
        )
    }

    /// A Chat Completions reply of 100 tokens in and 20 out.
    pub fn chat(message: Value, finish_reason: &str) -> Self {
        let choices = json!([{ "index": 0, "message": message, "finish_reason": finish_reason }]);
        let usage = json!({ "prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120 });
        Self::json(
            200,
            &json!({ "id": "sim", "object": "chat.completion", "model": MODEL, "choices": choices, "usage": usage }),
        )
    }

    pub fn dropped() -> Self {
        Self {
            delivery: Delivery::Dropped,
            ..Self::raw(200, "")
        }
    }

    pub fn stalled() -> Self {
        Self {
            delivery: Delivery::Stalled,
            ..Self::raw(200, "")
        }
    }

    pub fn cut_short(self) -> Self {
        Self {
            delivery: Delivery::Cut,
            ..self
        }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Its status and its body.
    pub fn into_json(self) -> (u16, Value) {
        (
            self.status,
            serde_json::from_slice(&self.body).unwrap_or_default(),
        )
    }

    /// Sets one top-level field of a JSON body.
    pub fn with(mut self, field: &str, value: Value) -> Self {
        let mut body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        body[field] = value;
        self.body = body.to_string().into();
        self
    }
}

impl Request {
    /// A reply with this text, in the form of the API that was called.
    pub fn reply(&self, text: impl ToString) -> Response {
        self.turn(Some(text.to_string()), &[])
    }

    /// A reply that calls these tools, each a name and its arguments.
    pub fn call_tools(&self, calls: &[(&str, Value)]) -> Response {
        self.turn(None, calls)
    }

    fn turn(&self, text: Option<String>, calls: &[(&str, Value)]) -> Response {
        let parts = |text_part: &dyn Fn(&String) -> Value,
                     call_part: &dyn Fn(String, &str, &Value) -> Value|
         -> Vec<Value> {
            let calls = calls.iter().enumerate().map(|(index, (name, arguments))| {
                call_part(format!("call_{index}"), name, arguments)
            });
            text.iter().map(text_part).chain(calls).collect()
        };
        let usage = json!({ "input_tokens": 100, "output_tokens": 20 });
        let body = if self.path.ends_with("/messages") {
            let content = parts(
                &|text| json!({ "type": "text", "text": text }),
                &|id, name, input| json!({ "type": "tool_use", "id": id, "name": name, "input": input }),
            );
            let stop = if calls.is_empty() {
                "end_turn"
            } else {
                "tool_use"
            };
            json!({ "type": "message", "role": "assistant", "model": MODEL, "content": content, "stop_reason": stop, "usage": usage })
        } else if self.path.ends_with("/responses") {
            let message = |text: &String| json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] });
            let output = parts(
                &message,
                &|id, name, arguments| json!({ "type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string() }),
            );
            json!({ "object": "response", "model": MODEL, "status": "completed", "output": output, "usage": usage })
        } else if self.path.ends_with(":generateContent") {
            let parts = parts(
                &|text| json!({ "text": text }),
                &|_, name, args| json!({ "functionCall": { "name": name, "args": args }, "thoughtSignature": "c2ltdWxhdGVk" }),
            );
            let candidates =
                json!([{ "content": { "role": "model", "parts": parts }, "finishReason": "STOP" }]);
            json!({ "candidates": candidates, "modelVersion": MODEL, "usageMetadata": { "promptTokenCount": 100, "candidatesTokenCount": 20 } })
        } else if text.is_some() {
            return Response::chat(json!({ "role": "assistant", "content": text }), "stop");
        } else {
            let calls = parts(&|_| Value::Null, &|id, name, arguments| {
                let arguments = arguments
                    .as_str()
                    .map_or_else(|| arguments.to_string(), str::to_owned);
                json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } })
            });
            return Response::chat(
                json!({ "role": "assistant", "content": null, "tool_calls": calls }),
                "tool_calls",
            );
        };
        Response::json(200, &body)
    }
}
