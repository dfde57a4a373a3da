//! Model × condition: which cells a suite has, and whether each can be asked for.

use repeval_core::{Cell, Condition, Exclusion, Experiment, Model, OutputMode};

use super::conditions::answers_by_calls;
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
        .and_then(|model| model.one_of("model", models));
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

/// What a provider's API cannot be asked for is a mistake, not a result.
pub(super) fn check(root: &Table<'_>, experiment: &Experiment) {
    if experiment.cells.is_empty() && !experiment.models.is_empty() {
        let item = root.get("exclude").unwrap_or(root.item);
        item.error("every cell is excluded, so there is nothing to run");
    }
    check_tool_calls_stand_alone(root, experiment);
    for cell in 0..experiment.cells.len() {
        check_cell(root, experiment, cell);
    }
}

fn check_tool_calls_stand_alone(root: &Table<'_>, experiment: &Experiment) {
    let conditions = &experiment.conditions;
    let Some(condition) = conditions.iter().find(|each| answers_by_calls(each)) else {
        return;
    };
    let has_other_modes = !conditions.iter().all(answers_by_calls);
    let delivers = experiment
        .families
        .iter()
        .any(|family| family.deliver.is_some());
    if has_other_modes || delivers {
        entry(root, "conditions", &condition.name).error(
            "under `tool_calls` the calls are the answer, so it goes with no other output mode \
             and no `deliver`; make it a suite of its own",
        );
    }
}

fn check_cell(root: &Table<'_>, experiment: &Experiment, cell: usize) {
    let model = experiment.model_of(cell);
    let condition = experiment.condition_of(cell);
    let mode = experiment.cells[cell].output;
    let provider = model.provider;

    if condition.adapt_schema && model.platform.is_none() {
        entry(root, "conditions", &condition.name).error(format!(
            "`adapt_schema` needs to know whose schema rules `{}` follows; give the model a \
             `platform`",
            model.name
        ));
    }
    if !provider.dialect().modes.contains(&mode) {
        entry(root, "conditions", &condition.name).error(format!(
            "the provider `{provider}` has no `{mode}` mode; leave the cell out with [[exclude]] \
             model = {:?}, condition = {:?}",
            model.name, condition.name
        ));
    }
    let families = &experiment.families;
    if !provider.dialect().has_tools
        && let Some(family) = families.iter().find(|family| !family.tools.is_empty())
    {
        entry(root, "families", &family.name).error(format!(
            "the family has tools, which the provider `{provider}` cannot call; use another model"
        ));
    }
}

/// Where to report on `[section.name]`: at its entry, or else at the top of the file.
fn entry<'a>(root: &Table<'a>, section: &str, name: &str) -> Item<'a> {
    root.entries(section)
        .into_iter()
        .find(|item| item.name == name)
        .unwrap_or(root.item)
}
