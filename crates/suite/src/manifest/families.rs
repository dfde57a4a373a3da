//! `[families]` and `[defaults]`: the templates, schema and tasks that go together.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;
use repeval_core::text::choose_from;
use repeval_core::{Condition, Family, Tool, ToolKind, ToolSpec};
use repeval_scorer::Contract;

use super::factors::Recipe;
use super::forms::{Form, Forms};
use super::layers::Layers;
use super::sheet;
use crate::files::Files;
use crate::problems::{Log, Place};
use crate::records::{Layout, Purpose, Records};
use crate::toml_items::{Item, Table};

const KEYS: &[&str] = &[
    "skip_unknown_labels",
    "skip_invalid_schemas",
    "system",
    "prompt",
    "schema",
    "tasks",
    "tools",
    "deliver",
    "messages",
    "fixtures",
    "tags",
    "variants",
    "answer",
    "answer_at",
    "sheet",
    "columns",
    "blank",
    "skip_duplicates",
];

/// A family as far as it could be loaded, with all that its tasks are made from.
pub(crate) struct FamilySource {
    /// The part that a run keeps.
    pub(crate) family: Family,
    pub(crate) place: Place,
    pub(crate) tags: BTreeMap<String, String>,
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) serves_documents: bool,
    pub(crate) skips_invalid_schemas: bool,
    has_prompt: bool,
    /// One for each condition; `None` where a file of it has a mistake.
    pub(crate) forms: Vec<Option<Rc<Form>>>,
    /// `None` where the file could not be read.
    pub(crate) tasks: Option<Records>,
    pub(crate) fixtures: Option<Records>,
}

impl FamilySource {
    pub(crate) fn name(&self) -> &str {
        &self.family.name
    }

    pub(crate) fn task_count(&self) -> usize {
        self.tasks.as_ref().map_or(0, Records::len)
    }

    /// The family's contract under the condition of that index.
    pub(crate) fn contract(&self, condition: usize) -> Option<&Contract> {
        self.forms[condition].as_ref()?.contract.as_ref()
    }

    /// Those of all conditions, each once.
    pub(crate) fn contracts(&self) -> Vec<&Contract> {
        let by_hash: IndexMap<_, _> = (0..self.forms.len())
            .filter_map(|condition| self.contract(condition))
            .map(|contract| (&contract.schema().hash, contract))
            .collect();
        by_hash.into_values().collect()
    }
}

pub(super) fn read(
    root: &Table<'_>,
    files: &Files,
    tools: &[Tool],
    recipes: &[Recipe<'_>],
    conditions: &[Condition],
) -> Vec<FamilySource> {
    let defaults = root.table("defaults", KEYS);
    let items = root.entries("families");
    if items.is_empty() {
        root.item.error(
            "the suite has no family: add [families.NAME] with `prompt`, `schema` and `tasks`",
        );
    }
    let families: Vec<_> = items
        .into_iter()
        .filter_map(|item| item.table(KEYS))
        .map(|family| Layers::new(family, defaults.clone()))
        .collect();
    check_variants_exist(recipes, &families, conditions);
    warn_of_unused_variants(&families, conditions);
    families
        .iter()
        .map(|layers| read_family(layers, files, tools, conditions))
        .collect()
}

/// An application can do with the input alone, but a model cannot.
pub(super) fn require_prompts(families: &[FamilySource], log: &Log) {
    for family in families.iter().filter(|family| !family.has_prompt) {
        let message = format!(
            "`prompt` is missing from the family `{}`; give it there or in [defaults]",
            family.name()
        );
        log.error(&family.place, message);
    }
}

/// Some family must have the variant that a condition names.
fn check_variants_exist(recipes: &[Recipe<'_>], families: &[Layers<'_>], conditions: &[Condition]) {
    let known: Vec<_> = families
        .iter()
        .flat_map(Layers::variants)
        .map(|item| item.name)
        .collect();
    for (recipe, condition) in recipes.iter().zip(conditions) {
        if let Some(variant) = condition.variant.as_deref()
            && !known.contains(&variant)
        {
            let hint = choose_from(variant, known.iter().copied());
            let item = recipe.entry_with("variant");
            item.error(format!("no family has the variant `{variant}`: {hint}"));
        }
    }
}

fn warn_of_unused_variants(families: &[Layers<'_>], conditions: &[Condition]) {
    for item in families.iter().flat_map(Layers::variants) {
        let name = item.name;
        let mut chosen = conditions.iter().map(|each| each.variant.as_deref());
        if !chosen.any(|variant| variant == Some(name)) {
            item.warn(format!(
                "no condition uses the variant `{name}`; give one variant = {name:?}, or take it \
                 out"
            ));
        }
    }
}

fn read_family(
    layers: &Layers<'_>,
    files: &Files,
    tools: &[Tool],
    conditions: &[Condition],
) -> FamilySource {
    let known_tools: Vec<_> = tools.iter().map(|tool| tool.spec.name.as_str()).collect();
    let offered_names: Vec<_> = layers
        .list("tools")
        .into_iter()
        .filter_map(|item| item.one_of("tool", &known_tools))
        .collect();
    let offered: Vec<_> = tools
        .iter()
        .filter(|tool| offered_names.contains(&tool.spec.name))
        .collect();

    let forms = Forms::read(layers, files);
    let tags = layers.tags();
    let skips_invalid_schemas = layers.flag("skip_invalid_schemas");

    let input_keys = forms.input_keys();
    let layout = Layout::of_tasks(forms.shape(), &input_keys);
    let sheet = sheet::read(layers);
    let task_layout = Layout {
        purpose: Purpose::Tasks,
        settings: &sheet,
        ..layout.clone()
    };
    let tasks = layers
        .require("tasks")
        .and_then(|item| read_records(item, files, &task_layout));
    if let Some(tasks) = &tasks {
        sheet::warn_of_idle_keys(layers, tasks);
    }
    let fixtures = layers
        .get("fixtures")
        .and_then(|item| read_records(item, files, &layout));

    let deliver = layers
        .get("deliver")
        .and_then(|item| item.one_of("tool", &known_tools));
    let forms: Vec<_> = conditions.iter().map(|each| forms.under(each)).collect();
    FamilySource {
        family: Family {
            name: layers.family.name.to_owned(),
            deliver,
            tools: offered_names,
            skip_unknown_labels: layers.flag("skip_unknown_labels"),
            text_answers: text_answers(conditions, &forms),
            sheet,
        },
        place: layers.family.place(),
        tags,
        tools: offered.iter().map(|tool| tool.spec.clone()).collect(),
        serves_documents: offered
            .iter()
            .any(|tool| matches!(tool.kind, ToolKind::Documents)),
        skips_invalid_schemas,
        has_prompt: layers.get("prompt").is_some(),
        forms,
        tasks,
        fixtures,
    }
}

fn text_answers(conditions: &[Condition], forms: &[Option<Rc<Form>>]) -> BTreeMap<String, String> {
    let mut places = BTreeMap::new();
    for (condition, form) in conditions.iter().zip(forms) {
        if let Some(place) = form.as_ref().and_then(|form| form.text_at.clone()) {
            places.insert(condition.name.clone(), place);
        }
    }
    places
}

fn read_records(item: Item<'_>, files: &Files, layout: &Layout<'_>) -> Option<Records> {
    Records::read(&item.place(), &item.text()?, files, layout, item.log)
}
