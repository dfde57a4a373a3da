//! Rewrites a schema so that a platform takes it.

use std::cmp::Reverse;

use repeval_core::Platform;
use serde_json::{Map, Value, json};

use super::{Change, Item, fit};

/// The schema to send. Replies are still judged by the original.
pub fn adapt(schema: &Value, platform: Platform) -> Value {
    let mut items = fit(schema, platform);
    // Inner places first: a change to a holder may move or remove all below it.
    items.sort_by_key(|item| Reverse(item.holder.len()));
    let mut adapted = schema.clone();
    for item in items {
        if let Some(Value::Object(keywords)) = adapted.pointer_mut(&item.holder) {
            apply(item, keywords, schema);
        }
    }
    adapted
}

/// Changes the `keywords` of the item's holder. `original` is the whole schema, unchanged.
fn apply(item: Item, keywords: &mut Map<String, Value>, original: &Value) {
    match item.change {
        Change::Keep | Change::Rewrite => {}
        Change::OneOfToAnyOf => {
            if let Some(members) = keywords.shift_remove("oneOf") {
                keywords.insert("anyOf".to_owned(), members);
            }
        }
        Change::ConstToEnum => {
            if let Some(value) = keywords.shift_remove("const") {
                keywords.insert("enum".to_owned(), json!([value]));
            }
        }
        Change::Close => {
            keywords.insert("additionalProperties".to_owned(), false.into());
        }
        Change::Require(name) => {
            let required = keywords.entry("required").or_insert(json!([]));
            if let Value::Array(names) = required {
                names.push(name.into());
            }
        }
        Change::Strip(keyword) => {
            keywords.shift_remove(keyword);
            let value = original.pointer(&item.path).unwrap_or(&Value::Null);
            add_to_description(keywords, format!("({keyword}: {value})"));
        }
    }
}

fn add_to_description(keywords: &mut Map<String, Value>, note: String) {
    let description = match keywords.get("description") {
        Some(Value::String(earlier)) => format!("{earlier} {note}"),
        _ => note,
    };
    keywords.insert("description".to_owned(), description.into());
}
