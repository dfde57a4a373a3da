//! What a platform would do with each part of a schema, and the schema adapted to it.

use repeval_core::{Platform, pointer};
use serde::Serialize;
use serde_json::{Value, json};

use crate::measure::{is_recursive, measure};
use crate::rules::{Rules, Support};
use crate::subschemas;

/// Keywords that constrain a value and that platforms differ on.
const KEYWORDS: [&str; 34] = [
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

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    /// A pointer into the schema.
    pub path: String,
    pub feature: String,
    pub support: Support,
    #[serde(rename = "action", serialize_with = "describe")]
    change: Change,
    /// The subschema that holds the feature.
    #[serde(skip)]
    holder: String,
}

/// What adapting does about an item.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Change {
    Keep,
    /// No change to the schema keeps its meaning.
    Rewrite,
    Strip(&'static str),
    Require(String),
    Close,
    OneOfToAnyOf,
    ConstToEnum,
}

impl Item {
    /// Empty where nothing needs doing.
    pub fn action(&self) -> &'static str {
        self.change.action()
    }

    pub fn requires_a_field(&self) -> bool {
        matches!(self.change, Change::Require(_))
    }

    pub fn can_be_adapted(&self) -> bool {
        self.change != Change::Rewrite
    }
}

impl Change {
    fn action(&self) -> &'static str {
        match self {
            Self::Keep => "",
            Self::Rewrite => "rewrite the schema; adapting cannot",
            Self::Strip(_) => "strip it, say it in the description, check it afterwards",
            Self::Require(_) => "require it, so that the model always gives it",
            Self::Close => "set additionalProperties to false",
            Self::OneOfToAnyOf => "send it as anyOf, check it afterwards",
            Self::ConstToEnum => "send it as an enum of one value",
        }
    }
}

fn describe<S: serde::Serializer>(change: &Change, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(change.action())
}

/// The worst first, then in the schema's order.
pub fn fit(schema: &Value, platform: Platform) -> Vec<Item> {
    let (rules, mut items) = (Rules::of(platform), Vec::new());
    let mut add = |holder: &str, path: String, feature: &str, support: Support, change: Change| {
        let change = if matches!(support, Support::Refused | Support::Unsupported) {
            change
        } else {
            Change::Keep
        };
        items.push(Item {
            path,
            feature: feature.to_owned(),
            support,
            change,
            holder: holder.to_owned(),
        });
    };
    let root = format!("root:{}", root_kind(schema));
    add(
        "",
        String::new(),
        &root,
        rules.support(&root),
        Change::Rewrite,
    );
    if is_recursive(schema) {
        add(
            "",
            String::new(),
            "recursion",
            rules.support("recursion"),
            Change::Rewrite,
        );
    }
    for (limit, most) in &rules.limits {
        let found = measure(schema, *limit);
        if found > *most {
            add(
                "",
                String::new(),
                &format!("{found} {limit}, where {most} is the limit"),
                Support::Refused,
                Change::Rewrite,
            );
        }
    }
    for (holder, subschema) in subschemas(schema) {
        for keyword in KEYWORDS
            .into_iter()
            .filter(|keyword| subschema.get(keyword).is_some())
        {
            let (feature, support, change) = judge_keyword(rules, subschema, keyword);
            add(
                &holder,
                pointer::child(&holder, keyword),
                &feature,
                support,
                change,
            );
        }
        if !is_object_schema(subschema) {
            continue;
        }
        let openness = if subschema["additionalProperties"] == false {
            "closed object"
        } else {
            "open object"
        };
        // Closed, a map of free keys could only ever be empty.
        let change = if subschema.get("properties").is_some() {
            Change::Close
        } else {
            Change::Rewrite
        };
        add(
            &holder,
            pointer::child(&holder, "additionalProperties"),
            openness,
            rules.support(openness),
            change,
        );
        for name in optional_properties(subschema) {
            let path = pointer::child(&format!("{holder}/properties"), name);
            add(
                &holder,
                path,
                "optional property",
                rules.support("optional property"),
                Change::Require(name.clone()),
            );
        }
    }
    items.sort_by_key(|item| item.support);
    items
}

