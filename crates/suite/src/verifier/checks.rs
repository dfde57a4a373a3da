//! `fields`, `decisions`, `protocol` and `extract`: the checks that a family may have its own of.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use repeval_core::{
    CallCount, Compare, Decision, FamilyChecks, FieldCheck, Ground, Pattern, pointer,
};

use super::names::{SuiteNames, check_unique};
use super::read_expression;
use crate::toml_items::{Item, Table};

pub(super) const KEYS: &[&str] = &["fields", "decisions", "protocol", "extract"];
const FIELD_KEYS: &[&str] = &[
    "compare",
    "tolerance",
    "grounded",
    "cites",
    "key",
    "similarity",
    "replace",
    "strict_integers",
];
const DECISION_KEYS: &[&str] = &["name", "refusal", "when", "null", "empty", "placeholders"];

const MAX_CALLS: u32 = 1_000_000;

/// `table` is the top of the verifier, or one of its `[families]`.
pub(super) fn read(table: &Table<'_>, names: SuiteNames<'_>) -> FamilyChecks {
    check_unique(&table.list("decisions"), "decision");
    FamilyChecks {
        fields: table.get("fields").map(read_fields),
        decisions: table.get("decisions").map(read_decisions),
        calls: table
            .table("protocol", &["calls"])
            .map(|protocol| read_calls(&protocol, names)),
        extract: table.get("extract").map(read_patterns),
    }
}

/// One pattern, or a list of them.
fn read_patterns(item: Item<'_>) -> Vec<String> {
    let items = if item.is_list() {
        item.list()
    } else {
        vec![item]
    };
    items.into_iter().filter_map(read_pattern).collect()
}

fn read_pattern(item: Item<'_>) -> Option<String> {
    let source = item.text()?;
    item.check(Pattern::with_group(&source))?;
    Some(source)
}

fn read_fields(item: Item<'_>) -> Vec<FieldCheck> {
    item.entries().into_iter().filter_map(read_field).collect()
}

fn read_field(item: Item<'_>) -> Option<FieldCheck> {
    if !pointer::is_valid(item.name) {
        item.error(format!(
            "a field is named by a JSON pointer: write [fields.\"/{}\"]",
            item.name.replace('.', "/")
        ));
    }
    let table = item.table(FIELD_KEYS)?;
    let grounded = table.get("grounded").map(read_grounds);
    let compare = table.word("compare");
    let tolerance = table.get("tolerance").and_then(Item::number);
    let cites = table
        .get("cites")
        .and_then(|cites| cites.one_of("source of citations", &["documents"]));
    let key = table.get("key").and_then(read_key);
    let similarity = table.get("similarity").and_then(read_similarity);
    if compare == Some(Compare::Ignore) && (key.is_some() || similarity.is_some()) {
        item.error("a field that is ignored has no use for `key` or `similarity`; take one out");
    }
    Some(FieldCheck {
        pattern: item.name.to_owned(),
        compare,
        tolerance,
        grounded: grounded.unwrap_or_default(),
        cites_documents: cites.is_some(),
        key,
        similarity,
        replace: table.get("replace").map(read_replacements),
        strict_integers: table.flag("strict_integers"),
    })
}

fn read_replacements(item: Item<'_>) -> BTreeMap<String, String> {
    let mut replacements = BTreeMap::new();
    for entry in item.entries() {
        match entry.as_str() {
            Some(replacement) if !entry.name.is_empty() => {
                replacements.insert(entry.name.to_owned(), replacement.to_owned());
            }
            _ => entry.error(
                "`replace` has pieces of text, and the text that each is read as: write \
                 { \"&\" = \"and\", \"-\" = \"\" }",
            ),
        }
    }
    replacements
}

fn read_key(item: Item<'_>) -> Option<String> {
    let key = item.text()?;
    if let Some(name) = key.strip_prefix('/') {
        item.error(format!(
            "`key` is the name of a field of the list's items, not a pointer: write \"{name}\""
        ));
        return None;
    }
    Some(key)
}

fn read_similarity(item: Item<'_>) -> Option<f64> {
    let number = item.json().as_f64();
    let similarity = number.filter(|&number| number > 0.0 && number <= 1.0);
    if similarity.is_none() {
        item.error("`similarity` must be a fraction above 0 and up to 1, such as 0.9");
    }
    similarity
}

/// A list of sources, or `true` for all of them.
fn read_grounds(item: Item<'_>) -> Vec<Ground> {
    if item.is_list() {
        item.list().into_iter().filter_map(read_ground).collect()
    } else if item.flag() == Some(true) {
        vec![Ground::Input(String::new()), Ground::Tools]
    } else {
        Vec::new()
    }
}

fn read_ground(item: Item<'_>) -> Option<Ground> {
    let text = item.text()?;
    if text == "tools" {
        return Some(Ground::Tools);
    }
    let mut keys = text.split('.');
    if keys.next() != Some("input") {
        item.error(format!(
            "`{text}` is not a source: use \"tools\", \"input\" or \"input.FIELD\""
        ));
        return None;
    }
    let path = keys.fold(String::new(), |path, key| pointer::child(&path, key));
    Some(Ground::Input(path))
}

fn read_decisions(item: Item<'_>) -> Vec<Decision> {
    item.list().into_iter().filter_map(read_decision).collect()
}

fn read_decision(item: Item<'_>) -> Option<Decision> {
    let table = item.table(DECISION_KEYS)?;
    let when = table.require("when").and_then(read_expression);
    let name = table.require("name")?.text()?;
    Some(Decision {
        refusal: table.flag("refusal").unwrap_or(name == "refuse"),
        null: table.list_of("null", Item::pointer),
        empty: table.list_of("empty", Item::pointer),
        placeholders: table.list_of("placeholders", |item| Some(item.json())),
        // A stand-in keeps the name declared, so that one mistake is not reported for every task.
        when: when.unwrap_or_else(|| "false".to_owned()),
        name,
    })
}

/// How often each tool must be called.
fn read_calls(protocol: &Table<'_>, names: SuiteNames<'_>) -> IndexMap<String, CallCount> {
    let mut calls = IndexMap::new();
    for item in protocol.entries("calls") {
        names.check_tool(item, item.name);
        if let Some(count) = read_call_count(item) {
            calls.insert(item.name.to_owned(), count);
        }
    }
    calls
}

/// An exact number, or a table of `min` and `max`.
fn read_call_count(item: Item<'_>) -> Option<CallCount> {
    if !item.is_table() {
        let exactly = item.integer(0..=u64::from(MAX_CALLS))? as u32;
        return Some(CallCount {
            min: exactly,
            max: Some(exactly),
        });
    }
    let table = item.table(&["min", "max"])?;
    let min = table.integer("min", 0..=MAX_CALLS).unwrap_or(0);
    let max = table.integer("max", min..=MAX_CALLS);
    Some(CallCount { min, max })
}
