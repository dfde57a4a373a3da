use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use std::sync::Arc;

use repeval_core::text::count;
use repeval_core::{Schema, Shard};
use repeval_runner::{Engine, Verifying};
use repeval_scorer::Scorer;
use repeval_storage::{Frozen, Lock, RunFile, ScoringId};
use repeval_suite::Suite;

use crate::args::{LimitFlags, Plan, Trust};
use crate::exit::{Failure, Outcome};
use crate::launch::{Launching, check_limits};

use crate::{access, clients, console, locate};

/// Freeze a suite into a run file, make its calls, score them and report
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval run suites/starter --model openai/gpt-4.1-mini --repeats 5")]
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
    gates: crate::gates::Gates,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    batches: crate::args::BatchFlags,
    #[command(flatten)]
    trust: Trust,
}

pub(crate) async fn execute(flags: &Flags) -> Outcome {
    let mut suite = flags.plan.load(false)?;
    if suite.experiment.cells.is_empty() {
        return Err("the suite names no model; add one under [models], or pass --model PROVIDER/MODEL"
            .to_owned()
            .into());
    }
    if let Some(path) = flags.out.as_ref().filter(|path| path.symlink_metadata().is_ok()) {
        return Err(repeval_storage::Error::Exists(path.clone()).into());
    }
    let sources = flags.reuse.iter().map(|name| crate::reuse::Source::open(name)).collect::<Result<Vec<_>, _>>()?;
    let models = Vec::from_iter(suite.experiment.cells.iter().map(|cell| cell.model).collect::<BTreeSet<_>>());
    let limits =
        check_limits(&suite.experiment, &models, flags.batches.over(flags.limits.over(suite.experiment.limits)))?;
    let verifying =
        Verifying::new(suite.verifier.clone(), &super::files_in(&suite.files()), flags.trust.allow_commands)?;
    let verifiers = vec![(ScoringId::FROZEN, verifying)];
    let engine =
        Engine::new(&suite.experiment, verifiers, &super::files_in(&suite.files()), flags.trust.allow_commands)?;
    let failures = super::validate::run_fixtures(&suite, flags.trust.allow_commands).await?.failures;
    if !failures.is_empty() {
        return Err(failures.join("\n       ").into());
    }
    let access = access::load(&flags.trust.hosts)?;
    let clients = clients::connect(&mut suite.experiment.models, &models, &access, &BTreeMap::new()).await?;

    suite.experiment.limits = limits;
    let sources =
        sources.into_iter().map(|source| source.check(&suite.experiment, &clients)).collect::<Result<Vec<_>, _>>()?;
    let lock = locate::claim(flags.out.as_deref(), &suite.experiment.name, flags.shard)?;
    let run = freeze(suite, &sources, flags.shard, &lock)?;
    console::say(format!("Running {} into {}", count(run.counts()?.total(), "trial"), run.path().display()));
    match run.reuses()?.iter().map(|reuse| reuse.trials).sum::<u64>() {
        _ if sources.is_empty() => {}
        0 => console::warn(
            "no finished trial of --reuse sends the same as one of these, so every call is made; `repeval compare` lists what differs",
        ),
        reused => console::say(format!("Reusing {}, at no cost", count(reused, "trial"))),
    }
    Launching {
        counts: run.counts()?,
        spending: run.spending()?,
        run,
        lock,
        engine,
        clients,
        limits,
        trust: &flags.trust,
        gates: &flags.gates,
        retry_errors: false,
    }
    .drive()
    .await
}

/// Takes the suite, whose memory the run then no longer needs.
fn freeze(suite: Suite, reuse: &[PathBuf], shard: Option<Shard>, lock: &Lock) -> Result<RunFile, Failure> {
    let scorer = Scorer::new(suite.verifier.clone())?;
    let indexes: BTreeSet<_> = suite.planned_tasks().iter().chain(suite.dev_tasks()).copied().collect();
    let mut tasks = indexes.into_iter().map(|index| {
        let (task, prompts) = suite.task(index);
        let layers = suite.experiment.family(&task.family).map(|family| scorer.layers(family, &task));
        (index, task, prompts, layers.unwrap_or_default())
    });
    let adapted = |cell| {
        let platform = suite.experiment.adapts_to(cell)?;
        let adapt = move |(contract, _): (Arc<Schema>, _)| {
            (cell, contract.clone(), Schema::new(repeval_schema::adapt(&contract.value, platform)))
        };
        Some(suite.schemas_of(cell).into_iter().map(adapt))
    };
    let frozen = Frozen {
        adaptations: (0..suite.experiment.cells.len()).filter_map(adapted).flatten().collect(),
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
