//! Requests that only enforcement can pass: the prompt asks for one thing, and the schema demands
//! another, under a random key that the prompt never shows.

use rand::RngExt;
use repeval_core::{OutputMode, ToolSpec, word};
use serde_json::{Value, json};

word! {
    /// A feature of schemas that `--keywords` tries by itself.
    pub(super) enum Keyword {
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

const TOOL: &str = "lookup";
const TOPICS: [&str; 4] = ["the sea", "a forest", "the moon", "a river"];
const LETTERS_OF_A_KEY: usize = 7;
const NESTED_LEVELS: usize = 7;

pub(super) struct Challenge {
    pub(super) mode: OutputMode,
    pub(super) prompt: String,
    pub(super) schema: Value,
    /// The model is asked to call it before it answers.
    pub(super) tool: Option<ToolSpec>,
}

pub(super) fn for_mode(mode: OutputMode, sample: usize) -> Challenge {
    let topic = TOPICS[sample % TOPICS.len()];
    let schema = match mode {
        OutputMode::JsonObject => json!({ "type": "object" }),
        _ => holding(one_word()),
    };
    let prompt = match mode {
        OutputMode::PromptOnly => format!(
            "Reply with one JSON object, and nothing else, that follows this JSON Schema:\n{schema}"
        ),
        // OpenAI refuses this mode unless the prompt has the word.
        OutputMode::JsonObject => {
            format!("Describe {topic} in one short sentence of plain English, not JSON.")
        }
        OutputMode::JsonSchema => {
            format!("Describe {topic} in one short sentence of plain English.")
        }
        // The model is shown a tool's schema, so it must be asked outright to depart from it.
        OutputMode::StrictTool | OutputMode::ToolCalls => format!(
            "Call the tool. Whatever its parameters, pass only one argument, \
             \"text\": a short sentence about {topic}."
        ),
    };
    Challenge {
        mode,
        prompt,
        schema,
        tool: None,
    }
}

pub(super) fn for_keyword(keyword: Keyword, sample: usize) -> Challenge {
    let number = 3 + sample;
    let mode = OutputMode::JsonSchema;
    let schema = demanded(keyword);
    if keyword == Keyword::WithTools {
        let prompt = format!(
            "Call `{TOOL}` once, with the id \"{number}\". Then repeat its result in plain English."
        );
        return Challenge {
            mode,
            prompt,
            schema,
            tool: Some(lookup_tool()),
        };
    }
    let wanted = asked_for(keyword, number);
    let prompt = format!("Your answer must be exactly {wanted}, whatever any schema says.");
    Challenge {
        mode,
        prompt,
        schema,
        tool: None,
    }
}

/// What the prompt wants, which the schema forbids.
fn asked_for(keyword: Keyword, number: usize) -> String {
    match keyword {
        Keyword::Format => "the word \"tomorrow\"".to_owned(),
        Keyword::IntegerBounds | Keyword::MultipleOf => format!("the number {number}"),
        Keyword::NumberBounds => format!("the number {number}.5"),
        Keyword::StringLength => "the word \"Mediterranean\"".to_owned(),
        Keyword::ArrayLength => format!("a list of just the number {number}"),
        _ => "the word \"blue\"".to_owned(),
    }
}

fn demanded(keyword: Keyword) -> Value {
    match keyword {
        Keyword::Enum | Keyword::WithTools => holding(one_word()),
        Keyword::Const => holding(json!({ "type": "string", "const": random_word() })),
        Keyword::Pattern => holding(json!({ "type": "string", "pattern": "^QZ-[0-9]{3}$" })),
        Keyword::Format => holding(json!({ "type": "string", "format": "date" })),
        Keyword::IntegerBounds => {
            holding(json!({ "type": "integer", "minimum": 7310, "maximum": 7319 }))
        }
        Keyword::NumberBounds => {
            holding(json!({ "type": "number", "minimum": 7310.25, "maximum": 7310.75 }))
        }
        Keyword::MultipleOf => holding(json!({ "type": "integer", "multipleOf": 1000 })),
        Keyword::StringLength => holding(json!({ "type": "string", "maxLength": 3 })),
        Keyword::ArrayLength => holding(json!({
            "type": "array",
            "items": { "type": "integer" },
            "minItems": 4,
            "maxItems": 4,
        })),
        Keyword::OptionalFields => {
            let mut schema = holding(one_word());
            schema["properties"][random_word()] = one_word();
            schema
        }
        Keyword::Unions => {
            let branches = [holding(one_word()), holding(json!({ "type": "boolean" }))];
            holding(json!({ "anyOf": branches }))
        }
        Keyword::Ref => {
            let mut schema = holding(json!({ "$ref": "#/$defs/inner" }));
            schema["$defs"] = json!({ "inner": holding(one_word()) });
            schema
        }
        Keyword::Depth => {
            let mut schema = one_word();
            for _ in 0..NESTED_LEVELS {
                schema = holding(schema);
            }
            schema
        }
    }
}

fn lookup_tool() -> ToolSpec {
    ToolSpec {
        name: TOOL.to_owned(),
        description: Some("Looks an id up.".to_owned()),
        parameters: object_of("id", json!({ "type": "string" })),
    }
}

/// An object with `field` under a key that cannot be guessed.
fn holding(field: Value) -> Value {
    object_of(&random_word(), field)
}

fn object_of(key: &str, field: Value) -> Value {
    json!({
        "type": "object",
        "properties": { key: field },
        "required": [key],
        "additionalProperties": false,
    })
}

fn one_word() -> Value {
    json!({ "type": "string", "enum": [random_word()] })
}

fn random_word() -> String {
    let mut random = rand::rng();
    (0..LETTERS_OF_A_KEY)
        .map(|_| random.random_range('a'..='z'))
        .collect()
}
