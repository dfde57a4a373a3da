use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use std::sync::Arc;

use repeval_core::text::count;
use repeval_core::{Schema, Shard};
use repeval_runner::{Runner, Verifying};
use repeval_scorer::Scorer;
use repeval_storage::{Frozen, Lock, RunFile, ScoringId};
use repeval_suite::Suite;

use crate::args::Plan;
use crate::exit::{CommandResult, Failure};
use crate::fixtures::run_fixtures;
use crate::launch::{LaunchFlags, Launching};
use crate::reuse::EarlierRun;
use crate::scorings::files_in;

use crate::{access, clients, console, locate};

/// Freeze a suite into a run file, make its calls, score them and report
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  repeval run suites/starter --model openai/gpt-4.1-mini --repeats 5"
)]
pub(crate) struct Flags {
    #[command(flatten)]
    plan: Plan,
    /// The run file to create [default: runs/SUITE-DATE-TIME.db]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Take over each trial that got its reply in this run and sends the same here. May be repeated
    #[arg(long, value_name = "RUN")]
    reuse: Vec<String>,
    /// Run only share I of N, counted from 1, with that share of the budget and the rate limits. `merge` joins them
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    launch: LaunchFlags,
}

pub(crate) async fn execute(flags: &Flags) -> CommandResult {
    let mut suite = flags.plan.load(false)?;
    if suite.experiment.cells.is_empty() {
        return Err(
            "the suite names no model; add one under [models], or pass --model PROVIDER/MODEL"
                .into(),
        );
    }
    flags.launch.gates.check_fit(&suite.experiment)?;
    if let Some(path) = flags
        .out
        .as_ref()
        .filter(|path| path.symlink_metadata().is_ok())
    {
        return Err(repeval_storage::Error::Exists(path.clone()).into());
    }
    let sources = flags
        .reuse
        .iter()
        .map(|name| EarlierRun::open(name))
        .collect::<Result<Vec<_>, _>>()?;
    let models = Vec::from_iter(
        suite
            .experiment
            .cells
            .iter()
            .map(|cell| cell.model)
            .collect::<BTreeSet<_>>(),
    );
    let limits = flags
        .launch
        .limits(suite.experiment.limits, &suite.experiment, &models)?;
    let (trust, files) = (&flags.launch.trust, suite.files());
    let verifying = Verifying::new(
        suite.verifier.clone(),
        &files_in(&files),
        trust.allow_commands,
    )?;
    let runner = Runner::new(
        &suite.experiment,
        vec![(ScoringId::FROZEN, verifying)],
        &files_in(&files),
        trust.allow_commands,
    )?;
    // Kept, they would hold the suite's bytes in memory for the whole run.
    drop(files);
    let failures = run_fixtures(&suite, trust.allow_commands).await?.failures;
    if !failures.is_empty() {
        return Err(failures.join("\n       ").into());
    }
    let access = access::load(&trust.hosts)?;
    let clients = clients::connect(
        &mut suite.experiment.models,
        &models,
        &access,
        &BTreeMap::new(),
    )
    .await?;

    suite.experiment.limits = limits;
    let sources = sources
        .into_iter()
        .map(|source| source.check(&suite.experiment, &clients))
        .collect::<Result<Vec<_>, _>>()?;
    let lock = locate::claim(flags.out.as_deref(), &suite.experiment.name, flags.shard)?;
    let run = freeze(suite, &sources, flags.shard, &lock)?;
    let (counts, spending) = (run.counts()?, run.spending()?);
    console::say(format!(
        "Running {} into {}",
        count(counts.total(), "trial"),
        run.path().display()
    ));
    if !sources.is_empty() {
        crate::reuse::announce(&run)?;
    }
    Launching {
        counts,
        spending,
        run,
        lock,
        runner,
        clients,
        limits,
        flags: &flags.launch,
        retry_errors: false,
    }
    .drive()
    .await
}

/// Takes the suite, whose memory the run then no longer needs.
fn freeze(
    suite: Suite,
    reuse: &[PathBuf],
    shard: Option<Shard>,
    lock: &Lock,
) -> Result<RunFile, Failure> {
    let scorer = Scorer::new(suite.verifier.clone())?;
    let indexes: BTreeSet<_> = suite
        .planned_tasks()
        .iter()
        .chain(suite.dev_tasks())
        .copied()
        .collect();
    let mut tasks = indexes.into_iter().map(|index| {
        let (task, prompts) = suite.task(index);
        let layers = suite
            .experiment
            .family(&task.family)
            .map(|family| scorer.layers(family, &task));
        (index, task, prompts, layers.unwrap_or_default())
    });
    let adapted = |cell| {
        let platform = suite.experiment.adapts_to(cell)?;
        let adapt = move |(contract, _): (Arc<Schema>, _)| {
            (
                cell,
                contract.clone(),
                Schema::new(repeval_schema::adapt(&contract.value, platform)),
            )
        };
        Some(suite.schemas_of(cell).into_iter().map(adapt))
    };
    let frozen = Frozen {
        adaptations: (0..suite.experiment.cells.len())
            .filter_map(adapted)
            .flatten()
            .collect(),
        experiment: &suite.experiment,
        suite_hash: suite.hash(),
        suite_folder: suite.folder(),
        files: suite.files(),
        verifier: &suite.verifier,
        scorer_version: repeval_scorer::VERSION,
        tasks: &mut tasks,
        trials: &mut suite.trials(),
        reuse,
        shard,
    };
    Ok(RunFile::create(lock, frozen)?)
}
