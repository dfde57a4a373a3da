//! Model × condition: which cells a suite has, and whether each can be asked for.

use repeval_core::{Cell, Condition, Exclusion, Experiment, Model, OutputMode};

use crate::toml_items::Table;

/// Those that bear on the chosen models. The others are still checked.
pub(crate) fn exclusions(
    root: &Table<'_>,
    models: &[Model],
    conditions: &[Condition],
) -> Vec<Exclusion> {
    let declared = root.entries("models");
    let model_names = declared
        .iter()
        .map(|model| model.name)
        .chain(models.iter().map(|model| model.name.as_str()));
    let read = |table: Table<'_>| {
        let model = table
            .require("model")
            .and_then(|model| model.one_of("model", model_names.clone()));
        let condition_names = conditions.iter().map(|condition| condition.name.as_str());
        let condition = table
            .require("condition")
            .and_then(|condition| condition.one_of("condition", condition_names));
        let reason = table.require("reason").and_then(|reason| reason.text());
        Some(Exclusion {
            model: model?,
            condition: condition?,
            reason: reason.unwrap_or_default(),
        })
    };
    let tables = root
        .list("exclude")
        .into_iter()
        .filter_map(|item| item.table(&["model", "condition", "reason"]));
    tables
        .filter_map(read)
        .filter(|exclusion| models.iter().any(|model| model.name == exclusion.model))
        .collect()
}

pub(crate) fn cells(
    models: &[Model],
    conditions: &[Condition],
    exclusions: &[Exclusion],
) -> Vec<Cell> {
    let cell = |model, condition: usize| Cell {
        model,
        condition,
        output: conditions[condition]
            .output
            .unwrap_or(OutputMode::PromptOnly),
        chosen_because: None,
    };
    let all = (0..models.len())
        .flat_map(|model| (0..conditions.len()).map(move |condition| cell(model, condition)));
    let is_excluded = |cell: &Cell| {
        exclusions.iter().any(|out| {
            out.model == models[cell.model].name && out.condition == conditions[cell.condition].name
        })
    };
    all.filter(|cell| !is_excluded(cell)).collect()
}

/// What a provider's API cannot be asked for is a mistake, not a result.
pub(crate) fn check_cells(root: &Table<'_>, experiment: &Experiment) {
    let item_of = |section, name: &str| {
        root.entries(section)
            .into_iter()
            .find(|item| item.name == name)
            .unwrap_or(root.item)
    };
    if experiment.cells.is_empty() && !experiment.models.is_empty() {
        root.get("exclude")
            .unwrap_or(root.item)
            .error("every cell is excluded, so there is nothing to run");
    }
    let by_calls = |condition: &&Condition| condition.output == Some(OutputMode::ToolCalls);
    if let Some(condition) = experiment.conditions.iter().find(by_calls) {
        let is_mixed = !experiment.conditions.iter().all(|other| by_calls(&other));
        if is_mixed
            || experiment
                .families
                .iter()
                .any(|family| family.deliver.is_some())
        {
            item_of("conditions", &condition.name).error("under `tool_calls` the calls are the answer, so it goes with no other output mode and no `deliver`; make it a suite of its own");
        }
    }
    let with_tools = experiment
        .families
        .iter()
        .find(|family| !family.tools.is_empty());
    for cell in 0..experiment.cells.len() {
        let (model, condition) = (experiment.model_of(cell), experiment.condition_of(cell));
        let dialect = model.provider.dialect();
        let mode = experiment.cells[cell].output;
        if condition.adapt_schema && model.platform.is_none() {
            let message = format!(
                "`adapt_schema` needs to know whose schema rules `{}` follows; give the model a `platform`",
                model.name
            );
            item_of("conditions", &condition.name).error(message);
        }
        if !dialect.modes.contains(&mode) {
            item_of("conditions", &condition.name).error(format!(
                "the provider `{}` has no `{}` mode; leave the cell out with [[exclude]] model = {:?}, condition = {:?}",
                model.provider, mode, model.name, condition.name
            ));
        }
        if let Some(family) = with_tools.filter(|_| !dialect.has_tools) {
            let message = format!(
                "the family has tools, which the provider `{}` cannot call; use another model",
                model.provider
            );
            item_of("families", &family.name).error(message);
        }
    }
}
