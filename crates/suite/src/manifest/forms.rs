//! The templates and the schema that a family asks with, as its own and under each variant.

use std::collections::BTreeMap;
use std::rc::Rc;

use repeval_core::{Condition, Role, Schema};
use repeval_scorer::{Contract, Shape};

use super::layers::Layers;
use super::text_answers;
use crate::files::Files;
use crate::schemas;
use crate::templates::Template;
use crate::toml_items::Item;

const VARIANT_KEYS: &[&str] = &[
    "system",
    "prompt",
    "schema",
    "messages",
    "answer",
    "answer_at",
];

/// What a family asks with, under one variant.
pub(crate) struct Form {
    /// The system message and the earlier turns.
    pub(crate) preamble: Vec<Turn>,
    /// `None` where only applications answer, which get the input itself.
    pub(crate) prompt: Option<Template>,
    /// `None` where each task has its own.
    pub(crate) contract: Option<Contract>,
    /// For an answer in text, its place in the output.
    pub(crate) text_at: Option<String>,
    /// False where the contract only stands in for one, as it may for an answer in text.
    pub(crate) has_schema: bool,
}

pub(crate) struct Turn {
    pub(crate) role: Role,
    pub(crate) template: Template,
}

impl Form {
    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        let preamble = self.preamble.iter().map(|turn| &turn.template);
        preamble.chain(&self.prompt)
    }
}

/// All of one family's forms. Each is `None` where a file of it has a mistake.
pub(super) struct Forms<'a> {
    base: Option<Rc<Form>>,
    variants: BTreeMap<&'a str, Option<Rc<Form>>>,
}

impl<'a> Forms<'a> {
    pub(super) fn read(layers: &Layers<'a>, files: &Files) -> Self {
        let base = read_form(layers, files);
        let mut variants = BTreeMap::new();
        for variant in layers.variants() {
            // The family's own variant hides one of the same name in `[defaults]`.
            variants.entry(variant.name).or_insert_with(|| {
                let table = variant.table(VARIANT_KEYS)?;
                let form = read_form(&layers.with_variant(table.clone()), files)?;
                refuse_idle_place(table.get("answer_at"), [&form]);
                Some(form)
            });
        }
        let forms = Self { base, variants };
        refuse_idle_place(layers.get_own("answer_at"), forms.all());
        forms
    }

    fn all(&self) -> impl Iterator<Item = &Rc<Form>> {
        self.base.iter().chain(self.variants.values().flatten())
    }

    /// A family that lacks the condition's variant asks as it does without one.
    pub(super) fn under(&self, condition: &Condition) -> Option<Rc<Form>> {
        let name = condition.variant.as_deref();
        let variant = name.and_then(|name| self.variants.get(name));
        variant.unwrap_or(&self.base).clone()
    }

    /// The keys of `input` that any template names.
    pub(super) fn input_keys(&self) -> Vec<String> {
        self.all()
            .flat_map(|form| form.templates())
            .flat_map(Template::input_keys)
            .collect()
    }

    /// That of the family's own schema.
    pub(super) fn shape(&self) -> Option<Shape<'_>> {
        let contract = self.base.as_ref()?.contract.as_ref()?;
        Some(contract.shape())
    }
}

/// Every file is read before any is given up on, so that all of their mistakes are logged.
fn read_form(layers: &Layers<'_>, files: &Files) -> Option<Rc<Form>> {
    let preamble = read_preamble(layers, files);
    let prompt = layers.get("prompt").map(|item| read_template(item, files));
    let text_at = text_answers::read(layers);
    let schema = layers.get("schema");
    let contract = match schema {
        Some(item) => Some(read_contract(item, files)?),
        None => text_at.as_deref().and_then(text_answers::implicit_contract),
    };
    let form = Form {
        preamble: preamble?,
        prompt: match prompt {
            Some(template) => Some(template?),
            None => None,
        },
        contract,
        text_at,
        has_schema: schema.is_some(),
    };
    if let Some(item) = layers.get("answer") {
        check_text_answer(&form, layers.get("answer_at").unwrap_or(item))?;
    }
    Some(Rc::new(form))
}

fn check_text_answer(form: &Form, item: Item<'_>) -> Option<()> {
    let (Some(at), Some(contract)) = (&form.text_at, &form.contract) else {
        return Some(());
    };
    for template in form.templates().filter(|each| each.always_shows_schema) {
        let message = "`schema` is empty for an answer in text, of which this template is a part; \
            give that its own template, or put {% if schema %} around the words about the schema";
        item.log.warn(&template.place, message);
    }
    item.check(text_answers::check_fit(contract.schema(), at))
}

/// `place` is an `answer_at`, and `forms` are those that inherit it.
fn refuse_idle_place<'a>(place: Option<Item<'_>>, forms: impl IntoIterator<Item = &'a Rc<Form>>) {
    let forms = Vec::from_iter(forms);
    if let Some(item) = place
        && !forms.is_empty()
        && forms.iter().all(|form| form.text_at.is_none())
    {
        item.error("`answer_at` is for an answer in text; add answer = \"text\", or take it out");
    }
}

fn read_preamble(layers: &Layers<'_>, files: &Files) -> Option<Vec<Turn>> {
    let mut turns = Vec::new();
    if let Some(item) = layers.get("system") {
        turns.push(read_template(item, files).map(|template| Turn {
            role: Role::System,
            template,
        }));
    }
    for item in layers.list("messages") {
        turns.push(read_turn(item, files));
    }
    turns.into_iter().collect()
}

fn read_turn(item: Item<'_>, files: &Files) -> Option<Turn> {
    let table = item.table(&["role", "template"])?;
    let role = table
        .require("role")
        .and_then(|role| role.one_of("role", &["user", "assistant"]));
    let template = read_template(table.require("template")?, files)?;
    let role = if role? == "user" {
        Role::User
    } else {
        Role::Assistant
    };
    Some(Turn { role, template })
}

fn read_template(item: Item<'_>, files: &Files) -> Option<Template> {
    Template::compile(item.source(files)?, item.log)
}

/// A schema's file, or the schema itself as a table.
fn read_contract(item: Item<'_>, files: &Files) -> Option<Contract> {
    if item.is_table() {
        let schema = schemas::inline(&item.json(), &item.place(), files, item.log)?;
        return item.check(schemas::compile(
            &Schema::new(schema).into(),
            &item.place(),
            item.log,
        ));
    }
    schemas::read(&item.place(), &item.text()?, files, item.log)
}
