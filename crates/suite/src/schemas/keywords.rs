//! Keywords and formats that look like constraints, but check nothing.

use repeval_core::pointer;
use repeval_schema::{Subschema, subschemas};
use repeval_scorer::ASSERTED_FORMATS;
use serde_json::Value;

use crate::problems::{Log, Place};

/// The keywords that a misspelling would switch off unnoticed.
const CONSTRAINTS: &[&str] = &[
    "type",
    "enum",
    "const",
    "required",
    "properties",
    "additionalProperties",
    "patternProperties",
    "propertyNames",
    "minProperties",
    "maxProperties",
    "dependentRequired",
    "dependentSchemas",
    "dependencies",
    "unevaluatedProperties",
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "minContains",
    "maxContains",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
];

/// Most schemas have these, so searching them for typos would slow the loading of a large suite.
const ANNOTATIONS: &[&str] = &["id", "title", "description", "default", "examples"];

/// A keyword up to this long is one typo away from too many real words to guess at.
const SHORT_KEYWORD_LENGTH: usize = 4;

const REFERENCES: &[&str] = &["$ref", "$dynamicRef", "$recursiveRef"];
/// Stops a cycle of references.
const MAX_HOPS: usize = 16;

/// Whether `schema` has a keyword that can rule a value out.
pub(super) fn constrains(schema: &Value) -> bool {
    let has_reference = REFERENCES.iter().any(|key| schema.get(key).is_some());
    has_reference || constrains_by_itself(schema)
}

/// What `whole` comes to, where it does nothing but refer to one of its parts.
pub(super) fn behind_references(whole: &Value) -> &Value {
    let mut schema = whole;
    for _ in 0..MAX_HOPS {
        match pointer::referenced(whole, schema) {
            Some(target) if !constrains_by_itself(schema) => schema = target,
            _ => break,
        }
    }
    schema
}

fn constrains_by_itself(schema: &Value) -> bool {
    // Requests have a `format` too, such as Ollama's "json".
    let is_asserted = |format: &str| ASSERTED_FORMATS.contains(&format);
    CONSTRAINTS
        .iter()
        .any(|&keyword| match schema.get(keyword) {
            Some(format) if keyword == "format" => format.as_str().is_some_and(is_asserted),
            given => given.is_some(),
        })
}

pub(super) fn warn_of_unchecked(whole: &Value, place: &Place, log: &Log) {
    for Subschema { path, schema } in subschemas(whole) {
        let Some(keywords) = schema.as_object() else {
            continue;
        };
        for keyword in keywords.keys() {
            if let Some(remedy) = remedy_for(keyword) {
                let message = format!(
                    "`{keyword}` at {path}/ is not a keyword of JSON Schema, so it checks \
                     nothing; {remedy}"
                );
                log.warn_of("unknown keywords", &message, place, &message);
            }
        }
        if let Some(format) = schema["format"].as_str()
            && !ASSERTED_FORMATS.contains(&format)
        {
            let message = format!(
                "the format `{format}` at {path} is not a standard one, so it is not checked; use \
                 `pattern`"
            );
            log.warn_of("unknown formats", &message, place, &message);
        }
    }
}

/// `None` for a real keyword, and for one that is plainly an annotation.
fn remedy_for(keyword: &str) -> Option<String> {
    if keyword == "nullable" {
        return Some("add \"null\" to `type`".to_owned());
    }
    if keyword.starts_with('$') || ANNOTATIONS.contains(&keyword) || CONSTRAINTS.contains(&keyword)
    {
        return None;
    }
    let letters = keyword.to_lowercase().replace(['_', '-'], "");
    let meant = CONSTRAINTS.iter().find(|known| is_close(&letters, known))?;
    Some(format!("did you mean `{meant}`?"))
}

fn is_close(letters: &str, known: &str) -> bool {
    let allowed_typos = usize::from(known.len() > SHORT_KEYWORD_LENGTH);
    strsim::damerau_levenshtein(letters, &known.to_lowercase()) <= allowed_typos
}
