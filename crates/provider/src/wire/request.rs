//! A call in terms that no provider owns, and what the encoders share.

use repeval_core::{
    ANSWER_TOOL, Api, Attachment, Briefing, Message, Model, Occasion, OutputMode, Role, Sampling,
    ToolSpec, json,
};
use serde_json::{Map, Value, json};

use super::{anthropic, chat, converse, gemini, responses};

/// One call, before it is put in a provider's terms.
pub struct Request<'a> {
    pub model: &'a Model,
    pub mode: OutputMode,
    pub schema: &'a Value,
    pub tools: &'a [ToolSpec],
    pub messages: Vec<&'a Message>,
    /// In place of the model's own.
    pub sampling: &'a Sampling,
    /// `None` for a judge's call or a probe's, which no application is asked.
    pub occasion: Option<Occasion<'a>>,
}

/// One of the suite's tools, or the tool that takes the answer.
pub(super) struct OfferedTool<'a> {
    pub(super) name: &'a str,
    pub(super) description: Option<&'a str>,
    pub(super) parameters: &'a Value,
    /// Whether the provider is to hold the arguments to their schema.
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

    /// The most tokens that `body`, its encoding, can be charged as.
    pub fn most_input_tokens(&self, body: &str) -> u64 {
        // No token is shorter than a byte.
        let for_text = body.len() as u64;
        let for_files: u64 = self.files().map(Attachment::most_tokens).sum();
        for_text + for_files
    }

    /// The body to send, with a mark for each file.
    pub fn encode(&self) -> String {
        let dialect = self.model.dialect();
        let mut body = match dialect.api {
            Api::Chat => chat::encode(self),
            Api::Responses => responses::encode(self),
            Api::Anthropic => anthropic::encode(self),
            Api::Gemini => gemini::encode(self),
            Api::Converse => converse::encode(self),
        };
        // Gemini streams at another address, and takes the same body there.
        if self.sampling.stream && dialect.api != Api::Gemini {
            body["stream"] = true.into();
        }
        if let Some(fixed_fields) = dialect.body
            && let Ok(Value::Object(fixed_fields)) = serde_json::from_str(fixed_fields)
        {
            merge(&mut body, &fixed_fields);
        }
        if dialect.is_gateway {
            body["provider"] = gateway_routing(self.model);
        }
        // The user's own parameters come last, so that they win.
        merge(&mut body, &self.sampling.params);
        json::to_text(&body)
    }

    /// What an application is sent in place of a body.
    pub fn briefing(&self) -> Map<String, Value> {
        let Some(occasion) = self.occasion else {
            return Map::new();
        };
        let messages = self
            .messages
            .iter()
            .copied()
            .filter(|message| !message.is_empty());
        let briefing = Briefing {
            occasion,
            messages: messages.flat_map(chat::encode_message).collect(),
            schema: self.schema,
            mode: self.mode,
            sampling: self.sampling,
            tools: self.tools,
        };
        briefing.into_json()
    }

    pub(super) fn offered_tools(&self) -> Vec<OfferedTool<'_>> {
        let mut offered = Vec::new();
        for tool in self.tools {
            offered.push(OfferedTool {
                name: &tool.name,
                description: tool.description.as_deref(),
                parameters: &tool.parameters,
                strict: false,
            });
        }
        if self.mode == OutputMode::StrictTool {
            offered.push(OfferedTool {
                name: ANSWER_TOOL,
                description: None,
                parameters: self.schema,
                strict: true,
            });
        }
        offered
    }

    pub(super) fn demand(&self) -> Demand {
        let forces_a_call = self.mode == OutputMode::StrictTool && self.model.force_tool;
        if !forces_a_call {
            Demand::Nothing
        } else if self.tools.is_empty() {
            Demand::Answer
        } else {
            Demand::AnyTool
        }
    }

    /// For the APIs that take the system prompt apart from the turns.
    pub(super) fn system_text(&self) -> Option<String> {
        let texts: Vec<_> = self
            .messages
            .iter()
            .filter(|message| message.role == Role::System)
            .map(|message| message.joined_text())
            .collect();
        if texts.is_empty() {
            return None;
        }
        Some(texts.join("\n\n"))
    }

    /// The messages other than the system prompt.
    pub(super) fn turns(&self) -> impl Iterator<Item = &Message> {
        self.messages
            .iter()
            .copied()
            .filter(|message| message.role != Role::System)
    }

    /// Puts the temperature, the cap on the output and the seed into `settings`.
    pub(super) fn set_sampling(&self, settings: &mut Value) {
        if let Some(temperature) = &self.sampling.temperature {
            settings["temperature"] = temperature.clone().into();
        }
        let cap_field = self.model.dialect().cap_field;
        settings[cap_field] = self.sampling.max_output_tokens.into();
        if let Some(seed) = self.sampling.seed {
            settings["seed"] = seed.into();
        }
    }
}

impl OfferedTool<'_> {
    /// Its name, description and parameters. Each API has its own field for the last.
    pub(super) fn declare(&self, parameters_field: &str) -> Value {
        let mut declaration = json!({ "name": self.name });
        if let Some(description) = self.description {
            declaration["description"] = description.into();
        }
        declaration[parameters_field] = self.parameters.clone();
        declaration
    }
}

fn gateway_routing(model: &Model) -> Value {
    // Without this a gateway may route to a host that drops the format unannounced.
    let mut routing = json!({ "require_parameters": true });
    if let Some(upstream) = &model.upstream {
        routing["only"] = json!([upstream]);
        routing["allow_fallbacks"] = false.into();
    }
    routing
}

fn merge(body: &mut Value, extra: &Map<String, Value>) {
    if let Value::Object(fields) = body {
        json::merge(fields, extra);
    }
}
