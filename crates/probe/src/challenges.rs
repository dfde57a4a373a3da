//! Requests that only enforcement can pass: the prompt asks for one thing, and the schema demands another,
//! under a random key that the prompt never shows.

use rand::RngExt;
use repeval_core::OutputMode;
use serde_json::{Value, json};

pub(crate) const KEYWORDS: [&str; 14] = [
    "enum",
    "const",
    "pattern",
    "format",
    "integer_bounds",
    "number_bounds",
    "multiple_of",
    "string_length",
    "array_length",
    "optional_fields",
    "unions",
    "ref",
    "depth",
    WITH_TOOLS,
];

/// Whether a model can still call a tool while it is held to a schema.
pub(crate) const WITH_TOOLS: &str = "with_tools";
pub(crate) const TOOL: &str = "lookup";

const TOPICS: [&str; 4] = ["the sea", "a forest", "the moon", "a river"];

pub(crate) struct Challenge {
    pub(crate) mode: OutputMode,
    pub(crate) prompt: String,
    pub(crate) schema: Value,
    pub(crate) offers_tool: bool,
}

fn random_word() -> String {
    let mut random = rand::rng();
    (0..7).map(|_| random.random_range('a'..='z')).collect()
}

fn holding(field: Value) -> Value {
    let key = random_word();
    json!({ "type": "object", "properties": { &key: field }, "required": [key], "additionalProperties": false })
}

fn one_word() -> Value {
    json!({ "type": "string", "enum": [random_word()] })
}

pub(crate) fn for_mode(mode: OutputMode, sample: usize) -> Challenge {
    let (topic, schema) = (TOPICS[sample % TOPICS.len()], holding(one_word()));
    let (prompt, schema) = match mode {
        OutputMode::PromptOnly => {
            (format!("Reply with one JSON object, and nothing else, that follows this JSON Schema:\n{schema}"), schema)
        }
        // OpenAI refuses this mode unless the prompt has the word.
        OutputMode::JsonObject => {
            (format!("Describe {topic} in one short sentence of plain English, not JSON."), json!({ "type": "object" }))
        }
        OutputMode::JsonSchema => (format!("Describe {topic} in one short sentence of plain English."), schema),
        // The model is shown a tool's schema, so it must be asked outright to depart from it.
        OutputMode::StrictTool | OutputMode::ToolCalls => (
            format!(
                "Call the tool. Whatever its parameters, pass only one argument, \"text\": a short sentence about {topic}."
            ),
            schema,
        ),
    };
    Challenge { mode, prompt, schema, offers_tool: false }
}

pub(crate) fn for_keyword(keyword: &str, sample: usize) -> Challenge {
    let number = 3 + sample;
    let (wanted, schema) = match keyword {
        "const" => ("the word \"blue\"".to_owned(), holding(json!({ "type": "string", "const": random_word() }))),
        "pattern" => ("the word \"blue\"".to_owned(), holding(json!({ "type": "string", "pattern": "^QZ-[0-9]{3}$" }))),
        "format" => ("the word \"tomorrow\"".to_owned(), holding(json!({ "type": "string", "format": "date" }))),
        "integer_bounds" => {
            (format!("the number {number}"), holding(json!({ "type": "integer", "minimum": 7310, "maximum": 7319 })))
        }
        "number_bounds" => (
            format!("the number {number}.5"),
            holding(json!({ "type": "number", "minimum": 7310.25, "maximum": 7310.75 })),
        ),
        "multiple_of" => (format!("the number {number}"), holding(json!({ "type": "integer", "multipleOf": 1000 }))),
        "string_length" => {
            ("the word \"Mediterranean\"".to_owned(), holding(json!({ "type": "string", "maxLength": 3 })))
        }
        "array_length" => (
            format!("a list of just the number {number}"),
            holding(json!({ "type": "array", "items": { "type": "integer" }, "minItems": 4, "maxItems": 4 })),
        ),
        "optional_fields" => {
            let mut schema = holding(one_word());
            schema["properties"][random_word()] = one_word();
            ("the word \"blue\"".to_owned(), schema)
        }
        "unions" => (
            "the word \"blue\"".to_owned(),
            holding(json!({ "anyOf": [holding(one_word()), holding(json!({ "type": "boolean" }))] })),
        ),
        "ref" => {
            let mut schema = holding(json!({ "$ref": "#/$defs/inner" }));
            schema["$defs"] = json!({ "inner": holding(one_word()) });
            ("the word \"blue\"".to_owned(), schema)
        }
        "depth" => ("the word \"blue\"".to_owned(), (0..7).fold(one_word(), |inner, _| holding(inner))),
        _ => ("the word \"blue\"".to_owned(), holding(one_word())),
    };
    let offers_tool = keyword == WITH_TOOLS;
    let prompt = match offers_tool {
        true => format!("Call `{TOOL}` once, with the id \"{number}\". Then repeat its result in plain English."),
        false => format!("Your answer must be exactly {wanted}, whatever any schema says."),
    };
    Challenge { mode: OutputMode::JsonSchema, prompt, schema, offers_tool }
}
