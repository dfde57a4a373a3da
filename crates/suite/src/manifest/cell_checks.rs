//! Whether each cell can be asked for. What an API cannot be asked is a mistake, not a result.

use repeval_core::{Cluster, Experiment, OutputMode, Provider, ToolKind};

use super::conditions::answers_by_calls;
use super::factors::Recipe;
use super::sampling;
use crate::toml_items::{Item, Table};

pub(super) fn check(root: &Table<'_>, recipes: &[Recipe<'_>], experiment: &Experiment) {
    let checks = Checks {
        root,
        recipes,
        experiment,
    };
    checks.some_cell_is_left();
    checks.tool_calls_stand_alone();
    checks.each_tag_has_one_kind_of_owner();
    checks.clusters_are_of_tasks();
    checks.reported_tools_need_no_running();
    for condition in 0..experiment.conditions.len() {
        checks.text_can_be_written(condition);
        checks.calls_can_be_written(condition);
    }
    for cell in 0..experiment.cells.len() {
        checks.platform_is_known(cell);
        checks.provider_has_the_mode(cell);
        checks.provider_has_tools(cell);
        checks.provider_takes_params(cell);
        checks.provider_can_stream(cell);
        checks.seed_can_be_sent(cell);
    }
}

/// Each method is named for what should hold, and logs where it does not.
struct Checks<'a> {
    root: &'a Table<'a>,
    recipes: &'a [Recipe<'a>],
    experiment: &'a Experiment,
}

impl<'a> Checks<'a> {
    fn some_cell_is_left(&self) {
        if self.experiment.cells.is_empty() && !self.experiment.models.is_empty() {
            self.top_level("exclude")
                .error("every cell is excluded, so there is nothing to run");
        }
    }

    fn tool_calls_stand_alone(&self) {
        let conditions = &self.experiment.conditions;
        let Some(condition) = conditions.iter().position(answers_by_calls) else {
            return;
        };
        let has_other_modes = !conditions.iter().all(answers_by_calls);
        let mut families = self.experiment.families.iter();
        let delivers = families.any(|family| family.deliver.is_some());
        if has_other_modes || delivers {
            self.condition_with(condition, "output").error(
                "under `tool_calls` the calls are the answer, so it goes with no other output \
                 mode and no `deliver`; make it a suite of its own. For calls that are written in \
                 the reply, give a condition this mode and tool_calling = \"prompted\"",
            );
        }
    }

    fn each_tag_has_one_kind_of_owner(&self) {
        for model in &self.experiment.models {
            for name in model.tags.keys() {
                let mut conditions = self.experiment.conditions.iter();
                if let Some(condition) = conditions.find(|each| each.tags.contains_key(name)) {
                    self.entry("models", &model.name).error(format!(
                        "the model `{}` and the condition `{}` both have the tag `{name}`, so \
                         `tags.{name}` could mean either; rename one",
                        model.name, condition.name
                    ));
                }
            }
        }
    }

    fn clusters_are_of_tasks(&self) {
        if let Cluster::Tag(name) = &self.experiment.cluster
            && self.experiment.cell_tag_names().contains(&name.as_str())
        {
            self.top_level("cluster").error(format!(
                "`cluster` gathers tasks, but `{name}` is a tag of a model or a condition; use \
                 task, family or a tag of the tasks"
            ));
        }
    }

    fn reported_tools_need_no_running(&self) {
        let experiment = self.experiment;
        let is_run_for_a_model = !experiment.has_only_applications()
            && !experiment.conditions.iter().all(answers_by_calls);
        for family in &experiment.families {
            for tool in experiment.tools_of(family) {
                let name = &tool.spec.name;
                let is_run = is_run_for_a_model || family.deliver.as_ref() == Some(name);
                if is_run && matches!(tool.kind, ToolKind::Reported) {
                    self.entry("tools", name).error(format!(
                        "repeval would have to run `{name}`, for a model or for `deliver`, but it \
                         is only reported; give it kind = \"command\""
                    ));
                }
            }
        }
    }

    fn text_can_be_written(&self, index: usize) {
        let condition = &self.experiment.conditions[index];
        for family in &self.experiment.families {
            if family.form_under(condition).text_at.is_none() {
                continue;
            }
            let name = &family.name;
            if condition.output != Some(OutputMode::PromptOnly) {
                self.condition_with(index, "output").error(format!(
                    "under `{}` the family `{name}` is answered in text, which goes only with \
                     output = \"prompt_only\"; change that, or use a variant with answer = \"json\"",
                    condition.name
                ));
            }
            if family.deliver.is_some() {
                self.entry("families", name).error(format!(
                    "`deliver` hands a tool JSON, but `{name}` is answered in text; take one out"
                ));
            }
        }
    }

