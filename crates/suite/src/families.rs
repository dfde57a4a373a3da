//! `[families]` and `[defaults]`: the templates, schema and tasks that go together.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;
use repeval_core::text::choose_from;
use repeval_core::{Condition, Family, Role, Tool, ToolKind, ToolSpec};
use repeval_scorer::Contract;

use crate::files::Files;
use crate::problem::Place;
use crate::records::{Records, scalar_text};
use crate::templates::Template;
use crate::toml_items::{Item, Table};
use crate::{schemas, tasks};

const KEYS: [&str; 12] = [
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
];

/// A family as far as it could be loaded.
pub(crate) struct FamilySource {
    pub(crate) family: Family,
    pub(crate) place: Place,
    pub(crate) tags: BTreeMap<String, String>,
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) serves_documents: bool,
    pub(crate) skips_invalid_schemas: bool,
    /// One for each condition; `None` where a file of it has a mistake.
    pub(crate) forms: Vec<Option<Rc<Form>>>,
    pub(crate) tasks: Option<Records>,
    pub(crate) fixtures: Option<Records>,
}

impl FamilySource {
    /// Those of its conditions, each once.
    pub(crate) fn contracts(&self) -> Vec<&Contract> {
        let all = self
            .forms
            .iter()
            .flatten()
            .filter_map(|form| form.contract.as_ref());
        all.map(|contract| (&contract.schema().hash, contract))
            .collect::<IndexMap<_, _>>()
            .into_values()
            .collect()
    }
}

/// What a family asks with, under one variant.
pub(crate) struct Form {
    /// The system message and the earlier turns.
    pub(crate) preamble: Vec<(Role, Template)>,
    pub(crate) prompt: Template,
    /// `None` where each task has its own.
    pub(crate) contract: Option<Contract>,
}

impl Form {
    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        self.preamble
            .iter()
            .map(|(_, template)| template)
            .chain([&self.prompt])
    }
}

/// Tables that are searched in order for a key: a variant, its family, the defaults.
#[derive(Clone)]
struct Layers<'a>(Vec<Table<'a>>);

impl<'a> Layers<'a> {
    fn get(&self, key: &str) -> Option<Item<'a>> {
        self.0.iter().find_map(|table| table.get(key))
    }

    fn require(&self, key: &str, family: Item<'_>) -> Option<Item<'a>> {
        if self.get(key).is_none() {
            family.error(format!(
                "`{key}` is missing from the family `{}`; give it there or in [defaults]",
                family.name
            ));
        }
        self.get(key)
    }

    fn variants(&self) -> impl Iterator<Item = Item<'a>> {
        self.0.iter().flat_map(|table| table.entries("variants"))
    }
}

pub(crate) fn read<'a>(
    root: &Table<'a>,
    files: &Files,
    tools: &[Tool],
    conditions: &[Condition],
) -> Vec<FamilySource> {
    let defaults = root
        .get("defaults")
        .and_then(|defaults| defaults.table(&KEYS));
    let items = root.entries("families");
    if items.is_empty() {
        root.item.error(
            "the suite has no family: add [families.NAME] with `prompt`, `schema` and `tasks`",
        );
    }
    let layered = |item: Item<'a>| {
        Some((
            item,
            Layers(
                [item.table(&KEYS)?]
                    .into_iter()
                    .chain(defaults.clone())
                    .collect(),
            ),
        ))
    };
    let families: Vec<_> = items.into_iter().filter_map(layered).collect();

    let variants: Vec<_> = families
        .iter()
        .flat_map(|(_, layers)| layers.variants())
        .map(|item| item.name)
        .collect();
    for (item, condition) in root.entries("conditions").into_iter().zip(conditions) {
        if let Some(variant) = condition
            .variant
            .as_deref()
            .filter(|variant| !variants.contains(variant))
        {
            item.error(format!(
                "no family has the variant `{variant}`: {}",
                choose_from(variant, variants.iter().copied())
            ));
        }
    }
    families
        .iter()
        .map(|(item, layers)| read_one(*item, layers, files, tools, conditions))
        .collect()
}

