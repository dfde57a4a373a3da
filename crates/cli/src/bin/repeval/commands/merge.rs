use std::collections::BTreeMap;
use std::path::PathBuf;

use repeval_core::text::{count, excerpt};
use repeval_storage::RunFile;

use crate::exit::{CommandResult, Failure};
use crate::gates::Gates;
use crate::{console, launch, limits, locate};

/// Join the shards of one experiment into a new run. The shards are left as they are
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval merge shards/*.db --out whole.db")]
pub(crate) struct Flags {
    #[arg(required = true, value_name = "SHARD")]
    shards: Vec<String>,
    /// The run file to create [default: runs/SUITE-DATE-TIME.db]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Merge though shards are missing. Their trials are left pending, for `resume`
    #[arg(long)]
    allow_missing: bool,
    #[command(flatten)]
    gates: Gates,
}

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    // Closing a file drops this process's locks on it, so each is found, and opened, once.
    let (mut paths, mut shards) = (Vec::<PathBuf>::new(), BTreeMap::<u32, RunFile>::new());
    for name in &flags.shards {
        let path = locate::path(name)?;
        if !paths.iter().any(|known| locate::is_same_file(known, &path)) {
            paths.push(path);
        }
    }
    limits::raise_open_file_limit();
    for path in paths {
        add(RunFile::open(&path)?, &mut shards)?;
    }
    let total = shards
        .values()
        .find_map(|run| run.shard)
        .map_or(0, |shard| shard.count);
    let missing: Vec<_> = (1..=total)
        .filter(|index| !shards.contains_key(index))
        .map(|index| format!("{index}/{total}"))
        .collect();
    if !missing.is_empty() {
        let named = format!(
            "{} missing: {}",
            count(missing.len(), "shard"),
            excerpt(&missing.join(", "), 400)
        );
        if !flags.allow_missing {
            return Err(format!(
                "{named}; run them, or pass --allow-missing to leave their trials pending"
            )
            .into());
        }
        console::warn(named);
    }
    let shards: Vec<_> = shards.into_values().collect();
    let (first, others) = shards.split_first().ok_or("name the shards")?;
    flags.gates.check_fit(&first.experiment)?;
    let lock = locate::claim(flags.out.as_deref(), &first.experiment.name, None)?;
    let run = first.merge_with(others, &lock)?;
    console::say(format!(
        "Merged {} into {}",
        count(shards.len(), "shard"),
        run.path().display()
    ));
    launch::report(&run, &flags.gates)
}

fn add(run: RunFile, shards: &mut BTreeMap<u32, RunFile>) -> Result<(), Failure> {
    let name = run.path().display().to_string();
    let shard = run
        .shard
        .ok_or_else(|| format!("{name} is not a shard; `run --shard I/N` makes one"))?;
    if let Some(first) = shards.values().next() {
        let weights = |run: &RunFile| {
            run.experiment
                .models
                .iter()
                .map(|model| model.revision.clone())
                .collect::<Vec<_>>()
        };
        let scoring = |run: &RunFile| locate::find_scoring(run, None).map(|scoring| scoring.hash);
        let difference = match () {
            _ if run.suite_hash != first.suite_hash => {
                Some("their suites, or the flags that change the plan, differ")
            }
            _ if first.shard.is_some_and(|first| first.count != shard.count) => {
                Some("they split the plan into different numbers of shards")
            }
            _ if weights(&run) != weights(first) => {
                Some("their embedded models have different weights")
            }
            _ if scoring(&run)? != scoring(first)? || run.tool_version != first.tool_version => {
                Some("different versions of repeval made them")
            }
            _ => None,
        };
        if let Some(difference) = difference {
            return Err(format!(
                "{name} and {} are shards of different experiments: {difference}",
                first.path().display()
            )
            .into());
        }
    }
    if !run.open_batches()?.is_empty() {
        return Err(format!("{name} is waiting for a batch; `repeval resume` it first").into());
    }
    if run.has_post_hoc_work()? {
        console::warn(format!(
            "the post hoc scorings, reviews and judge's calls of {name} are not merged; they stay there"
        ));
    }
    match shards.get(&shard.index) {
        Some(twin)
            if twin.created_at == run.created_at && twin.spending()? == run.spending()? =>
        {
            console::warn(format!(
                "{name} is a copy of {}, and counts once",
                twin.path().display()
            ));
        }
        Some(twin) => {
            return Err(format!(
                "{name} and {} are both shard {shard}, with different calls; choose one",
                twin.path().display()
            )
            .into());
        }
        None => drop(shards.insert(shard.index, run)),
    }
    Ok(())
}
