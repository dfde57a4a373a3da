//! Finds settings of the manifest that nothing would read.

use repeval_core::{Condition, Experiment, Tool};

use super::factors::Recipe;
use super::families::FamilySource;
use crate::lint::shape_at;
use crate::toml_items::{Item, Table};

pub(super) fn warn(
    root: &Table<'_>,
    recipes: &[Recipe<'_>],
    experiment: &Experiment,
    families: &[FamilySource],
) {
    for (index, recipe) in recipes.iter().enumerate() {
        let condition = &experiment.conditions[index];
        // An application is sent all of `vars`.
        if !experiment.has_applications() {
            warn_of_vars(recipe.entry_with("vars"), index, condition, families);
        }
        warn_of_settings(recipe, condition);
    }
    for item in root.entries("tools") {
        let mut tools = experiment.tools.iter();
        if let Some(tool) = tools.find(|tool| tool.spec.name == item.name) {
            warn_of_tool(item, tool, experiment);
        }
    }
}

/// Conditions that differ only in such a variable would send the same words.
fn warn_of_vars(item: Item<'_>, index: usize, condition: &Condition, families: &[FamilySource]) {
    for name in condition.vars.keys() {
        let forms = families.iter().flat_map(|family| &family.forms[index]);
        let mut templates = forms.flat_map(|form| form.templates());
        if !templates.any(|template| template.may_read_var(name)) {
            item.warn(format!(
                "no template uses `vars.{name}` under `{}`, so it changes nothing; write \
                 {{{{ vars.{name} }}}} in one, or take it out",
                condition.name
            ));
        }
    }
}

fn warn_of_settings(recipe: &Recipe<'_>, condition: &Condition) {
    let name = &condition.name;
    if condition.repairs == 0 && recipe.get("repair_prompt").is_some() {
        recipe.entry_with("repair_prompt").warn(format!(
            "`{name}` makes no repairs, so its `repair_prompt` is never sent; set `repairs`"
        ));
    }
    if let Some(output) = condition.output
        && condition.adapt_schema
        && !output.sends_schema()
    {
        recipe.entry_with("adapt_schema").warn(format!(
            "`adapt_schema` does nothing under output = \"{output}\"; take it out of `{name}`"
        ));
    }
}

fn warn_of_tool(item: Item<'_>, tool: &Tool, experiment: &Experiment) {
    let name = &tool.spec.name;
    let is_used = experiment
        .families
        .iter()
        .any(|family| family.tools.contains(name) || family.deliver.as_ref() == Some(name));
    if !is_used {
        item.warn(format!(
            "no family offers the tool `{name}`; name it under a family's `tools` or `deliver`"
        ));
    }
    if let Some(key) = &tool.idempotency_key
        && shape_at(&tool.spec.parameters, key).is_none()
    {
        item.warn(format!(
            "`{name}` has no parameter at {key}; point its `idempotency_key` at one"
        ));
    }
}
