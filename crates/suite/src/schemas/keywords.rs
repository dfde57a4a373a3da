//! Keywords and formats that look like constraints, but check nothing.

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

/// A keyword up to this long is one typo away from too many real words to guess at.
const SHORT_KEYWORD_LENGTH: usize = 4;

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
                log.warn(place, message);
            }
        }
        if let Some(format) = schema["format"].as_str()
            && !ASSERTED_FORMATS.contains(&format)
        {
            let message = format!(
                "the format `{format}` at {path} is not a standard one, so it is not checked; use \
                 `pattern`"
            );
            log.warn(place, message);
        }
    }
}

/// `None` for a real keyword, and for one that is plainly an annotation.
fn remedy_for(keyword: &str) -> Option<String> {
    if keyword == "nullable" {
        return Some("add \"null\" to `type`".to_owned());
    }
    if keyword.starts_with('$') || keyword == "id" || CONSTRAINTS.contains(&keyword) {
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
