//! `suite.toml`: its top-level keys, and what its sections add up to.
//!
//! Each section has a module. A list of keys is in the order in which messages offer them.

pub(crate) mod application;
mod cell_checks;
mod cells;
pub(crate) mod command;
pub(crate) mod conditions;
mod factors;
pub(crate) mod families;
pub(crate) mod forms;
mod known_limits;
mod layers;
mod list_prices;
pub(crate) mod model_choice;
pub(crate) mod models;
pub(crate) mod sampling;
mod sheet;
mod tags;
pub(crate) mod text_answers;
mod tools;
mod unused;

use repeval_core::{Cluster, Experiment, Limits, Model};

use self::families::FamilySource;
use self::model_choice::chosen_models;
use crate::Options;
use crate::files::Files;
use crate::toml_items::{Item, Table};

pub(crate) const KEYS: &[&str] = &[
    "preflight",
    "format",
    "name",
    "description",
    "repeats",
    "seed",
    "temperature",
    "max_output_tokens",
    "sample_seed",
    "cluster",
    "verifier",
    "max_turns",
    "limits",
    "models",
    "conditions",
    "factors",
    "exclude",
    "defaults",
    "families",
    "tools",
];
const LIMIT_KEYS: &[&str] = &[
    "concurrency",
    "budget_usd",
    "timeout_s",
    "retries",
    "outage_s",
    "count_rejections",
];

const MAX_REPEATS: u32 = 1_000_000;
const DEFAULT_TURNS: u32 = 8;
const MAX_TURNS: u32 = 1000;

/// The manifest as far as it could be read. After a mistake, defaults stand in.
pub(crate) struct Manifest {
    pub(crate) experiment: Experiment,
    pub(crate) families: Vec<FamilySource>,
}

pub(crate) fn read(root: &Table<'_>, files: &Files, options: &Options) -> Manifest {
    let models: Vec<_> = chosen_models(root, files, &options.models)
        .into_iter()
        .map(|model| model.with_changes(&options.sampling))
        .collect();
    let recipes = conditions::recipes(root);
    let has_only_applications = Model::are_all_applications(&models);
    let conditions = conditions::read(&recipes, files, has_only_applications);
    let tools = tools::read(root, files);
    let families = families::read(root, files, &tools, &recipes, &conditions);
    if !has_only_applications {
        families::require_prompts(&families, root.item.log);
    }
    let exclusions = cells::read_exclusions(root, &models, &conditions);

    let name = root.require("name").and_then(Item::text);
    let repeats = root.integer("repeats", 1..=MAX_REPEATS);
    let seed = root.get("seed").and_then(|seed| seed.integer(0..=u64::MAX));
    let cluster = root.get("cluster").and_then(Item::parse);
    let max_turns = root.integer("max_turns", 1..=MAX_TURNS);

    let mut experiment = Experiment {
        name: name.unwrap_or_default(),
        repeats: options.repeats.or(repeats).unwrap_or(1),
        seed: seed.unwrap_or(0),
        cluster: cluster.unwrap_or(Cluster::Task),
        max_turns: max_turns.unwrap_or(DEFAULT_TURNS),
        preflight: root.flag("preflight").unwrap_or(false),
        task_limit: options.limit,
        limits: read_limits(root),
        cells: cells::all_but(&exclusions, &models, &conditions),
        families: families
            .iter()
            .map(|source| source.family.clone())
            .collect(),
        models,
        conditions,
        exclusions,
        tools,
        skipped_tasks: Vec::new(),
        subset: None,
        import: None,
    };
    list_prices::forget_where_conditions_differ(&mut experiment);
    cell_checks::check(root, &recipes, &experiment);
    known_limits::warn(root, &experiment);
    sampling::warn_of_idle_flags(&recipes, &experiment.conditions, &options.sampling);
    unused::warn(root, &recipes, &experiment, &families);
    Manifest {
        experiment,
        families,
    }
}

pub(crate) fn read_limits(root: &Table<'_>) -> Limits {
    let defaults = Limits::default();
    let Some(table) = root.table("limits", LIMIT_KEYS) else {
        return defaults;
    };
    let concurrency = table.integer("concurrency", 1..=Limits::MAX_CONCURRENCY);
    let budget_usd = table.get("budget_usd").and_then(Item::usd);
    let timeout_s = table.get("timeout_s").and_then(Item::seconds_above_zero);
    let retries = table.integer("retries", 0..=Limits::MAX_RETRIES);
    let outage_s = table.get("outage_s").and_then(Item::seconds_from_zero);
    let count_rejections = table.flag("count_rejections");
    Limits {
        concurrency: concurrency.unwrap_or(defaults.concurrency),
        budget_usd,
        timeout_s: timeout_s.unwrap_or(defaults.timeout_s),
        retries: retries.unwrap_or(defaults.retries),
        outage_s: outage_s.unwrap_or(defaults.outage_s),
        count_rejections: count_rejections.unwrap_or(defaults.count_rejections),
        ..defaults
    }
}
