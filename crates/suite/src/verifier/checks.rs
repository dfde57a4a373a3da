//! `fields`, `decisions` and `protocol`: the checks that a family may have its own of.

use indexmap::IndexMap;
use repeval_core::{CallCount, Decision, FamilyChecks, FieldCheck, Ground, pointer};

use super::names::{SuiteNames, check_unique};
use super::read_expression;
use crate::toml_items::{Item, Table};

pub(super) const KEYS: &[&str] = &["fields", "decisions", "protocol"];
const FIELD_KEYS: &[&str] = &["compare", "tolerance", "grounded", "cites"];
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
    }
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
    Some(FieldCheck {
        pattern: item.name.to_owned(),
        compare,
        tolerance,
        grounded: grounded.unwrap_or_default(),
        cites_documents: cites.is_some(),
    })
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
