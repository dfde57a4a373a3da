//! Names the features that a schema uses, as `rules.json` spells them, each with its remedy.

use repeval_core::pointer;
use serde_json::Value;

use super::Change;
use super::rules::{Rules, Support};
use crate::keywords::{has_any, list};

/// Keywords that constrain a value and that platforms differ on.
pub(super) const KEYWORDS: [&str; 34] = [
    "enum",
    "const",
    "anyOf",
    "oneOf",
    "allOf",
    "not",
    "if",
    "then",
    "else",
    "dependentRequired",
    "dependentSchemas",
    "dependencies",
    "$ref",
    "pattern",
    "format",
    "minLength",
    "maxLength",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minItems",
    "maxItems",
    "uniqueItems",
    "contains",
    "minContains",
    "maxContains",
    "prefixItems",
    "patternProperties",
    "propertyNames",
    "minProperties",
    "maxProperties",
    "unevaluatedProperties",
];

/// Lookaround, word boundaries and named backreferences.
const ADVANCED_PATTERN_MARKS: [&str; 7] = ["(?=", "(?!", "(?<=", "(?<!", r"\b", r"\B", r"\k<"];

/// Something that a schema uses, as one platform sees it.
pub(super) struct Feature {
    pub(super) name: String,
    pub(super) support: Support,
    /// What adapting would do if the platform did not take it.
    pub(super) remedy: Change,
}

impl Feature {
    pub(super) fn named(rules: &Rules, name: &str, remedy: Change) -> Self {
        Self {
            name: name.to_owned(),
            support: rules.support(name),
            remedy,
        }
    }

    /// The kind of value that a whole output is.
    pub(super) fn of_root(rules: &Rules, schema: &Value) -> Self {
        let root = pointer::referenced(schema, schema).unwrap_or(schema);
        let name = if has_any(root, &["anyOf", "oneOf"]) {
            "root:anyOf"
        } else if root["type"] == "object" {
            "root:object"
        } else if root["type"] == "array" {
            "root:array"
        } else {
            "root:other"
        };
        Self::named(rules, name, Change::Rewrite)
    }

    /// Whether an object may have keys beyond its `properties`.
    pub(super) fn of_openness(rules: &Rules, schema: &Value) -> Self {
        let name = if schema["additionalProperties"] == false {
            "closed object"
        } else {
            "open object"
        };
        let remedy = if schema.get("properties").is_some() {
            Change::Close
        } else {
            // Closed, a map of free keys could only ever be empty.
            Change::Rewrite
        };
        Self::named(rules, name, remedy)
    }

    /// A special form of a keyword counts where the rules name it. Otherwise the keyword does.
    pub(super) fn of_keyword(rules: &Rules, schema: &Value, keyword: &'static str) -> Self {
        if keyword == "format" {
            let format = schema[keyword].as_str().unwrap_or_default();
            return Self {
                name: format!("format {format}"),
                support: rules.support_of_format(format),
                remedy: Change::Strip(keyword),
            };
        }
        if let Some(form) = special_form(schema, keyword)
            && rules.stated(form).is_some()
        {
            return Self::named(rules, form, remedy_for_special_form(keyword));
        }
        Self::named(rules, keyword, remedy_for(schema, keyword))
    }
}

/// The name of a use of `keyword` that some platform treats apart from the keyword itself.
fn special_form(schema: &Value, keyword: &str) -> Option<&'static str> {
    let value = &schema[keyword];
    let members = list(schema, keyword);
    match keyword {
        "minItems" if value.as_u64().is_some_and(|count| count > 1) => Some("minItems above 1"),
        "enum" if members.iter().any(is_list_or_object) => Some("enum of lists or objects"),
        "const" if is_list_or_object(value) => Some("enum of lists or objects"),
        "pattern" if value.as_str().is_some_and(is_advanced_pattern) => {
            Some("pattern with lookaround, a backreference or a word boundary")
        }
        "anyOf" if has_any(schema, &["type", "properties"]) => {
            Some("anyOf beside type or properties")
        }
        "allOf" if members.len() > 1 && members.iter().any(has_combinator) => {
            Some("allOf with a nested combinator")
        }
        "$ref" if !is_local_reference(value) => Some("external $ref"),
        _ => None,
    }
}

fn remedy_for_special_form(keyword: &'static str) -> Change {
    match keyword {
        "allOf" | "$ref" => Change::Rewrite,
        _ => Change::Strip(keyword),
    }
}

fn remedy_for(schema: &Value, keyword: &'static str) -> Change {
    match keyword {
        "oneOf" if !has_any(schema, &["anyOf", "type", "properties"]) => Change::OneOfToAnyOf,
        "const" => Change::ConstToEnum,
        // Where it is all that the schema says, stripping it would leave nothing to generate from.
        "allOf" if !has_any(schema, &["type", "properties"]) => Change::Rewrite,
        _ => Change::Strip(keyword),
    }
}

fn is_list_or_object(value: &Value) -> bool {
    value.is_array() || value.is_object()
}

fn has_combinator(schema: &Value) -> bool {
    has_any(schema, &["$ref", "anyOf", "allOf"])
}

fn is_local_reference(target: &Value) -> bool {
    target
        .as_str()
        .is_some_and(|target| target.starts_with('#'))
}

fn is_advanced_pattern(pattern: &str) -> bool {
    // An escaped backslash escapes nothing that follows it.
    let pattern = pattern.replace(r"\\", "");
    let has_mark = ADVANCED_PATTERN_MARKS
        .iter()
        .any(|mark| pattern.contains(mark));
    let has_numbered_backreference =
        ('1'..='9').any(|digit| pattern.contains(&format!(r"\{digit}")));
    has_mark || has_numbered_backreference
}
