//! `[conditions]`: how output is asked for.

use std::collections::BTreeMap;

use repeval_core::{
    Condition, DEFAULT_REPAIR_PROMPT, OutputMode, SamplingChanges, ToolCalling, Word, json,
};

use super::factors::{self, Recipe};
use super::{sampling, tags};
use crate::files::Files;
use crate::toml_items::{Item, Table};

const KEYS: &[&str] = &[
    "output",
    "variant",
    "vars",
    "adapt_schema",
    "repairs",
    "repair_prompt",
    "temperature",
    "max_output_tokens",
    "params",
    "sample_seed",
    "stream",
    "tags",
    "tool_calling",
];
const MAX_REPAIRS: u32 = 10;

/// Where a repair prompt takes what was wrong with the reply.
const ERRORS_MARK: &str = "{{ errors }}";

/// Whether the model's tool calls are its answer.
pub(crate) fn answers_by_calls(condition: &Condition) -> bool {
    condition.output == Some(OutputMode::ToolCalls)
}

pub(super) fn recipes<'a>(root: &Table<'a>) -> Vec<Recipe<'a>> {
    factors::cross(root, KEYS)
}

/// One for each recipe, in order, even if it has a mistake. Without any, a suite has the default.
pub(super) fn read(
    recipes: &[Recipe<'_>],
    files: &Files,
    has_only_applications: bool,
) -> Vec<Condition> {
    if recipes.is_empty() {
        return vec![default_condition(OutputMode::PromptOnly.as_str())];
    }
    if !has_only_applications {
        recipes.iter().for_each(require_output);
    }
    recipes
        .iter()
        .map(|recipe| read_condition(recipe, files))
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
        sampling: SamplingChanges::default(),
        tags: BTreeMap::new(),
        tool_calling: ToolCalling::Native,
    }
}

/// A level need not say how a model is asked for output, but a condition that stands alone must.
fn require_output(recipe: &Recipe<'_>) {
    if let [table] = recipe.parts.as_slice()
        && recipe.levels.is_empty()
    {
        table.require("output");
    }
}

fn read_condition(recipe: &Recipe<'_>, files: &Files) -> Condition {
    let mut condition = default_condition(&recipe.name);
    condition.tags = recipe.levels.clone();
    for part in &recipe.parts {
        add_part(&mut condition, part, files);
    }
    condition
}

fn add_part(condition: &mut Condition, table: &Table<'_>, files: &Files) {
    if let Some(output) = table.get("output") {
        condition.output = read_output(output);
    }
    if let Some(adapt_schema) = table.flag("adapt_schema") {
        condition.adapt_schema = adapt_schema;
    }
    if let Some(repairs) = table.integer("repairs", 0..=MAX_REPAIRS) {
        condition.repairs = repairs;
    }
    if let Some(file) = table.get("repair_prompt")
        && let Some(prompt) = read_repair_prompt(file, files)
    {
        condition.repair_prompt = prompt;
    }
    if let Some(variant) = table.text("variant") {
        condition.variant = Some(variant);
    }
    if let Some(tool_calling) = table.word("tool_calling") {
        condition.tool_calling = tool_calling;
    }
    json::merge(&mut condition.vars, &table.object("vars"));
    condition.sampling.add(sampling::read(table));
    condition.tags.extend(tags::read(table));
}

/// `None` for `auto`, where the mode is chosen later, for each model.
fn read_output(item: Item<'_>) -> Option<OutputMode> {
    if item.as_str() == Some("auto") {
        return None;
    }
    item.word().or(Some(OutputMode::PromptOnly))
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
