//! `[conditions]`: how output is asked for.

use repeval_core::{Condition, OutputMode, Word};

use crate::files::Files;
use crate::toml_items::{Item, Table};

const KEYS: [&str; 6] = [
    "output",
    "variant",
    "vars",
    "adapt_schema",
    "repairs",
    "repair_prompt",
];
const AUTO: &str = "auto";
const MAX_REPAIRS: u32 = 10;

const ERRORS: &str = "{{ errors }}";
const REPAIR_PROMPT: &str = "Your reply does not follow the required format:\n{{ errors }}\nReply again, with the corrected JSON only.";

pub(crate) fn read(root: &Table<'_>, files: &Files) -> Vec<Condition> {
    let declared = root.entries("conditions");
    if declared.is_empty() {
        return vec![plain(OutputMode::PromptOnly.as_str())];
    }
    declared
        .into_iter()
        .map(|item| read_one(item, files).unwrap_or_else(|| plain(item.name)))
        .collect()
}

fn plain(name: &str) -> Condition {
    Condition {
        name: name.to_owned(),
        output: Some(OutputMode::PromptOnly),
        adapt_schema: false,
        repairs: 0,
        repair_prompt: REPAIR_PROMPT.to_owned(),
        variant: None,
        vars: serde_json::Map::new(),
    }
}

fn read_one(item: Item<'_>, files: &Files) -> Option<Condition> {
    let (table, plain) = (item.table(&KEYS)?, plain(item.name));
    let output = match table.require("output") {
        Some(output) if output.as_str() == Some(AUTO) => None,
        output => output.and_then(Item::word).or(plain.output),
    };
    Some(Condition {
        output,
        adapt_schema: table.flag("adapt_schema").unwrap_or(plain.adapt_schema),
        repairs: table
            .integer("repairs", 0..=MAX_REPAIRS)
            .unwrap_or(plain.repairs),
        repair_prompt: table
            .get("repair_prompt")
            .and_then(|file| repair_prompt(file, files))
            .unwrap_or(plain.repair_prompt),
        variant: table.text("variant"),
        vars: table.object("vars"),
        name: plain.name,
    })
}

/// It sees only the errors, so that it can never quote a label.
fn repair_prompt(item: Item<'_>, files: &Files) -> Option<String> {
    let source = item.check(files.source(&item.text()?))?;
    let text = source
        .text
        .replace("\r\n", "\n")
        .replace("{{errors}}", ERRORS);
    if ["{{", "{%"]
        .iter()
        .any(|mark| text.replace(ERRORS, "").contains(mark))
    {
        item.log.error(
            &source.place,
            format!("a repair prompt may use only {ERRORS}"),
        );
    }
    Some(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}
