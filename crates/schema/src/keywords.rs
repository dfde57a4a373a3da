//! Reads single keywords of a schema. One that is absent or malformed reads as saying nothing.

use bigdecimal::BigDecimal;
use repeval_core::json;
use serde_json::Value;

pub(crate) fn has_any(schema: &Value, keywords: &[&str]) -> bool {
    keywords.iter().any(|keyword| schema.get(keyword).is_some())
}

/// The value of a keyword such as `anyOf` or `enum`.
pub(crate) fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
}

/// The names and schemas under a keyword such as `properties` or `$defs`.
pub(crate) fn named<'a>(
    schema: &'a Value,
    keyword: &str,
) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    schema[keyword].as_object().into_iter().flatten()
}

/// The exact value of a keyword such as `minimum`.
pub(crate) fn decimal(schema: &Value, keyword: &str) -> Option<BigDecimal> {
    json::decimal(schema[keyword].as_number()?.as_str())
}

/// The values of `enum`, and then that of `const`.
pub(crate) fn enum_and_const(schema: &Value) -> impl Iterator<Item = &Value> {
    list(schema, "enum").iter().chain(schema.get("const"))
}

pub(crate) fn property_names(schema: &Value) -> impl Iterator<Item = &str> {
    named(schema, "properties").map(|(name, _)| name.as_str())
}

pub(crate) fn declares_property(schema: &Value, name: &str) -> bool {
    schema["properties"].get(name).is_some()
}

pub(crate) fn required(schema: &Value) -> impl Iterator<Item = &str> {
    list(schema, "required").iter().filter_map(Value::as_str)
}

pub(crate) fn is_required(schema: &Value, name: &str) -> bool {
    required(schema).any(|required| required == name)
}

pub(crate) fn optional_properties(schema: &Value) -> impl Iterator<Item = &str> {
    property_names(schema).filter(|name| !is_required(schema, name))
}

/// What `schema` allows under the key `name`.
pub(crate) fn field<'a>(schema: &'a Value, name: &str) -> &'a Value {
    let declared = schema["properties"].get(name);
    declared.unwrap_or(&schema["additionalProperties"])
}

/// What `schema` allows at `index` of a list.
pub(crate) fn item(schema: &Value, index: usize) -> &Value {
    schema["prefixItems"]
        .get(index)
        // Before draft 2020-12, `items` could be a list, with a schema for each position.
        .or_else(|| schema["items"].get(index))
        .unwrap_or(&schema["items"])
}

/// Whether `type` is, or includes, `object`.
pub(crate) fn is_object_schema(schema: &Value) -> bool {
    schema["type"] == "object" || list(schema, "type").iter().any(|kind| kind == "object")
}

/// The one type that `schema` names, or else the one that its other keywords suggest.
pub(crate) fn likely_type(schema: &Value) -> &str {
    if let Some(named) = schema["type"].as_str() {
        named
    } else if has_any(schema, &["properties", "required"]) {
        "object"
    } else if has_any(schema, &["items"]) {
        "array"
    } else if has_any(schema, &["minimum"]) {
        "number"
    } else {
        "string"
    }
}
