//! Conversations and replies, in terms that no provider owns.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{ANSWER_TOOL, Attachment, Cause, Hasher, Imported, OutputMode, ToolRecord, Usage, Usd};

word! {
    pub enum Role { System, User, Assistant, Tool }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Text(String),
    File(Attachment),
    /// An assistant's turn as its provider sent it. Signatures in it must go back unchanged.
    Echo(Value),
    ToolResult {
        call_id: String,
        name: String,
        content: String,
        is_error: bool,
    },
}

impl Message {
    pub fn text(role: Role, text: impl Into<String>) -> Self {
        Self {
            role,
            parts: vec![Part::Text(text.into())],
        }
    }

    /// A user's turn. The files come first, as the vendors advise.
    pub fn with_files(files: &[Attachment], text: String) -> Self {
        let mut parts: Vec<_> = files.iter().cloned().map(Part::File).collect();
        parts.push(Part::Text(text));
        Self {
            role: Role::User,
            parts,
        }
    }

    pub fn files(&self) -> impl Iterator<Item = &Attachment> {
        self.parts.iter().filter_map(|part| match part {
            Part::File(file) => Some(file),
            _ => None,
        })
    }

    /// As the last message is where a family has no prompt.
    pub fn is_empty(&self) -> bool {
        matches!(self.parts.as_slice(), [Part::Text(text)] if text.is_empty())
    }

    /// The text parts, joined.
    pub fn joined_text(&self) -> String {
        let mut joined = String::new();
        for part in &self.parts {
            if let Part::Text(text) = part {
                joined += text;
            }
        }
        joined
    }
}

word! {
    /// Why the model stopped writing.
    #[derive(Default)]
    pub enum Stop { #[default] Done, ToolCall, Truncated, Refusal, Filtered, Other }
}

impl Stop {
    /// What a finish reason says, if it says that the reply is not whole. Live calls and records
    /// share these words, so that a reply is judged alike in both.
    pub fn early(reason: &str) -> Option<Self> {
        match reason.to_lowercase().as_str() {
            "truncated"
            | "length"
            | "model_length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_context_window_exceeded"
            | "reasoning_deadline_exceeded"
            | "continuation"
            | "incomplete" => Some(Self::Truncated),
            "refusal" => Some(Self::Refusal),
            "filtered"
            | "content_filter"
            | "content_filtered"
            | "guardrail_intervened"
            | "safety"
            | "recitation"
            | "blocklist"
            | "prohibited_content"
            | "spii"
            | "language"
            | "escalation"
            | "model_armor"
            | "image_safety" => Some(Self::Filtered),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Empty where the provider gives none.
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
}

impl ToolCall {
    /// Some providers send no text at all for a call without arguments.
    pub fn arguments_or_none(&self) -> &str {
        if self.arguments.trim().is_empty() {
            "{}"
        } else {
            &self.arguments
        }
    }
}

/// What a model answered to one call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// The answer without reasoning, or the words of a refusal.
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    pub stop: Stop,
    /// The provider's own word for the stop.
    pub raw_stop: Option<String>,
    /// The provider checked the output itself and reported it as invalid.
    pub malformed: bool,
    pub usage: Option<Usage>,
    pub reported_cost: Option<Usd>,
    pub returned_model: Option<String>,
    pub upstream: Option<String>,
    pub fingerprint: Option<String>,
    /// See [`Part::Echo`]. Kept only for a turn that calls tools.
    #[serde(skip)]
    pub echo: Option<Value>,
}

impl Reply {
    /// Whether the model got to finish, so that its text and calls mean something.
    pub fn is_whole(&self) -> bool {
        !matches!(self.stop, Stop::Truncated | Stop::Refusal | Stop::Filtered)
    }

    /// The calls that carry the answer under `strict_tool`, or are the answer under `tool_calls`.
    pub fn answer_calls(&self, mode: OutputMode) -> impl Iterator<Item = &ToolCall> {
        self.tool_calls
            .iter()
            .filter(move |call| is_answer(call, mode))
    }

    /// The calls for the harness to answer. A cut-off or malformed call is never acted on.
    pub fn work_calls(&self, mode: OutputMode) -> impl Iterator<Item = &ToolCall> {
        self.tool_calls
            .iter()
            .filter(move |call| self.is_whole() && !self.malformed && !is_answer(call, mode))
    }

    /// The text that should hold the output.
    pub fn answer(&self, mode: OutputMode) -> &str {
        if mode == OutputMode::StrictTool
            && let Some(call) = self.answer_calls(mode).next()
        {
            return &call.arguments;
        }
        &self.text
    }
}

fn is_answer(call: &ToolCall, mode: OutputMode) -> bool {
    mode == OutputMode::ToolCalls || (mode == OutputMode::StrictTool && call.name == ANSWER_TOOL)
}

/// How a trial ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Reply(Box<Reply>),
    Error { cause: Cause, message: String },
}

/// All that a finished trial is judged on.
#[derive(Clone, Debug, PartialEq)]
pub struct Transcript {
    pub mode: OutputMode,
    pub ending: Ending,
    pub tool_calls: Vec<ToolRecord>,
    pub imported: Option<Box<Imported>>,
}

/// A finished trial: its first try, and its last if it was asked again.
#[derive(Clone, Debug, PartialEq)]
pub struct Tries {
    pub first: Transcript,
    pub repaired: Option<Transcript>,
}

impl Transcript {
    /// A trial up to its reply in `turn`. The deliveries of earlier tries are no part of it.
    pub fn up_to(turn: u32, mode: OutputMode, ending: Ending, records: &[ToolRecord]) -> Self {
        let belongs =
            |record: &&ToolRecord| record.turn == turn || (record.turn < turn && !record.delivery);
        Self {
            mode,
            ending,
            tool_calls: records.iter().filter(belongs).cloned().collect(),
            imported: None,
        }
    }

    /// The final reply's text that should hold the output. Empty without a reply.
    pub fn answer(&self) -> &str {
        match &self.ending {
            Ending::Reply(reply) => reply.answer(self.mode),
            Ending::Error { .. } => "",
        }
    }

    /// Equal for trials whose answers are the same, byte for byte.
    pub fn answer_hash(&self) -> i64 {
        let Ending::Reply(reply) = &self.ending else {
            return 0;
        };
        let mut hasher = Hasher::default().bytes(reply.answer(self.mode));
        if self.mode == OutputMode::ToolCalls {
            for call in &reply.tool_calls {
                hasher = hasher.bytes(&call.name).bytes(&call.arguments);
            }
        }
        let hash = hasher.finish();
        i64::from_le_bytes(std::array::from_fn(|index| hash[index]))
    }

    /// A trial of one reply.
    pub fn of(reply: Reply) -> Self {
        let ending = Ending::Reply(Box::new(reply));
        Self::up_to(1, OutputMode::PromptOnly, ending, &[])
    }

    pub fn of_import(ending: Ending, imported: Imported) -> Self {
        Self {
            mode: imported.mode(),
            ending,
            tool_calls: Vec::new(),
            imported: Some(imported.into()),
        }
    }
}
