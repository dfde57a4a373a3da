//! Finds the run, and the scoring, that a name on the command line stands for.

use std::path::{Path, PathBuf};

use repeval_core::text::{choose_from, numbered};
use repeval_storage::{Lock, RunFile, Scoring};

use crate::console;
use crate::exit::Failure;

pub(crate) const RUNS: &str = "runs";
const EXTENSION: &str = "db";

pub(crate) fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize()
        .is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

/// The files in `folder` that are or should be runs, in order of their names.
pub(crate) fn run_files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let is_hidden = |path: &PathBuf| {
        path.file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let is_run = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ending == EXTENSION) || RunFile::is_one(path)
    };
    let mut paths: Vec<_> = entries
        .filter(|path| !is_hidden(path) && is_run(path))
        .collect();
    paths.sort();
    paths
}

pub(crate) fn path(name: &str) -> Result<PathBuf, Failure> {
    let folder = Path::new(RUNS);
    let named = [
        PathBuf::from(name),
        folder.join(name),
        folder.join(format!("{name}.{EXTENSION}")),
    ];
    if let Some(path) = named.into_iter().find(|path| path.is_file()) {
        return Ok(path);
    }
    let (mut runs, files) = (Vec::new(), run_files(folder));
    for path in &files {
        match RunFile::peek(path) {
            Ok((suite, created_at)) => {
                runs.extend((name == "latest" || name == suite).then_some((created_at, path)))
            }
            // It may be the very run that was meant, so it is not passed over in silence.
            Err(error) => console::warn(error),
        }
    }
    if let Some((created_at, path)) = runs.into_iter().max() {
        warn_of_newer_run(path, &created_at, name);
        return Ok(path.clone());
    }
    let stems: Vec<_> = files
        .iter()
        .filter_map(|path| path.file_stem()?.to_str())
        .collect();
    Err(match stems.is_empty() {
        _ if name.contains(':') && name.contains('=') => {
            let instead = "use --scoring or --by, or narrow a gate, as in 'condition=schema:success>=0.9'";
            format!("there is no run `{name}`: only `compare` narrows a run so; {instead}").into()
        }
        _ if name == "latest" => {
            format!("there is no run under {RUNS}/; give the path of a run file, or start one with `repeval run`")
                .into()
        }
        true => format!("there is no run file `{name}`, and no run under {RUNS}/").into(),
        false => format!("there is no run `{name}`: {}", choose_from(name, stems)).into(),
    })
}

/// One that `--out` put in the working directory is not among the runs, but may be the one that was meant.
fn warn_of_newer_run(chosen: &Path, created_at: &str, name: &str) {
    let files = std::fs::read_dir(".")
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| PathBuf::from(entry.file_name()));
    let is_newer = |path: &PathBuf| {
        RunFile::peek(path).is_ok_and(|(suite, created)| {
            *created > *created_at && (name == "latest" || name == suite)
        })
    };
    if let Some(newer) = files
        .filter(|path| path.extension().is_some_and(|ending| ending == EXTENSION))
        .filter(is_newer)
        .max()
    {
        console::warn(format!(
            "`{name}` is {}, the newest under {RUNS}/, though {} is newer",
            chosen.display(),
            newer.display()
        ));
    }
}

/// For reading: the run as it is now, and its scoring of that name or else the frozen one.
pub(crate) fn read(name: &str, scoring: Option<&str>) -> Result<(RunFile, Scoring), Failure> {
    let run = RunFile::open(&path(name)?)?.snapshot()?;
    let scoring = find_scoring(&run, scoring)?;
    Ok((run, scoring))
}

/// After a rescore, it is easy to believe that the new scoring is the one in use.
pub(crate) fn mention_later_scorings(run: &RunFile, named: Option<&str>) -> Result<(), Failure> {
    if let Some(latest) = run
        .scorings()?
        .pop()
        .filter(|latest| named.is_none() && latest.is_post_hoc())
    {
        console::say(format!(
            "This uses the frozen scoring. For the latest, pass --scoring {}",
            console::quoted(&latest.name)
        ));
    }
    Ok(())
}

pub(crate) fn find_scoring(run: &RunFile, name: Option<&str>) -> Result<Scoring, Failure> {
    let scorings = run.scorings()?;
    scorings
        .iter()
        .find(|scoring| name.is_none_or(|name| scoring.name == name))
        .cloned()
        .ok_or_else(|| {
            let name = name.unwrap_or_default();
            format!(
                "the run has no scoring `{name}`: {}",
                choose_from(name, scorings.iter().map(|scoring| scoring.name.as_str()))
            )
            .into()
        })
}

/// Locks the path of the new run.
pub(crate) fn claim(
    out: Option<&Path>,
    suite: &str,
    shard: Option<repeval_core::Shard>,
) -> Result<Lock, Failure> {
    let folder = out.map_or(Path::new(RUNS), |path| {
        path.parent().unwrap_or(Path::new(""))
    });
    std::fs::create_dir_all(folder)
        .map_err(|error| format!("cannot create the folder {}: {error}", folder.display()))?;
    if let Some(path) = out {
        return Ok(Lock::acquire(path)?);
    }
    let name: String = suite
        .chars()
        .take(40)
        .map(|c| if c.is_alphanumeric() { c } else { '-' })
        .collect();
    let stem = format!(
        "{}-{}",
        name.trim_matches('-'),
        jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S")
    );
    let stem = shard.iter().fold(stem, |stem, shard| {
        format!("{stem}-shard-{}-of-{}", shard.index, shard.count)
    });
    let claim = |stem: String| {
        let path = folder.join(format!("{stem}.{EXTENSION}"));
        match Lock::acquire(&path) {
            Ok(_) if path.exists() => None,
            Err(repeval_storage::Error::InUse(_)) => None,
            claimed => Some(claimed),
        }
    };
    Ok(numbered(&stem, '-')
        .find_map(claim)
        .ok_or("every name for the run is taken; pass --out")??)
}
