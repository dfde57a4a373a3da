//! Paths into nested JSON, as people write them: `request.messages.0.content`.

use repeval_core::json;
use serde_json::{Map, Value};

/// Keys parted by dots. An item of a list is `items.0` or `items[0]`, and the last is `items.-1`.
pub(crate) struct DottedPath {
    written: String,
    keys: Vec<String>,
}

impl DottedPath {
    pub(crate) fn new(written: &str) -> Self {
        let keys = written.split('.').flat_map(key_and_indexes);
        Self {
            written: written.to_owned(),
            keys: keys.take(json::MAX_DEPTH).map(str::to_owned).collect(),
        }
    }

    pub(crate) fn keys(&self) -> &[String] {
        &self.keys
    }

    /// The value that it leads to in `record`.
    ///
    /// A key may itself have dots. Logs often hold a body as text, so the path also leads into text
    /// that is JSON.
    pub(crate) fn select(&self, record: &Value) -> Option<Value> {
        match record.get(&self.written) {
            Some(value) => Some(value.clone()),
            None => select(record, &self.keys),
        }
    }
}

/// `rows[1][2]` is `rows`, `1` and `2`. Brackets around anything but a number belong to the key.
fn key_and_indexes(mut part: &str) -> Vec<&str> {
    let mut keys = Vec::new();
    while let Some((before, index)) = part
        .strip_suffix(']')
        .and_then(|open| open.rsplit_once('['))
        && index.parse::<isize>().is_ok()
    {
        keys.push(index);
        part = before;
    }
    if !part.is_empty() || keys.is_empty() {
        keys.push(part);
    }
    keys.reverse();
    keys
}

fn select(value: &Value, keys: &[String]) -> Option<Value> {
    let Some((key, below)) = keys.split_first() else {
        return Some(value.clone());
    };
    match value {
        Value::Object(fields) => select_field(fields, keys),
        Value::Array(items) => select(item_at(items, key)?, below),
        Value::String(text) => {
            let inner = json::parse(text).ok()?.value;
            select(&inner, keys)
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => None,
    }
}

fn select_field(fields: &Map<String, Value>, keys: &[String]) -> Option<Value> {
    (1..=keys.len()).find_map(|taken| {
        let (own, below) = keys.split_at(taken);
        select(fields.get(&own.join("."))?, below)
    })
}

fn item_at<'a>(items: &'a [Value], key: &str) -> Option<&'a Value> {
    let index: isize = key.parse().ok()?;
    let start = if index < 0 { items.len() } else { 0 };
    items.get(start.checked_add_signed(index)?)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_leads_through_lists_keys_with_dots_and_json_in_text() {
        let record = json!({
            "turns": [{ "text": "first" }, { "text": "last" }],
            "span": { "llm.prompt": { "size [kB]": 2 } },
            "body": r#"{"ids": [[7]]}"#,
        });
        let at = |path| DottedPath::new(path).select(&record);
        assert_eq!(at("turns.0.text"), Some(json!("first")));
        assert_eq!(at("turns[1].text"), Some(json!("last")));
        assert_eq!(at("turns.-1.text"), Some(json!("last")));
        assert_eq!(at("span.llm.prompt.size [kB]"), Some(json!(2)));
        assert_eq!(at("body.ids[0][0]"), Some(json!(7)));
        for nowhere in ["turns.2", "turns.-3", "turns.text", "turns.0.text.x", ""] {
            assert_eq!(at(nowhere), None, "{nowhere}");
        }
    }
}
