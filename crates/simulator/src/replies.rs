//! A model's replies, in the form of each API.

use serde_json::{Value, json};

use crate::{Request, Response};

/// The model that every reply names.
pub const MODEL: &str = "simulated";

const INPUT_TOKENS: u64 = 100;
const OUTPUT_TOKENS: u64 = 20;

/// What the model says, before it is put in an API's form.
enum Turn<'a> {
    Text(String),
    Calls(Vec<Call<'a>>),
}

struct Call<'a> {
    id: String,
    name: &'a str,
    arguments: &'a Value,
}

impl Request {
    /// A reply with this text, in the form of the API that was called.
    pub fn reply(&self, text: impl ToString) -> Response {
        self.respond_with(&Turn::Text(text.to_string()))
    }

    /// A reply that calls these tools, each a name and its arguments.
    pub fn call_tools(&self, calls: &[(&str, Value)]) -> Response {
        let mut numbered = Vec::new();
        for (index, (name, arguments)) in calls.iter().enumerate() {
            numbered.push(Call {
                id: format!("call_{index}"),
                name,
                arguments,
            });
        }
        self.respond_with(&Turn::Calls(numbered))
    }

    fn respond_with(&self, turn: &Turn<'_>) -> Response {
        if self.path.ends_with("/messages") || self.path.ends_with(":rawPredict") {
            anthropic_reply(turn)
        } else if self.path.ends_with("/responses") {
            responses_reply(turn)
        } else if self.path.ends_with(":generateContent") {
            gemini_reply(turn)
        } else if self.path.ends_with("/converse") {
            converse_reply(turn)
        } else {
            chat_reply(turn)
        }
    }
}

impl Response {
    /// A Chat Completions reply of 100 tokens in and 20 out.
    pub fn chat(message: Value, finish_reason: &str) -> Self {
        let body = json!({
            "id": "sim",
            "object": "chat.completion",
            "model": MODEL,
            "choices": [{ "index": 0, "message": message, "finish_reason": finish_reason }],
            "usage": {
                "prompt_tokens": INPUT_TOKENS,
                "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
            },
        });
        Self::json(200, &body)
    }
}

fn chat_reply(turn: &Turn<'_>) -> Response {
    match turn {
        Turn::Text(text) => Response::chat(json!({ "role": "assistant", "content": text }), "stop"),
        Turn::Calls(calls) => {
            let calls: Value = calls.iter().map(chat_call).collect();
            let message = json!({ "role": "assistant", "content": null, "tool_calls": calls });
            Response::chat(message, "tool_calls")
        }
    }
}

fn chat_call(call: &Call<'_>) -> Value {
    // A string is sent as it is, so that a test can send arguments that are not JSON.
    let arguments = match call.arguments {
        Value::String(text) => text.clone(),
        value => value.to_string(),
    };
    json!({
        "id": call.id,
        "type": "function",
        "function": { "name": call.name, "arguments": arguments },
    })
}

fn responses_reply(turn: &Turn<'_>) -> Response {
    let output = match turn {
        Turn::Text(text) => json!([{
            "type": "message",
            "role": "assistant",
            "content": [{ "type": "output_text", "text": text }],
        }]),
        Turn::Calls(calls) => calls.iter().map(responses_call).collect(),
    };
    let body = json!({
        "object": "response",
        "model": MODEL,
        "status": "completed",
        "output": output,
        "usage": { "input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS },
    });
    Response::json(200, &body)
}

fn responses_call(call: &Call<'_>) -> Value {
    json!({
        "type": "function_call",
        "call_id": call.id,
        "name": call.name,
        "arguments": call.arguments.to_string(),
    })
}

fn anthropic_reply(turn: &Turn<'_>) -> Response {
    let content = match turn {
        Turn::Text(text) => json!([{ "type": "text", "text": text }]),
        Turn::Calls(calls) => calls.iter().map(anthropic_call).collect(),
    };
    let stop_reason = match turn {
        Turn::Calls(calls) if !calls.is_empty() => "tool_use",
        _ => "end_turn",
    };
    let body = json!({
        "type": "message",
        "role": "assistant",
        "model": MODEL,
        "content": content,
        "stop_reason": stop_reason,
        "usage": { "input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS },
    });
    Response::json(200, &body)
}

fn anthropic_call(call: &Call<'_>) -> Value {
    json!({ "type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments })
}

fn gemini_reply(turn: &Turn<'_>) -> Response {
    let parts = match turn {
        Turn::Text(text) => json!([{ "text": text }]),
        Turn::Calls(calls) => calls.iter().map(gemini_call).collect(),
    };
    let body = json!({
        "candidates": [{ "content": { "role": "model", "parts": parts }, "finishReason": "STOP" }],
        "modelVersion": MODEL,
        "usageMetadata": {
            "promptTokenCount": INPUT_TOKENS,
            "candidatesTokenCount": OUTPUT_TOKENS,
        },
    });
    Response::json(200, &body)
}

fn gemini_call(call: &Call<'_>) -> Value {
    json!({
        "functionCall": { "name": call.name, "args": call.arguments },
        // "simulated" in Base64. A client must send it back as it is.
        "thoughtSignature": "c2ltdWxhdGVk",
    })
}

fn converse_reply(turn: &Turn<'_>) -> Response {
    let (content, stop_reason) = match turn {
        Turn::Text(text) => (json!([{ "text": text }]), "end_turn"),
        Turn::Calls(calls) => (calls.iter().map(converse_call).collect(), "tool_use"),
    };
    let body = json!({
        "output": { "message": { "role": "assistant", "content": content } },
        "stopReason": stop_reason,
        "usage": { "inputTokens": INPUT_TOKENS, "outputTokens": OUTPUT_TOKENS },
    });
    Response::json(200, &body)
}

fn converse_call(call: &Call<'_>) -> Value {
    json!({ "toolUse": { "toolUseId": call.id, "name": call.name, "input": call.arguments } })
}