    fn calls_can_be_written(&self, index: usize) {
        let condition = &self.experiment.conditions[index];
        if condition.tool_calling.is_native() || answers_by_calls(condition) {
            return;
        }
        let item = self.condition_with(index, "tool_calling");
        let mut families = self.experiment.families.iter();
        if condition.output != Some(OutputMode::PromptOnly) {
            item.error(format!(
                "prompted calls are written in the reply, which the `output` of `{}` holds to \
                 JSON; use prompt_only, or tool_calls where the calls are the answer",
                condition.name
            ));
        } else if families.all(|family| family.tools.is_empty()) {
            item.warn(
                "no family offers `tools`, so `tool_calling` does nothing; where the calls are \
                 the answer, use output = \"tool_calls\"",
            );
        }
    }

    fn platform_is_known(&self, cell: usize) {
        let model = self.experiment.model_of(cell);
        if self.experiment.condition_of(cell).adapt_schema && model.platform.is_none() {
            self.cell_with(cell, "adapt_schema").error(format!(
                "`adapt_schema` needs to know whose schema rules `{}` follows; give the model a \
                 `platform`",
                model.name
            ));
        }
    }

    fn provider_has_the_mode(&self, cell: usize) {
        let model = self.experiment.model_of(cell);
        let provider = model.provider;
        let mode = self.experiment.cells[cell].output;
        if self.has_native_calls(cell) && !model.dialect().modes.contains(&mode) {
            let remedy = self.advice_to_exclude(cell);
            self.cell_with(cell, "output").error(format!(
                "the provider `{provider}` has no `{mode}` mode; {remedy}"
            ));
        }
    }

    fn provider_has_tools(&self, cell: usize) {
        let model = self.experiment.model_of(cell);
        let provider = model.provider;
        let families = &self.experiment.families;
        if !model.dialect().has_tools
            && self.has_native_calls(cell)
            && let Some(family) = families.iter().find(|family| !family.tools.is_empty())
        {
            self.entry("families", &family.name).error(format!(
                "the family has tools, which the provider `{provider}` cannot call; use another \
                 model, or a condition with tool_calling = \"prompted\""
            ));
        }
    }

    fn provider_takes_params(&self, cell: usize) {
        let provider = self.experiment.model_of(cell).provider;
        let params = &self.experiment.condition_of(cell).sampling.params;
        let takes_none = provider == Provider::Local || provider.is_application();
        if takes_none && !params.is_empty() {
            let remedy = self.advice_to_exclude(cell);
            self.cell_with(cell, "params").error(format!(
                "`params` has no meaning for the provider `{provider}`; {remedy}"
            ));
        }
    }

    fn provider_can_stream(&self, cell: usize) {
        let provider = self.experiment.model_of(cell).provider;
        let is_asked_to = self.experiment.condition_of(cell).sampling.stream == Some(true);
        if is_asked_to && !provider.can_stream() {
            let remedy = self.advice_to_exclude(cell);
            self.cell_with(cell, "stream").error(format!(
                "the provider `{provider}` cannot be asked for a stream; {remedy}"
            ));
        }
    }

    fn seed_can_be_sent(&self, cell: usize) {
        let model = self.experiment.model_of(cell);
        let sampling = self.experiment.sampling_of(cell);
        if sampling.seed.is_none() {
            return;
        }
        let (item, remedy) = if self.experiment.condition_of(cell).sampling.seed.is_some() {
            (
                self.cell_with(cell, "sample_seed"),
                self.advice_to_exclude(cell),
            )
        } else {
            let remedy = format!(
                "give `{}` sample_seed = \"omit\" under [models], or take the seed out",
                model.name
            );
            (self.entry("models", &model.name), remedy)
        };
        let provider = model.provider;
        if !model.dialect().api.takes_a_seed() {
            item.error(format!(
                "the API of `{provider}` takes no seed, so `sample_seed` cannot be sent; {remedy}"
            ));
        } else if sampling::has_seed(&sampling.params) {
            item.error(format!(
                "`{}` has both a `sample_seed` and a seed in `params`; keep one",
                self.experiment.cell_name(cell)
            ));
        }
    }

    /// Prompted calls ask nothing of the API.
    fn has_native_calls(&self, cell: usize) -> bool {
        self.experiment.condition_of(cell).tool_calling.is_native()
    }

    fn advice_to_exclude(&self, cell: usize) -> String {
        format!(
            "leave the cell out with [[exclude]] model = {:?}, condition = {:?}, \
             reason = \"not supported\"",
            self.experiment.model_of(cell).name,
            self.experiment.condition_of(cell).name
        )
    }

    /// The entry that gives the cell's condition its `key`.
    fn cell_with(&self, cell: usize, key: &str) -> Item<'a> {
        self.condition_with(self.experiment.cells[cell].condition, key)
    }

    fn condition_with(&self, condition: usize, key: &str) -> Item<'a> {
        let recipe = self.recipes.get(condition);
        recipe.map_or(self.root.item, |recipe| recipe.entry_with(key))
    }

    fn top_level(&self, key: &str) -> Item<'a> {
        self.root.get(key).unwrap_or(self.root.item)
    }

    /// Where to report on `[section.name]`: at its entry, or else at the top of the file.
    fn entry(&self, section: &str, name: &str) -> Item<'a> {
        let mut entries = self.root.entries(section).into_iter();
        let entry = entries.find(|item| item.name == name);
        entry.unwrap_or(self.root.item)
    }
}
