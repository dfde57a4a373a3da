//! `[conditions]`: how output is asked for.

use repeval_core::{Condition, OutputMode, Word};

use crate::files::Files;
use crate::toml_items::{Item, Table};

const KEYS: &[&str] = &[
    "output",
    "variant",
    "vars",
    "adapt_schema",
    "repairs",
    "repair_prompt",
];
const MAX_REPAIRS: u32 = 10;

/// Where a repair prompt takes what was wrong with the reply.
const ERRORS_MARK: &str = "{{ errors }}";
const DEFAULT_REPAIR_PROMPT: &str = "Your reply does not follow the required format:\n\
    {{ errors }}\n\
    Reply again, with the corrected JSON only.";

/// Whether the model's tool calls are its answer.
pub(crate) fn answers_by_calls(condition: &Condition) -> bool {
    condition.output == Some(OutputMode::ToolCalls)
}

/// One for each entry, in order, even if it has a mistake. Without any, a suite has the default.
pub(super) fn read(root: &Table<'_>, files: &Files) -> Vec<Condition> {
    let items = root.entries("conditions");
    if items.is_empty() {
        return vec![default_condition(OutputMode::PromptOnly.as_str())];
    }
    items
        .into_iter()
        .map(|item| read_condition(item, files))
        .collect()
}

fn default_condition(name: &str) -> Condition {
    Condition {
        name: name.to_owned(),
        output: Some(OutputMode::PromptOnly),
        adapt_schema: false,
        repairs: 0,
        repair_prompt: DEFAULT_REPAIR_PROMPT.to_owned(),
        variant: None,
        vars: serde_json::Map::new(),
    }
}

fn read_condition(item: Item<'_>, files: &Files) -> Condition {
    let defaults = default_condition(item.name);
    let Some(table) = item.table(KEYS) else {
        return defaults;
    };
    let output = match table.require("output") {
        // The mode is chosen later, for each model.
        Some(output) if output.as_str() == Some("auto") => None,
        Some(output) => output.word().or(defaults.output),
        None => defaults.output,
    };
    let adapt_schema = table.flag("adapt_schema");
    let repairs = table.integer("repairs", 0..=MAX_REPAIRS);
    let repair_prompt = table
        .get("repair_prompt")
        .and_then(|file| read_repair_prompt(file, files));
    Condition {
        name: defaults.name,
        output,
        adapt_schema: adapt_schema.unwrap_or(defaults.adapt_schema),
        repairs: repairs.unwrap_or(defaults.repairs),
        repair_prompt: repair_prompt.unwrap_or(defaults.repair_prompt),
        variant: table.text("variant"),
        vars: table.object("vars"),
    }
}

/// It sees only the errors, so that it can never quote a label.
fn read_repair_prompt(item: Item<'_>, files: &Files) -> Option<String> {
    let source = item.source(files)?;
    let text = source
        .text
        .replace("\r\n", "\n")
        .replace("{{errors}}", ERRORS_MARK);
    let without_marks = text.replace(ERRORS_MARK, "");
    if without_marks.contains("{{") || without_marks.contains("{%") {
        let message = format!("a repair prompt may use only {ERRORS_MARK}");
        item.log.error(&source.place, message);
    }
    Some(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}
