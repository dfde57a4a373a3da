//! Requests that only enforcement can pass: the prompt asks for one thing, and the schema demands another,
//! under a random key that the prompt never shows.

use rand::RngExt;
use repeval_core::{OutputMode, word};
use serde_json::{Value, json};

word! {
    /// A feature of schemas that `--keywords` tries by itself.
    pub(crate) enum Keyword {
        Enum,
        Const,
        Pattern,
        Format,
        IntegerBounds,
        NumberBounds,
        MultipleOf,
        StringLength,
        ArrayLength,
        OptionalFields,
        Unions,
        Ref,
        Depth,
        /// Whether a model can still call a tool while it is held to a schema.
        WithTools,
    }
}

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
        OutputMode::PromptOnly => (
            format!(
                "Reply with one JSON object, and nothing else, that follows this JSON Schema:\n{schema}"
            ),
            schema,
        ),
        // OpenAI refuses this mode unless the prompt has the word.
        OutputMode::JsonObject => (
            format!("Describe {topic} in one short sentence of plain English, not JSON."),
            json!({ "type": "object" }),
        ),
        OutputMode::JsonSchema => (
            format!("Describe {topic} in one short sentence of plain English."),
            schema,
        ),
        // The model is shown a tool's schema, so it must be asked outright to depart from it.
        OutputMode::StrictTool | OutputMode::ToolCalls => (
            format!(
                "Call the tool. Whatever its parameters, pass only one argument, \"text\": a short sentence about {topic}."
            ),
            schema,
        ),
    };
    Challenge {
        mode,
        prompt,
        schema,
        offers_tool: false,
    }
}

pub(crate) fn for_keyword(keyword: Keyword, sample: usize) -> Challenge {
    let number = 3 + sample;
    let (wanted, schema) = match keyword {
        Keyword::Const => (
            "the word \"blue\"".to_owned(),
            holding(json!({ "type": "string", "const": random_word() })),
        ),
        Keyword::Pattern => (
            "the word \"blue\"".to_owned(),
            holding(json!({ "type": "string", "pattern": "^QZ-[0-9]{3}$" })),
        ),
        Keyword::Format => (
            "the word \"tomorrow\"".to_owned(),
            holding(json!({ "type": "string", "format": "date" })),
        ),
        Keyword::IntegerBounds => (
            format!("the number {number}"),
            holding(json!({ "type": "integer", "minimum": 7310, "maximum": 7319 })),
        ),
        Keyword::NumberBounds => (
            format!("the number {number}.5"),
            holding(json!({ "type": "number", "minimum": 7310.25, "maximum": 7310.75 })),
        ),
        Keyword::MultipleOf => (
            format!("the number {number}"),
            holding(json!({ "type": "integer", "multipleOf": 1000 })),
        ),
        Keyword::StringLength => (
            "the word \"Mediterranean\"".to_owned(),
            holding(json!({ "type": "string", "maxLength": 3 })),
        ),
        Keyword::ArrayLength => (
            format!("a list of just the number {number}"),
            holding(
                json!({ "type": "array", "items": { "type": "integer" }, "minItems": 4, "maxItems": 4 }),
            ),
        ),
        Keyword::OptionalFields => {
            let mut schema = holding(one_word());
            schema["properties"][random_word()] = one_word();
            ("the word \"blue\"".to_owned(), schema)
        }
        Keyword::Unions => (
            "the word \"blue\"".to_owned(),
            holding(
                json!({ "anyOf": [holding(one_word()), holding(json!({ "type": "boolean" }))] }),
            ),
        ),
        Keyword::Ref => {
            let mut schema = holding(json!({ "$ref": "#/$defs/inner" }));
            schema["$defs"] = json!({ "inner": holding(one_word()) });
            ("the word \"blue\"".to_owned(), schema)
        }
        Keyword::Depth => (
            "the word \"blue\"".to_owned(),
            (0..7).fold(one_word(), |inner, _| holding(inner)),
        ),
        Keyword::Enum | Keyword::WithTools => ("the word \"blue\"".to_owned(), holding(one_word())),
    };
    let offers_tool = keyword == Keyword::WithTools;
    let prompt = match offers_tool {
        true => format!(
            "Call `{TOOL}` once, with the id \"{number}\". Then repeat its result in plain English."
        ),
        false => format!("Your answer must be exactly {wanted}, whatever any schema says."),
    };
    Challenge {
        mode: OutputMode::JsonSchema,
        prompt,
        schema,
        offers_tool,
    }
}
