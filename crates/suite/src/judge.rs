//! `[judge]` in a verifier.

use repeval_core::{Bar, Judge, Model, OutputMode};

use crate::files::{Files, relative_to};
use crate::models;
use crate::toml_items::{Item, Table};

pub(crate) const KEYS: [&str; 7] = [
    "model",
    "output",
    "rubric",
    "extracted",
    "inferred",
    "bar",
    "families",
];

/// `origin` is the verifier's file, which the rubric lies beside.
pub(crate) fn read(
    table: &Table<'_>,
    families: Vec<String>,
    origin: &str,
    files: &Files,
) -> Option<Judge> {
    let model = table.require("model").and_then(|item| match item.as_str() {
        Some(name) => item.check(models::parse_model_flag(name)),
        None => models::read_one(item, files, &|model| model),
    });
    let rubric = table
        .require("rubric")
        .and_then(|item| item.check(files.source(&relative_to(origin, &item.text()?))));
    let [extracted, inferred] = ["extracted", "inferred"].map(|key| {
        table
            .list(key)
            .into_iter()
            .filter_map(Item::pointer)
            .collect::<Vec<_>>()
    });
    if extracted.is_empty() && inferred.is_empty() {
        table
            .item
            .error("the judge covers no field: list pointers under `extracted` or `inferred`");
    }
    if let Some(both) = extracted.iter().find(|field| inferred.contains(field)) {
        table.item.error(format!(
            "{both} is both `extracted` and `inferred`; choose one"
        ));
    }
    let output = table
        .get("output")
        .and_then(Item::word)
        .unwrap_or(OutputMode::JsonSchema);
    if let Some(model) = model
        .as_ref()
        .filter(|model| !model.provider.dialect().modes.contains(&output))
    {
        table.item.error(format!(
            "the provider `{}` has no `{output}` mode; choose another `output`",
            model.provider
        ));
    }
    Some(Judge {
        bar: bar(table),
        model: Model {
            name: "judge".to_owned(),
            ..model?
        },
        rubric: rubric?.text.replace("\r\n", "\n").trim().to_owned(),
        output,
        extracted,
        inferred,
        families,
    })
}

fn bar(judge: &Table<'_>) -> Bar {
    let (usual, table) = (
        Bar::default(),
        judge
            .get("bar")
            .and_then(|bar| bar.table(&["agreement", "kappa"])),
    );
    let fraction = |key| {
        let item = table.as_ref()?.get(key)?;
        let fraction = item
            .json()
            .as_f64()
            .filter(|fraction| (0.0..=1.0).contains(fraction));
        item.check(fraction.ok_or_else(|| format!("`{key}` must be a fraction from 0 to 1")))
    };
    Bar {
        agreement: fraction("agreement").unwrap_or(usual.agreement),
        kappa: fraction("kappa").unwrap_or(usual.kappa),
    }
}
