//! The top of `suite.toml`: what the sections add up to.

use repeval_core::{Cluster, Experiment, Limits, Verifier};

use crate::cells::{cells, check_cells, exclusions};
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
        name: root
            .require("name")
            .and_then(|name| name.text())
            .unwrap_or_default(),
        repeats: options
            .repeats
            .or(root.integer("repeats", 1..=MAX_REPEATS))
            .unwrap_or(1),
        seed: root
            .get("seed")
            .and_then(|seed| seed.integer(0..=u64::MAX))
            .unwrap_or(0),
        cluster: root
            .get("cluster")
            .and_then(|cluster| cluster.parse())
            .unwrap_or(Cluster::Task),
        max_turns: root.integer("max_turns", 1..=MAX_TURNS).unwrap_or(8),
        preflight: root.flag("preflight").unwrap_or(false),
        task_limit: options.limit,
        limits: limits(root),
        cells: cells(&models, &conditions, &exclusions),
        families: families
            .iter()
            .map(|source| source.family.clone())
            .collect(),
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
    Manifest {
        experiment,
        families,
        verifier,
    }
}

pub(crate) fn limits(root: &Table<'_>) -> Limits {
    let defaults = Limits::default();
    let keys = [
        "concurrency",
        "budget_usd",
        "timeout_s",
        "retries",
        "outage_s",
    ];
    let Some(table) = root.get("limits").and_then(|limits| limits.table(&keys)) else {
        return defaults;
    };
    Limits {
        concurrency: table
            .integer("concurrency", 1..=Limits::MAX_CONCURRENCY)
            .unwrap_or(defaults.concurrency),
        budget_usd: table.get("budget_usd").and_then(|budget| budget.usd()),
        timeout_s: table
            .get("timeout_s")
            .and_then(|timeout| timeout.seconds(false))
            .unwrap_or(defaults.timeout_s),
        retries: table
            .integer("retries", 0..=Limits::MAX_RETRIES)
            .unwrap_or(defaults.retries),
        outage_s: table
            .get("outage_s")
            .and_then(|outage| outage.seconds(true))
            .unwrap_or(defaults.outage_s),
        ..defaults
    }
}
