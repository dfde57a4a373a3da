//! `merge`: joins the shards of one experiment into a new run.

use std::collections::BTreeMap;
use std::path::PathBuf;

use repeval_core::Shard;
use repeval_core::text::{count, excerpt};
use repeval_report::Gates;
use repeval_storage::{RunFile, ShardSources};

use super::launch::{ClosingReport, check_gates_fit, closing_report};
use crate::event::{Note, Warning};
use crate::{Error, Events, calls, runs};

pub struct MergeOptions {
    pub shards: Vec<String>,
    /// The run file to create, in place of one under `runs/`.
    pub out: Option<PathBuf>,
    /// Whether to leave the trials of missing shards pending, and not refuse.
    pub allow_missing: bool,
    pub gates: Gates,
}

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("name the shards")]
    NoShards,
    #[error("{} is not a shard; `run --shard I/N` makes one", .0.display())]
    NotAShard(PathBuf),
    #[error(
        "{} and {} are shards of different experiments: {difference}",
        path.display(),
        other.display()
    )]
    DifferentExperiments {
        path: PathBuf,
        other: PathBuf,
        difference: Difference,
    },
    #[error("{} is waiting for a batch; `repeval resume` it first", .0.display())]
    WaitingForBatch(PathBuf),
    #[error(
        "{} and {} are both shard {shard}, with different calls; choose one",
        path.display(),
        other.display()
    )]
    SameShard {
        path: PathBuf,
        other: PathBuf,
        shard: Shard,
    },
    #[error("{0}; run them, or pass --allow-missing to leave their trials pending")]
    Missing(MissingShards),
}

/// Why two shards do not belong together.
#[derive(Debug, thiserror::Error)]
pub enum Difference {
    #[error("their suites, or the flags that change the plan, differ")]
    Plan,
    #[error("they split the plan into different numbers of shards")]
    ShardCount,
    #[error("their embedded models have different weights, or their targets different versions")]
    Weights,
    #[error("different versions of repeval made them")]
    Version,
}

#[derive(Debug, thiserror::Error)]
#[error("{} missing: {}", count(shards.len(), "shard"), list_some(shards))]
pub struct MissingShards {
    shards: Vec<Shard>,
}

/// By each shard's index.
type Shards = BTreeMap<u32, RunFile>;

const MOST_LISTED_CHARACTERS: usize = 400;

pub fn merge(options: MergeOptions, events: &Events) -> Result<ClosingReport, Error> {
    let paths = locate_each_once(&options.shards, events)?;
    calls::raise_open_file_limit();
    let mut shards = Shards::new();
    for path in paths {
        add(runs::open_to_read(&path, events)?, &mut shards, events)?;
    }
    let missing = missing(&shards);
    let is_whole = missing.is_none();
    if let Some(missing) = missing {
        if !options.allow_missing {
            return Err(MergeError::Missing(missing).into());
        }
        events.warn(Warning::MissingShards(missing));
    }

    let shards: Vec<_> = shards.into_values().collect();
    let (first, others) = shards.split_first().ok_or(MergeError::NoShards)?;
    check_gates_fit(&options.gates, first)?;
    // A missing shard would have reused what the others did.
    let sources = if is_whole {
        ShardSources::default()
    } else {
        runs::find_sources(&shards, events)?
    };
    let lock = runs::claim(options.out.as_deref(), &first.experiment.name, None)?;
    let run = first.merge_with(others, &sources, &lock)?;
    events.note(Note::Merged {
        run: run.path().to_owned(),
        shards: shards.len(),
    });
    closing_report(&run, &options.gates)
}

/// Closing a file drops this process's locks on it, so each must be opened only once.
fn locate_each_once(names: &[String], events: &Events) -> Result<Vec<PathBuf>, Error> {
    let mut paths = Vec::<PathBuf>::new();
    for name in names {
        let path = runs::locate(name, events)?;
        if !paths.iter().any(|known| runs::is_same_file(known, &path)) {
            paths.push(path);
        }
    }
    Ok(paths)
}

fn add(run: RunFile, shards: &mut Shards, events: &Events) -> Result<(), Error> {
    let path = run.path().to_owned();
    let Some(shard) = run.shard else {
        return Err(MergeError::NotAShard(path).into());
    };
    if let Some(first) = shards.values().next()
        && let Some(difference) = difference(&run, first)?
    {
        let other = first.path().to_owned();
        return Err(Error::Merge(MergeError::DifferentExperiments {
            path,
            other,
            difference,
        }));
    }
    if !run.open_batches()?.is_empty() {
        return Err(MergeError::WaitingForBatch(path).into());
    }
    if run.has_post_hoc_work()? {
        events.warn(Warning::PostHocWorkNotMerged(path.clone()));
    }

    let Some(twin) = shards.get(&shard.index) else {
        shards.insert(shard.index, run);
        return Ok(());
    };
    let other = twin.path().to_owned();
    let is_copy = twin.created_at == run.created_at && twin.spending()? == run.spending()?;
    if !is_copy {
        return Err(MergeError::SameShard { path, other, shard }.into());
    }
    events.warn(Warning::ShardCopied {
        copy: path,
        original: other,
    });
    Ok(())
}

fn difference(a: &RunFile, b: &RunFile) -> Result<Option<Difference>, Error> {
    if a.suite_hash != b.suite_hash {
        return Ok(Some(Difference::Plan));
    }
    if shard_count(a) != shard_count(b) {
        return Ok(Some(Difference::ShardCount));
    }
    if !revisions(a).eq(revisions(b)) {
        return Ok(Some(Difference::Weights));
    }
    let is_scored_alike = runs::find_scoring(a, None)?.hash == runs::find_scoring(b, None)?.hash;
    if !is_scored_alike || a.tool_version != b.tool_version {
        return Ok(Some(Difference::Version));
    }
    Ok(None)
}

fn shard_count(run: &RunFile) -> Option<u32> {
    run.shard.map(|shard| shard.count)
}

fn revisions(run: &RunFile) -> impl Iterator<Item = &Option<String>> {
    run.experiment.models.iter().map(|model| &model.revision)
}

fn missing(present: &Shards) -> Option<MissingShards> {
    let count = present.values().find_map(shard_count)?;
    let shards: Vec<_> = (1..=count)
        .filter(|index| !present.contains_key(index))
        .map(|index| Shard { index, count })
        .collect();
    if shards.is_empty() {
        return None;
    }
    Some(MissingShards { shards })
}

fn list_some(shards: &[Shard]) -> String {
    let names: Vec<_> = shards.iter().map(Shard::to_string).collect();
    excerpt(&names.join(", "), MOST_LISTED_CHARACTERS).into_owned()
}
