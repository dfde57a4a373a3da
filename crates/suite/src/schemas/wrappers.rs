//! Takes a schema out of the request, response format or tool that it was copied with.

use serde_json::Value;

use super::keywords::constrains;

/// The keys under which a wrapper holds what is inside it. Of several, the first here is taken, and
/// trial ids depend on that.
const WRAPPER_KEYS: &[&str] = &[
    "response_format",
    "output_config",
    "text",
    "format",
    "json_schema",
    "schema",
    "tools",
    "function",
    "parameters",
    "input_schema",
    "inputSchema",
];

/// These are looked under only where what the others lead to would accept anything.
const FURTHER_KEYS: &[&str] = &[
    // Gemini.
    "generationConfig",
    "generation_config",
    "config",
    "responseJsonSchema",
    "response_json_schema",
    "responseSchema",
    "response_schema",
    "functionDeclarations",
    "function_declarations",
    "parametersJsonSchema",
    "parameters_json_schema",
    // Bedrock.
    "toolConfig",
    "toolSpec",
    "json",
    // MCP, Anthropic and the agent frameworks.
    "outputSchema",
    "output_schema",
    "output_format",
    "responseFormat",
    "jsonSchema",
    // OpenAI's older requests, and the lines of its batches.
    "functions",
    "body",
    // vLLM.
    "extra_body",
    "structured_outputs",
    "guided_json",
];

/// The keys that only a schema has.
const SCHEMA_KEYS: &[&str] = &[
    "properties",
    "items",
    "$ref",
    "$schema",
    "anyOf",
    "oneOf",
    "allOf",
];

/// The values of `type` that only a wrapper has.
const WRAPPER_TYPES: &[&str] = &["json_schema", "function", "custom"];

/// What is left of `value` without any of its wrappers.
pub(super) fn unwrapped(value: &Value) -> &Value {
    let mut value = without_usual_wrappers(value);
    while !constrains(value)
        && let Some(inner) = held(value).next()
    {
        value = without_usual_wrappers(inner.value);
    }
    value
}

/// What the fragment of a `$ref` names in a file. It may count from the schema or from its wrapper.
pub(super) fn at_fragment<'a>(whole: &'a Value, fragment: &str) -> Option<&'a Value> {
    if fragment.is_empty() {
        return Some(unwrapped(whole));
    }
    without_usual_wrappers(whole)
        .pointer(fragment)
        .or_else(|| whole.pointer(fragment))
        .or_else(|| unwrapped(whole).pointer(fragment))
}

/// The key of a second schema in the wrappers, such as a tool's `outputSchema` beside its
/// `inputSchema`.
pub(super) fn passed_over(whole: &Value) -> Option<&'static str> {
    let taken = unwrapped(whole);
    let mut value = whole;
    while !std::ptr::eq(value, taken) {
        let other = held(value).find(|inner| {
            let schema = unwrapped(inner.value);
            !std::ptr::eq(schema, taken) && constrains(schema)
        });
        if let Some(other) = other {
            return Some(other.key);
        }
        value = inside(value).or_else(|| Some(held(value).next()?.value))?;
    }
    None
}

fn without_usual_wrappers(mut value: &Value) -> &Value {
    while let Some(inner) = inside(value) {
        value = inner;
    }
    value
}

/// `None` if `value` is none of the usual wrappers.
fn inside(value: &Value) -> Option<&Value> {
    // As in a list of one tool.
    if let Value::Array(items) = value
        && items.len() == 1
    {
        return items.first();
    }
    if is_schema(value) {
        return None;
    }
    let first = held(value).next()?;
    WRAPPER_KEYS.contains(&first.key).then_some(first.value)
}

struct Held<'a> {
    key: &'static str,
    value: &'a Value,
}

/// What `wrapper` has under each key of a wrapper, in the order of preference.
fn held(wrapper: &Value) -> impl Iterator<Item = Held<'_>> {
    let keys = WRAPPER_KEYS.iter().chain(FURTHER_KEYS);
    keys.filter_map(|&key| {
        let value = wrapper.get(key)?;
        (value.is_object() || value.is_array()).then_some(Held { key, value })
    })
}

fn is_schema(value: &Value) -> bool {
    let has_schema_type = value
        .get("type")
        .is_some_and(|kind| WRAPPER_TYPES.iter().all(|other| kind != other));
    has_schema_type || SCHEMA_KEYS.iter().any(|key| value.get(key).is_some())
}
