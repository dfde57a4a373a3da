//! `[conditions]`: how output is asked for.

use repeval_core::{Condition, OutputMode, Word};

use crate::toml_items::{Item, Table};

const KEYS: [&str; 3] = ["output", "variant", "vars"];

pub(crate) fn read(root: &Table<'_>) -> Vec<Condition> {
    let declared = root.entries("conditions");
    if declared.is_empty() {
        return vec![plain(OutputMode::PromptOnly.as_str())];
    }
    declared.into_iter().map(|item| read_one(item).unwrap_or_else(|| plain(item.name))).collect()
}

fn plain(name: &str) -> Condition {
    Condition { name: name.to_owned(), output: OutputMode::PromptOnly, variant: None, vars: serde_json::Map::new() }
}

fn read_one(item: Item<'_>) -> Option<Condition> {
    let table = item.table(&KEYS)?;
    Some(Condition {
        name: item.name.to_owned(),
        output: table.require("output").and_then(Item::word).unwrap_or(OutputMode::PromptOnly),
        variant: table.text("variant"),
        vars: table.object("vars"),
    })
}
