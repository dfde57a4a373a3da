//! Model × condition: which cells a suite has.

use repeval_core::{Cell, Condition, Exclusion, Model, OutputMode, Provider, Word};

use crate::toml_items::{Item, Table};

/// The entries of `[[exclude]]` that bear on the `chosen` models. The others are still checked.
pub(super) fn read_exclusions(
    root: &Table<'_>,
    chosen: &[Model],
    conditions: &[Condition],
) -> Vec<Exclusion> {
    let declared = root.entries("models");
    let mut model_names: Vec<_> = declared.iter().map(|item| item.name).collect();
    model_names.extend(chosen.iter().map(|model| model.name.as_str()));
    let condition_names: Vec<_> = conditions
        .iter()
        .map(|condition| condition.name.as_str())
        .collect();

    let mut exclusions = root.list_of("exclude", |item| {
        read_exclusion(item, &model_names, &condition_names)
    });
    exclusions.retain(|exclusion| chosen.iter().any(|model| model.name == exclusion.model));
    exclusions
}

fn read_exclusion(item: Item<'_>, models: &[&str], conditions: &[&str]) -> Option<Exclusion> {
    let table = item.table(&["model", "condition", "reason"])?;
    let model = table
        .require("model")
        .and_then(|model| read_model_name(model, models));
    let condition = table
        .require("condition")
        .and_then(|condition| condition.one_of("condition", conditions));
    let reason = table.require("reason").and_then(Item::text);
    Some(Exclusion {
        model: model?,
        condition: condition?,
        reason: reason.unwrap_or_default(),
    })
}

/// A `PROVIDER/MODEL` needs no entry, and may be meant for a run with another `--model`.
fn read_model_name(item: Item<'_>, known: &[&str]) -> Option<String> {
    let provider = item.as_str().and_then(|name| name.split_once('/'));
    if provider.is_some_and(|(provider, _)| Provider::parse(provider).is_some()) {
        return item.text();
    }
    item.one_of("model", known)
}

/// Each model under each condition, but for the `exclusions`.
pub(super) fn all_but(
    exclusions: &[Exclusion],
    models: &[Model],
    conditions: &[Condition],
) -> Vec<Cell> {
    let mut cells = Vec::new();
    for (model_index, model) in models.iter().enumerate() {
        for (condition_index, condition) in conditions.iter().enumerate() {
            let is_excluded = exclusions.iter().any(|exclusion| {
                exclusion.model == model.name && exclusion.condition == condition.name
            });
            if is_excluded {
                continue;
            }
            cells.push(Cell {
                model: model_index,
                condition: condition_index,
                output: condition.output.unwrap_or(OutputMode::PromptOnly),
                chosen_because: None,
            });
        }
    }
    cells
}
