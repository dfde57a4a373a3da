//! How a reply is to be read, and the few words that the harness itself sends to ask for that.

use serde_json::json;

use crate::{ToolCall, json};

/// What a family and a condition together ask of a reply. The default is JSON, and the API's calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReplyForm<'a> {
    /// For an answer in text, its place in the output: empty where it is the whole output.
    pub text_at: Option<&'a str>,
    pub tool_calling: ToolCalling,
}

word! {
    /// How a model learns of its tools, and calls them.
    #[derive(Default)]
    pub enum ToolCalling {
        /// Through the API's own fields.
        #[default]
        Native,
        /// In the text of the prompt and the reply.
        Prompted,
    }
}

pub const DEFAULT_REPAIR_PROMPT: &str = "Your reply does not follow the required format:\n\
    {{ errors }}\n\
    Reply again, with the corrected JSON only.";
const REPAIR_PROMPT_FOR_TEXT: &str = "Your reply does not follow the required format:\n\
    {{ errors }}\n\
    Reply again, with your answer in that format.";

impl ReplyForm<'_> {
    /// The part of the output that is asked for.
    pub fn place(&self) -> &str {
        self.text_at.unwrap_or_default()
    }

    /// The default speaks of JSON, so an answer in text has its own.
    pub fn repair_prompt<'a>(&self, of_condition: &'a str) -> &'a str {
        if self.text_at.is_some() && of_condition == DEFAULT_REPAIR_PROMPT {
            return REPAIR_PROMPT_FOR_TEXT;
        }
        of_condition
    }
}

/// The wording of prompted calls. It is sent, so a change to it needs other trial ids.
impl ToolCalling {
    pub const CALL_START: &str = "<tool_call>";
    pub const CALL_END: &str = "</tool_call>";
    pub const RESULT_START: &str = "<tool_result";

    pub fn is_native(&self) -> bool {
        *self == Self::Native
    }

    /// `tools` lists them as JSON.
    pub fn instructions(tools: &str) -> String {
        format!(
            "You can call these tools:\n{tools}\n\
             To call one, write this, once for each call:\n\
             {}{{\"name\": \"the tool's name\", \"arguments\": {{its arguments}}}}{}",
            Self::CALL_START,
            Self::CALL_END
        )
    }

    pub fn written_call(call: &ToolCall) -> String {
        format!(
            "{}{{\"name\": {}, \"arguments\": {}}}{}",
            Self::CALL_START,
            json::to_text(&call.name),
            call.arguments_or_none(),
            Self::CALL_END
        )
    }

    pub fn written_result(tool: &str, content: &str) -> String {
        let start = Self::RESULT_START;
        format!("{start} name={}>\n{content}\n</tool_result>", json!(tool))
    }
}
