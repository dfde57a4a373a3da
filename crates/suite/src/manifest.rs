//! The top of `suite.toml`: what the sections add up to.

use repeval_core::{Cell, Cluster, Condition, Exclusion, Experiment, Limits, Model, OutputMode, Provider, Verifier};

use crate::families::{self, FamilySource};
use crate::files::Files;
use crate::toml_items::Table;
use crate::{Options, conditions, models, tools, verifier};

pub(crate) const KEYS: [&str; 18] = [
    "preflight",
    "format",
    "name",
    "description",
    "repeats",
    "seed",
    "temperature",
    "max_output_tokens",
    "cluster",
    "verifier",
    "max_turns",
    "limits",
    "models",
    "conditions",
    "exclude",
    "defaults",
    "families",
    "tools",
];

const MAX_REPEATS: u32 = 1_000_000;
const MAX_TURNS: u32 = 1000;

pub(crate) struct Manifest {
    pub(crate) experiment: Experiment,
    pub(crate) families: Vec<FamilySource>,
    /// `None` when its file could not be read.
    pub(crate) verifier: Option<Verifier>,
}

pub(crate) fn read(root: &Table<'_>, files: &Files, options: &Options) -> Manifest {
    let models = models::read(root, files, options);
    let conditions = conditions::read(root, files);
    let tools = tools::read(root, files);
    let families = families::read(root, files, &tools, &conditions);
    let exclusions = exclusions(root, &models, &conditions);
    let experiment = Experiment {
        name: root.require("name").and_then(|name| name.text()).unwrap_or_default(),
        repeats: options.repeats.or(root.integer("repeats", 1..=MAX_REPEATS)).unwrap_or(1),
        seed: root.get("seed").and_then(|seed| seed.integer(0..=u64::MAX)).unwrap_or(0),
        cluster: root.get("cluster").and_then(|cluster| cluster.parse()).unwrap_or(Cluster::Task),
        max_turns: root.integer("max_turns", 1..=MAX_TURNS).unwrap_or(8),
        preflight: root.flag("preflight").unwrap_or(false),
        task_limit: options.limit,
        limits: limits(root),
        cells: cells(&models, &conditions, &exclusions),
        families: families.iter().map(|source| source.family.clone()).collect(),
        models,
        conditions,
        exclusions,
        tools,
        skipped_tasks: Vec::new(),
    };
    check_cells(root, &experiment);
    let verifier = match root.get("verifier") {
        Some(item) => item.text().and_then(|name| {
            let source = item.check(files.source(&name))?;
            verifier::read(&source, &name, files, Some(&experiment), item.log)
        }),
        None => Some(Verifier::default()),
    };
    Manifest { experiment, families, verifier }
}

pub(crate) fn limits(root: &Table<'_>) -> Limits {
    let defaults = Limits::default();
    let keys = ["concurrency", "budget_usd", "timeout_s", "retries", "outage_s"];
    let Some(table) = root.get("limits").and_then(|limits| limits.table(&keys)) else { return defaults };
    Limits {
        concurrency: table.integer("concurrency", 1..=Limits::MAX_CONCURRENCY).unwrap_or(defaults.concurrency),
        budget_usd: table.get("budget_usd").and_then(|budget| budget.usd()),
        timeout_s: table.get("timeout_s").and_then(|timeout| timeout.seconds(false)).unwrap_or(defaults.timeout_s),
        retries: table.integer("retries", 0..=Limits::MAX_RETRIES).unwrap_or(defaults.retries),
        outage_s: table.get("outage_s").and_then(|outage| outage.seconds(true)).unwrap_or(defaults.outage_s),
        ..defaults
    }
}

/// Those that bear on the chosen models. The others are still checked.
fn exclusions(root: &Table<'_>, models: &[Model], conditions: &[Condition]) -> Vec<Exclusion> {
    let declared = root.entries("models");
    let model_names = declared.iter().map(|model| model.name).chain(models.iter().map(|model| model.name.as_str()));
    let read = |table: Table<'_>| {
        let model = table.require("model").and_then(|model| model.one_of("model", model_names.clone()));
        let condition_names = conditions.iter().map(|condition| condition.name.as_str());
        let condition = table.require("condition").and_then(|condition| condition.one_of("condition", condition_names));
        let reason = table.require("reason").and_then(|reason| reason.text());
        Some(Exclusion { model: model?, condition: condition?, reason: reason.unwrap_or_default() })
    };
    let tables = root.list("exclude").into_iter().filter_map(|item| item.table(&["model", "condition", "reason"]));
    tables.filter_map(read).filter(|exclusion| models.iter().any(|model| model.name == exclusion.model)).collect()
}

fn cells(models: &[Model], conditions: &[Condition], exclusions: &[Exclusion]) -> Vec<Cell> {
    let cell = |model, condition: usize| Cell {
        model,
        condition,
        output: conditions[condition].output.unwrap_or(OutputMode::PromptOnly),
        chosen_because: None,
    };
    let all = (0..models.len()).flat_map(|model| (0..conditions.len()).map(move |condition| cell(model, condition)));
    let is_excluded = |cell: &Cell| {
        exclusions
            .iter()
            .any(|out| out.model == models[cell.model].name && out.condition == conditions[cell.condition].name)
    };
    all.filter(|cell| !is_excluded(cell)).collect()
}

/// What a provider's API cannot be asked for is a mistake, not a result.
fn check_cells(root: &Table<'_>, experiment: &Experiment) {
    let item_of =
        |section, name: &str| root.entries(section).into_iter().find(|item| item.name == name).unwrap_or(root.item);
    if experiment.cells.is_empty() && !experiment.models.is_empty() {
        root.get("exclude").unwrap_or(root.item).error("every cell is excluded, so there is nothing to run");
    }
    let by_calls = |condition: &&Condition| condition.output == Some(OutputMode::ToolCalls);
    if let Some(condition) = experiment.conditions.iter().find(by_calls) {
        let is_mixed = !experiment.conditions.iter().all(|other| by_calls(&other));
        if is_mixed || experiment.families.iter().any(|family| family.deliver.is_some()) {
            item_of("conditions", &condition.name).error("under `tool_calls` the calls are the answer, so it goes with no other output mode and no `deliver`; make it a suite of its own");
        }
    }
    let with_tools = experiment.families.iter().find(|family| !family.tools.is_empty());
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
                Provider::Local
            );
            item_of("families", &family.name).error(message);
        }
    }
}
