//! One reply that was made elsewhere, with what is known of its task. What a file does not say
//! stays `None`, since nothing may be invented for it.

use std::collections::BTreeMap;

use repeval_core::{Message, ToolCall, Usd};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub struct ImportRecord {
    /// Its line or row, or in a log its place among the samples. From 1.
    pub number: u64,
    /// The task's. By default it is `number`.
    pub id: Option<String>,
    pub family: Option<String>,
    /// By default it is the file's name.
    pub model: Option<String>,
    pub condition: Option<String>,
    /// Anything that tells repeats apart. By default their order does.
    pub repeat: Option<String>,
    pub output: Option<RecordedOutput>,
    /// Those that came with a text. A provider's whole response has its own.
    pub tool_calls: Vec<ToolCall>,
    /// What was sent, in order. Empty where that is not known.
    pub messages: Vec<Message>,
    pub task: RecordedTask,
    /// A verdict that was reached elsewhere.
    pub success: Option<bool>,
    /// Numbers that were worked out elsewhere. Each is finite.
    pub scores: BTreeMap<String, f64>,
    /// Why there is no reply.
    pub error: Option<String>,
    /// In the provider's or the harness's own word.
    pub finish_reason: Option<String>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<Usd>,
    pub latency_ms: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RecordedOutput {
    /// The reply's text. For an output that was recorded as a JSON value, that JSON as written.
    Text(String),
    /// The JSON of a provider's whole response, or of a line of its batch results.
    Response(String),
}

/// Each is as in a suite's task. Records of one task may each give any part of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordedTask {
    pub input: Option<Value>,
    pub expect: Option<Value>,
    pub expect_calls: Option<Value>,
    pub decision: Option<String>,
    pub schema: Option<Value>,
    pub group: Option<String>,
    pub tags: BTreeMap<String, String>,
}
