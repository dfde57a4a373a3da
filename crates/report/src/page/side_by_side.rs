//! A label beside one or more outputs, field by field.
//!
//! Values are written out here, since a browser's parser would round large numbers. A field is
//! marked by the verifier's findings, and never because it merely looks different.

use indexmap::IndexSet;
use repeval_core::text::excerpt;
use repeval_core::{Compare, FieldCheck, Finding, Layer, json, pointer};
use serde::Serialize;
use serde_json::Value;

/// Beyond so many, only the fields with a finding are shown.
const MAX_PLAIN_FIELDS: usize = 100;
const MAX_FIELDS: usize = 300;
const MAX_VALUE_CHARS: usize = 1000;

/// One output, with what the verifier found in it.
pub(crate) struct Judged<'a> {
    pub(crate) output: Option<&'a Value>,
    pub(crate) findings: &'a [Finding],
}

#[derive(Clone, Serialize)]
pub(crate) struct Fields {
    rows: Vec<FieldRow>,
    /// How many rows there was no room for.
    more: usize,
}

#[derive(Clone, Serialize)]
struct FieldRow {
    path: String,
    /// `None` where nothing stands there, as in an output.
    label: Option<String>,
    outputs: Vec<Given>,
}

#[derive(Clone, Serialize)]
struct Given {
    value: Option<String>,
    /// The causes of the findings that fail it.
    faults: IndexSet<String>,
}

/// Two trials of one task.
#[derive(Clone, Serialize)]
pub(crate) struct SideBySide {
    pub(crate) input: String,
    pub(crate) fields: Fields,
    pub(crate) sides: [Said; 2],
}

#[derive(Clone, Serialize)]
pub(crate) struct Said {
    pub(crate) title: String,
    pub(crate) reply: String,
    pub(crate) findings: Vec<String>,
}

impl Fields {
    /// `checks` say which lists have no order.
    pub(crate) fn of(label: Option<&Value>, outputs: &[Judged<'_>], checks: &[FieldCheck]) -> Self {
        let mut values = vec![label];
        values.extend(outputs.iter().map(|judged| judged.output));
        let mut leaves = Vec::new();
        gather_leaves(String::new(), values, checks, &mut leaves);

        let mut rows = Vec::new();
        let mut more = 0;
        for (path, values) in leaves {
            let row = FieldRow::of(path, &values, outputs);
            let is_marked = row.outputs.iter().any(|given| !given.faults.is_empty());
            let room = if is_marked {
                MAX_FIELDS
            } else {
                MAX_PLAIN_FIELDS
            };
            if rows.len() < room {
                rows.push(row);
            } else {
                more += 1;
            }
        }
        Self { rows, more }
    }
}

impl FieldRow {
    /// `values` are the label's and then each output's.
    fn of(path: String, values: &[Option<&Value>], outputs: &[Judged<'_>]) -> Self {
        let label = values[0];
        let given = values[1..].iter().zip(outputs).map(|(value, judged)| {
            let faults = judged.findings.iter().filter(|finding| !finding.tolerated);
            let here = faults.filter(|fault| is_about(fault, &path, label != *value));
            Given {
                value: value.map(written),
                faults: here.map(|fault| fault.cause.to_string()).collect(),
            }
        });
        Self {
            label: label.map(written),
            outputs: given.collect(),
            path,
        }
    }
}

/// A finding about a whole list or object marks those of its fields that differ from the label.
fn is_about(finding: &Finding, path: &str, differs: bool) -> bool {
    if finding.path.is_empty() {
        return path.is_empty() && finding.layer == Some(Layer::Semantics);
    }
    pointer::is_within(&finding.path, path) || (differs && pointer::is_within(path, &finding.path))
}

type Leaf<'a> = (String, Vec<Option<&'a Value>>);

/// Goes down as long as all the values that are there can be taken apart alike.
fn gather_leaves<'a>(
    path: String,
    values: Vec<Option<&'a Value>>,
    checks: &[FieldCheck],
    leaves: &mut Vec<Leaf<'a>>,
) {
    let present: Vec<&Value> = values.iter().copied().flatten().collect();
    if present.is_empty() {
        return;
    }
    let keys = shared_keys(&present, is_unordered_list(&path, checks));
    if keys.is_empty() {
        return leaves.push((path, values));
    }
    for key in keys {
        let step = pointer::child("", &key);
        let inner = values
            .iter()
            .map(|value| (*value)?.pointer(&step))
            .collect();
        gather_leaves(pointer::child(&path, key), inner, checks, leaves);
    }
}

