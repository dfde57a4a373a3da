//! A call in terms that no provider owns, and what the encoders share.

use repeval_core::{
    ANSWER_TOOL, Api, Attachment, Message, Model, OutputMode, Role, ToolSpec, json,
};
use serde_json::{Map, Value, json};

use super::{anthropic, chat, gemini, responses};

/// The name that APIs want for a schema.
pub(super) const SCHEMA_NAME: &str = "output";

pub(super) const PDF_NAME: &str = "document.pdf";

/// One call, before it is put in a provider's terms.
pub struct Request<'a> {
    pub model: &'a Model,
    pub mode: OutputMode,
    pub schema: &'a Value,
    pub tools: &'a [ToolSpec],
    pub messages: Vec<&'a Message>,
    pub max_output_tokens: u32,
}

pub(super) struct OfferedTool<'a> {
    name: &'a str,
    description: Option<&'a str>,
    parameters: &'a Value,
    pub(super) strict: bool,
}

/// What the request demands of the model's use of tools.
pub(super) enum Demand {
    Nothing,
    Answer,
    /// The answer, or a tool on the way to it.
    AnyTool,
}

impl Request<'_> {
    pub fn files(&self) -> impl Iterator<Item = &Attachment> {
        self.messages.iter().flat_map(|message| message.files())
    }

    /// The most tokens that `body`, its encoding, can be charged as: no token is shorter than a byte.
    pub fn most_input_tokens(&self, body: &str) -> u64 {
        body.len() as u64 + self.files().map(Attachment::most_tokens).sum::<u64>()
    }

    /// The body to send, with a mark for each file.
    pub fn encode(&self) -> String {
        let dialect = self.model.provider.dialect();
        let mut body = match dialect.api {
            Api::Chat => chat::encode(self),
            Api::Responses => responses::encode(self),
            Api::Anthropic => anthropic::encode(self),
            Api::Gemini => gemini::encode(self),
        };
        if let Some(Ok(Value::Object(extra))) = dialect.body.map(serde_json::from_str) {
            merge(&mut body, &extra);
        }
        if dialect.is_gateway {
            // Without this a gateway may route to a host that drops the format unannounced.
            body["provider"] = json!({ "require_parameters": true });
            if let Some(upstream) = &self.model.upstream {
                body["provider"]["only"] = json!([upstream]);
                body["provider"]["allow_fallbacks"] = false.into();
            }
        }
        merge(&mut body, &self.model.params);
        json::to_text(&body)
    }

    pub(super) fn offered_tools(&self) -> Vec<OfferedTool<'_>> {
        let work = self.tools.iter().map(|tool| OfferedTool {
            name: &tool.name,
            description: tool.description.as_deref(),
            parameters: &tool.parameters,
            strict: false,
        });
        let answer = OfferedTool {
            name: ANSWER_TOOL,
            description: None,
            parameters: self.schema,
            strict: true,
        };
        work.chain((self.mode == OutputMode::StrictTool).then_some(answer))
            .collect()
    }

    pub(super) fn demand(&self) -> Demand {
        match self.mode == OutputMode::StrictTool && self.model.force_tool {
            false => Demand::Nothing,
            true if self.tools.is_empty() => Demand::Answer,
            true => Demand::AnyTool,
        }
    }

    /// For the APIs that take the system prompt apart from the turns.
    pub(super) fn system_text(&self) -> Option<String> {
        let texts: Vec<_> = self
            .messages
            .iter()
            .filter(|m| m.role == Role::System)
            .map(|m| m.joined_text())
            .collect();
        (!texts.is_empty()).then(|| texts.join("\n\n"))
    }

    pub(super) fn turns(&self) -> impl Iterator<Item = &Message> {
        self.messages
            .iter()
            .copied()
            .filter(|message| message.role != Role::System)
    }

    pub(super) fn set_sampling(&self, settings: &mut Value) {
        if let Some(temperature) = &self.model.temperature {
            settings["temperature"] = temperature.clone().into();
        }
        settings[self.model.provider.dialect().cap_field] = self.max_output_tokens.into();
    }
}

impl OfferedTool<'_> {
    pub(super) fn declare(&self, parameters_field: &str) -> Value {
        let mut declaration = json!({ "name": self.name });
        if let Some(description) = self.description {
            declaration["description"] = description.into();
        }
        declaration[parameters_field] = self.parameters.clone();
        declaration
    }
}

fn merge(body: &mut Value, extra: &Map<String, Value>) {
    for (key, value) in extra {
        match (&mut body[key], value) {
            (present @ Value::Object(_), Value::Object(more)) => merge(present, more),
            (present, _) => *present = value.clone(),
        }
    }
}
