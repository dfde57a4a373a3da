//! `[judge]`: a model that judges fields by a rubric.

use repeval_core::{Bar, Judge, Model, OutputMode};

use super::names::SuiteNames;
use crate::files::Files;
use crate::files::paths::relative_to;
use crate::manifest::model_choice::parse_model_flag;
use crate::manifest::models;
use crate::toml_items::{Item, Table};

const KEYS: &[&str] = &[
    "model",
    "output",
    "rubric",
    "extracted",
    "inferred",
    "bar",
    "families",
];

const BAR_KEYS: &[&str] = &["agreement", "kappa", "wrong_caught", "right_passed"];

/// `origin` is the verifier's file, which the rubric lies beside.
pub(super) fn read(
    item: Item<'_>,
    names: SuiteNames<'_>,
    origin: &str,
    files: &Files,
) -> Option<Judge> {
    let table = item.table(KEYS)?;
    let families = names.read_families(&table);
    let model = table
        .require("model")
        .and_then(|model| read_model(model, files));
    let rubric = table
        .require("rubric")
        .and_then(|rubric| read_rubric(rubric, origin, files));

    let extracted = table.list_of("extracted", Item::pointer);
    let inferred = table.list_of("inferred", Item::pointer);
    check_fields(item, &extracted, &inferred);

    let output = table.word("output").unwrap_or(OutputMode::JsonSchema);
    if let Some(model) = &model
        && !model.dialect().modes.contains(&output)
    {
        let provider = model.provider;
        item.error(format!(
            "the provider `{provider}` has no `{output}` mode; choose another `output`"
        ));
    }
    let bar = read_bar(&table);
    Some(Judge {
        model: Model {
            name: "judge".to_owned(),
            ..model?
        },
        rubric: rubric?,
        output,
        extracted,
        inferred,
        bar,
        families,
    })
}

/// `PROVIDER/MODEL`, or a table. It inherits none of the suite's sampling.
fn read_model(item: Item<'_>, files: &Files) -> Option<Model> {
    match item.as_str() {
        Some(name) => item.check(parse_model_flag(name)),
        None => models::read_for_judge(item, files),
    }
}

fn read_rubric(item: Item<'_>, origin: &str, files: &Files) -> Option<String> {
    let name = relative_to(origin, &item.text()?);
    let source = item.check(files.source(&name))?;
    Some(source.text.replace("\r\n", "\n").trim().to_owned())
}

fn check_fields(judge: Item<'_>, extracted: &[String], inferred: &[String]) {
    if extracted.is_empty() && inferred.is_empty() {
        judge.error("the judge covers no field: list pointers under `extracted` or `inferred`");
    }
    if let Some(both) = extracted.iter().find(|field| inferred.contains(field)) {
        judge.error(format!(
            "{both} is both `extracted` and `inferred`; choose one"
        ));
    }
}

fn read_bar(judge: &Table<'_>) -> Bar {
    let defaults = Bar::default();
    let Some(table) = judge.table("bar", BAR_KEYS) else {
        return defaults;
    };
    let agreement = table.get("agreement").and_then(read_fraction);
    let kappa = table.get("kappa").and_then(read_fraction);
    Bar {
        agreement: agreement.unwrap_or(defaults.agreement),
        kappa: kappa.unwrap_or(defaults.kappa),
        wrong_caught: table.get("wrong_caught").and_then(read_fraction),
        right_passed: table.get("right_passed").and_then(read_fraction),
    }
}

fn read_fraction(item: Item<'_>) -> Option<f64> {
    let number = item.json().as_f64();
    let fraction = number.filter(|number| (0.0..=1.0).contains(number));
    if fraction.is_none() {
        item.error(format!("`{}` must be a fraction from 0 to 1", item.name));
    }
    fraction
}