/// Empty unless all are objects, or all are lists whose order counts.
fn shared_keys(values: &[&Value], is_unordered: bool) -> IndexSet<String> {
    let is_operator = |key: &String| key.starts_with('$');
    let objects: Option<Vec<_>> = values.iter().map(|value| value.as_object()).collect();
    let lists: Option<Vec<_>> = values.iter().map(|value| value.as_array()).collect();
    match (objects, lists) {
        (Some(objects), _) => {
            let keys = objects.into_iter().flat_map(|object| object.keys());
            let keys: IndexSet<String> = keys.cloned().collect();
            if keys.iter().any(is_operator) {
                return IndexSet::new();
            }
            keys
        }
        (_, Some(lists)) if !is_unordered => {
            let longest = lists.iter().map(|list| list.len()).max().unwrap_or(0);
            (0..longest).map(|index| index.to_string()).collect()
        }
        _ => IndexSet::new(),
    }
}

/// In such a list an index means another item in each output, so it is shown whole.
pub(crate) fn is_unordered_list(path: &str, checks: &[FieldCheck]) -> bool {
    let is_unordered =
        |check: &&FieldCheck| check.compare == Some(Compare::Set) || check.key.is_some();
    let mut unordered = checks.iter().filter(is_unordered);
    unordered.any(|check| pointer::matches(&check.pattern, path))
}

/// A list has a line for each item.
fn written(value: &Value) -> String {
    let text = match value {
        Value::Array(items) if !items.is_empty() => {
            let lines: Vec<String> = items.iter().map(json::to_text).collect();
            format!("[{}]", lines.join(",\n "))
        }
        other => json::to_text(other),
    };
    excerpt(&text, MAX_VALUE_CHARS).into_owned()
}

#[cfg(test)]
mod tests {
    use repeval_core::Cause;
    use serde_json::json;

    use super::*;

    /// A line for each field: its path, label, output and faults.
    fn lines(label: Value, output: Value, findings: &[Finding]) -> Vec<String> {
        let judged = Judged {
            output: Some(&output),
            findings,
        };
        let rows = Fields::of(Some(&label), &[judged], &[]).rows;
        let line = |row: FieldRow| {
            let Given { value, faults } = &row.outputs[0];
            let parts = [row.label.as_deref(), value.as_deref()].map(|part| part.unwrap_or("-"));
            format!("{} {} {faults:?}", row.path, parts.join(" "))
        };
        rows.into_iter().map(line).collect()
    }

    #[test]
    fn only_what_the_verifier_faults_is_marked() {
        let label = json!({ "a/b": "x", "any": { "$any": [1, 2] }, "list": [1, 2], "name": "Al" });
        let output = json!({ "name": "AL", "a/b": "y", "any": 2, "list": [1], "more": { "c": 3 } });
        let findings = [
            Finding::new(Cause::WrongValue, "/a~1b", ""),
            Finding::new(Cause::MissingItem, "/list", ""),
            Finding::new(Cause::ExtraField, "/more", ""),
            Finding::new(Cause::CodeFence, "", ""),
        ];
        let expected = [
            r#"/a~1b "x" "y" {"wrong_value"}"#,
            r#"/any {"$any":[1,2]} 2 {}"#,
            r#"/list/0 1 1 {}"#,
            r#"/list/1 2 - {"missing_item"}"#,
            r#"/name "Al" "AL" {}"#,
            r#"/more/c - 3 {"extra_field"}"#,
        ];
        assert_eq!(lines(label, output, &findings), expected);
    }

    #[test]
    fn a_fault_far_down_a_long_output_is_still_shown() {
        let items = Vec::from_iter(0..1000);
        let findings = [Finding::new(Cause::WrongValue, "/999", "")];
        let lines = lines(json!(items), json!(items), &findings);
        assert_eq!(lines.len(), MAX_PLAIN_FIELDS + 1);
        assert_eq!(lines[MAX_PLAIN_FIELDS], r#"/999 999 999 {"wrong_value"}"#);
    }
}