/// A special form of a keyword counts where the platform's rules name it; otherwise the keyword itself does.
fn judge_keyword(
    rules: &Rules,
    schema: &Value,
    keyword: &'static str,
) -> (String, Support, Change) {
    let (value, strip) = (&schema[keyword], Change::Strip(keyword));
    let members = || value.as_array().into_iter().flatten();
    let is_nested = |value: &Value| value.is_array() || value.is_object();
    let has_any = |schema: &Value, keys: &[&str]| keys.iter().any(|key| schema.get(key).is_some());
    let special = match keyword {
        "format" => {
            return (
                format!("format {}", value.as_str().unwrap_or_default()),
                rules.format(value.as_str().unwrap_or_default()),
                strip,
            );
        }
        "minItems" if value.as_u64() > Some(1) => Some(("minItems above 1", strip.clone())),
        "enum" if members().any(is_nested) => Some(("enum of lists or objects", strip.clone())),
        "const" if is_nested(value) => Some(("enum of lists or objects", strip.clone())),
        "pattern" if value.as_str().is_some_and(is_advanced_pattern) => Some((
            "pattern with lookaround, a backreference or a word boundary",
            strip.clone(),
        )),
        "anyOf" if has_any(schema, &["type", "properties"]) => {
            Some(("anyOf beside type or properties", strip.clone()))
        }
        "allOf"
            if members().count() > 1
                && members().any(|member| has_any(member, &["$ref", "anyOf", "allOf"])) =>
        {
            Some(("allOf with a nested combinator", Change::Rewrite))
        }
        "$ref" if !value.as_str().is_some_and(|target| target.starts_with('#')) => {
            Some(("external $ref", Change::Rewrite))
        }
        _ => None,
    };
    let special = special
        .and_then(|(feature, change)| Some((feature.to_owned(), rules.stated(feature)?, change)));
    special.unwrap_or_else(|| {
        let change = match keyword {
            "oneOf" if !has_any(schema, &["anyOf", "type", "properties"]) => Change::OneOfToAnyOf,
            "const" => Change::ConstToEnum,
            // Where it is all that the schema says, stripping it would leave nothing to generate from.
            "allOf" if !has_any(schema, &["type", "properties"]) => Change::Rewrite,
            _ => strip,
        };
        (keyword.to_owned(), rules.support(keyword), change)
    })
}

fn is_advanced_pattern(pattern: &str) -> bool {
    let unescaped = pattern.replace(r"\\", "");
    ["(?=", "(?!", "(?<=", "(?<!", r"\b", r"\B", r"\k<"]
        .iter()
        .any(|mark| unescaped.contains(mark))
        || ('1'..='9').any(|digit| unescaped.contains(&format!("\\{digit}")))
}

fn root_kind(schema: &Value) -> &'static str {
    let target = pointer::referenced(schema, schema);
    match target.unwrap_or(schema) {
        root if root.get("anyOf").or(root.get("oneOf")).is_some() => "anyOf",
        root if root["type"] == "object" => "object",
        root if root["type"] == "array" => "array",
        _ => "other",
    }
}

pub(crate) fn is_object_schema(schema: &Value) -> bool {
    schema["type"] == "object"
        || schema["type"]
            .as_array()
            .is_some_and(|kinds| kinds.contains(&"object".into()))
}

pub(crate) fn optional_properties(schema: &Value) -> impl Iterator<Item = &String> {
    let is_required = |name: &&String| {
        schema["required"]
            .as_array()
            .is_some_and(|names| names.iter().any(|known| known == *name))
    };
    schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys())
        .filter(move |name| !is_required(name))
}

/// The schema to send. Replies are still judged by the original.
pub fn adapt(schema: &Value, platform: Platform) -> Value {
    let (mut adapted, mut items) = (schema.clone(), fit(schema, platform));
    // Inner places first: a change to a holder may move or remove all below it.
    items.sort_by_key(|item| std::cmp::Reverse(item.holder.len()));
    for item in items {
        let Some(Value::Object(keywords)) = adapted.pointer_mut(&item.holder) else {
            continue;
        };
        let mut rename = |from: &str, to: &str, convert: fn(Value) -> Value| {
            if let Some(value) = keywords.shift_remove(from) {
                keywords.insert(to.to_owned(), convert(value));
            }
        };
        match item.change {
            Change::Keep | Change::Rewrite => {}
            Change::OneOfToAnyOf => rename("oneOf", "anyOf", |members| members),
            Change::ConstToEnum => rename("const", "enum", |value| json!([value])),
            Change::Close => drop(keywords.insert("additionalProperties".to_owned(), false.into())),
            Change::Require(name) => {
                keywords
                    .entry("required")
                    .or_insert(json!([]))
                    .as_array_mut()
                    .into_iter()
                    .for_each(|names| names.push(name.as_str().into()));
            }
            Change::Strip(keyword) => {
                let original = schema.pointer(&item.path).cloned().unwrap_or_default();
                keywords.shift_remove(keyword);
                let said = keywords
                    .get("description")
                    .and_then(Value::as_str)
                    .map_or(String::new(), |text| format!("{text} "));
                keywords.insert(
                    "description".to_owned(),
                    format!("{said}({keyword}: {original})").into(),
                );
            }
        }
    }
    adapted
}
