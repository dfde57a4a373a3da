//! Exported rows and other JSON, in forms that are short to compare.

use serde_json::Value;

pub(crate) fn json_lines(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[track_caller]
pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

/// The named fields of a row, as one line. Spaces part the names, and the values.
pub(crate) fn fields(row: &Value, names: &str) -> String {
    let values: Vec<_> = names.split(' ').map(|name| unquoted(&row[name])).collect();
    values.join(" ")
}

pub(crate) fn fields_of_each(rows: &[Value], names: &str) -> Vec<String> {
    rows.iter().map(|row| fields(row, names)).collect()
}

/// The causes of a trial's findings, sorted, each once.
pub(crate) fn causes(trial: &Value) -> Vec<&str> {
    let mut causes: Vec<_> = items(&trial["findings"])
        .iter()
        .map(|finding| finding["cause"].as_str().unwrap())
        .collect();
    causes.sort_unstable();
    causes.dedup();
    causes
}

fn unquoted(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