fn read_one(
    item: Item<'_>,
    layers: &Layers<'_>,
    files: &Files,
    tools: &[Tool],
    conditions: &[Condition],
) -> FamilySource {
    let tool_name =
        |item: Item<'_>| item.one_of("tool", tools.iter().map(|tool| tool.spec.name.as_str()));
    let offered: Vec<_> = layers
        .get("tools")
        .map(Item::list)
        .unwrap_or_default()
        .into_iter()
        .filter_map(tool_name)
        .collect();
    let offered_tools = || {
        tools
            .iter()
            .filter(|tool| offered.contains(&tool.spec.name))
    };

    let tag = |item: Item<'_>| {
        Some((
            item.name.to_owned(),
            scalar_text(&item.json()).or_else(|| item.text())?,
        ))
    };

    let base = form(item, layers, files);
    let mut variants = BTreeMap::new();
    for variant in layers.variants() {
        variants.entry(variant.name).or_insert_with(|| {
            let own = variant.table(&["system", "prompt", "schema", "messages"])?;
            form(
                item,
                &Layers([own].into_iter().chain(layers.0.clone()).collect()),
                files,
            )
        });
    }
    let form_of = |condition: &Condition| {
        condition
            .variant
            .as_deref()
            .and_then(|name| variants.get(name))
            .unwrap_or(&base)
            .clone()
    };
    let templates = base
        .iter()
        .chain(variants.values().flatten())
        .flat_map(|form| form.templates());
    let inputs: Vec<_> = templates.flat_map(Template::input_keys).collect();
    let layout = tasks::layout(
        base.as_ref()
            .and_then(|form| Some(form.contract.as_ref()?.shape())),
        &inputs,
    );
    let records =
        |item: Item<'_>| Records::read(&item.place(), &item.text()?, files, &layout, item.log);
    FamilySource {
        place: item.place(),
        tags: layers
            .0
            .iter()
            .rev()
            .flat_map(|table| table.entries("tags"))
            .filter_map(tag)
            .collect(),
        tools: offered_tools().map(|tool| tool.spec.clone()).collect(),
        serves_documents: offered_tools().any(|tool| matches!(tool.kind, ToolKind::Documents)),
        skips_invalid_schemas: layers
            .get("skip_invalid_schemas")
            .and_then(Item::flag)
            .unwrap_or(false),
        forms: conditions.iter().map(form_of).collect(),
        tasks: layers.require("tasks", item).and_then(records),
        fixtures: layers.get("fixtures").and_then(records),
        family: Family {
            name: item.name.to_owned(),
            deliver: layers.get("deliver").and_then(tool_name),
            tools: offered,
            skip_unknown_labels: layers
                .get("skip_unknown_labels")
                .and_then(Item::flag)
                .unwrap_or(false),
        },
    }
}

fn form(family: Item<'_>, layers: &Layers<'_>, files: &Files) -> Option<Rc<Form>> {
    let template =
        |item: Item<'_>| Template::compile(item.check(files.source(&item.text()?))?, item.log);
    let turn = |item: Item<'_>| {
        let table = item.table(&["role", "template"])?;
        let role = table
            .require("role")
            .and_then(|role| role.one_of("role", ["user", "assistant"]));
        let template = table.require("template").and_then(template)?;
        Some((
            if role? == "user" {
                Role::User
            } else {
                Role::Assistant
            },
            template,
        ))
    };
    let system = layers
        .get("system")
        .map(|item| Some((Role::System, template(item)?)));
    let turns = layers
        .get("messages")
        .map(Item::list)
        .unwrap_or_default()
        .into_iter()
        .map(turn);
    let preamble: Vec<_> = system.into_iter().chain(turns).collect();
    let prompt = layers.require("prompt", family).and_then(template);
    let contract = layers
        .get("schema")
        .map(|item| schemas::read(&item.place(), &item.text()?, files, item.log));
    Some(Rc::new(Form {
        preamble: preamble.into_iter().collect::<Option<_>>()?,
        prompt: prompt?,
        contract: contract.map_or(Some(None), |read| read.map(Some))?,
    }))
}
