use std::collections::HashMap;
use std::path::PathBuf;

use repeval_core::text::choose_from;
use repeval_core::{Labels, Verifier};
use repeval_runner::{Rescored, Verifying, rescore};
use repeval_scorer::Contracts;
use repeval_storage::{Lock, NewScoring, RunFile, ScoringId};

use crate::args::RunName;
use crate::exit::{Exit, Failure, Outcome};
use crate::{console, locate};

/// Judge a run's stored replies again, offline, with a new verifier or corrected labels
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  repeval rescore latest --verifier lenient.toml\n  \
    repeval rescore latest --labels tickets=tickets.jsonl --name relabelled")]
#[command(group = clap::ArgGroup::new("change").args(["verifier", "labels"]).required(true).multiple(true))]
pub(crate) struct Flags {
    #[command(flatten)]
    run: RunName,
    /// The new verifier [default: the frozen one]
    #[arg(long, value_name = "FILE")]
    verifier: Option<PathBuf>,
    /// A task file, or one with only id, expect and decision, whose labels replace the family's. May be repeated
    #[arg(long, value_name = "FAMILY=FILE")]
    labels: Vec<String>,
    /// The new scoring's name [default: the verifier's]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Run the verifier's commands
    #[arg(long)]
    allow_commands: bool,
}

type Corrected = HashMap<String, HashMap<String, Labels>>;

pub(crate) fn execute(flags: &Flags) -> Outcome {
    let run = RunFile::open(&locate::path(&flags.run.run)?)?;
    let lock = Lock::acquire(run.path())?;
    let frozen = locate::find_scoring(&run, None)?;
    let (verifier, files) = match &flags.verifier {
        Some(path) => {
            let loaded = repeval_suite::load_verifier(path, Some(&run.experiment))?;
            loaded.warnings.iter().for_each(console::warn);
            (loaded.verifier, loaded.files)
        }
        None => (frozen.verifier.clone(), Vec::new()),
    };
    let corrected = corrected_labels(&run, &flags.labels, &verifier)?;
    if let Some(path) = &flags.verifier {
        check_fit(&run, &verifier, path, &corrected)?;
    }
    let from_disk = super::files_in(&files);
    let verifying = Verifying::new(
        verifier.clone(),
        &|file| from_disk(file).or_else(|_| Ok(run.content(file)?)),
        flags.allow_commands,
    )?;

    let default_name = if flags.verifier.is_some() { &verifier.name } else { "relabelled" };
    let name = free_name(&run, flags.name.as_deref().unwrap_or(default_name))?;
    if let Some(taken) = flags.name.as_ref().filter(|wanted| wanted.replace(',', "-") != name) {
        console::warn(format!("the run already has a scoring named `{taken}`, and a scoring is never replaced"));
    }
    let new = NewScoring { name: &name, verifier: &verifier, files: &files, scorer_version: repeval_scorer::VERSION };
    if let Rescored::Same(twin) = rescore(&run, &lock, new, &verifying, &corrected)? {
        console::print(&format!(
            "Nothing changed: the scoring `{}` already has this verifier and these labels.\n",
            twin.name
        ))?;
        return Ok(Exit::Done);
    }
    let changes = repeval_report::changes(&run, &frozen, &locate::find_scoring(&run, Some(&name))?)?;
    console::print(&changes.to_text())?;
    console::say(format!(
        "\nTo read it: repeval report {} --scoring {}",
        console::quoted(&run.path().to_string_lossy()),
        console::quoted(&name)
    ));
    Ok(Exit::Done)
}

/// `wanted`, with a number after it if a scoring has that name.
pub(super) fn free_name(run: &RunFile, wanted: &str) -> Result<String, Failure> {
    // `compare` takes its sides apart at commas.
    let (taken, wanted) = (run.scorings()?, wanted.replace(',', "-"));
    let mut names = (1..).map(|ordinal| if ordinal == 1 { wanted.clone() } else { format!("{wanted}-{ordinal}") });
    Ok(names.find(|name| taken.iter().all(|scoring| scoring.name != *name)).unwrap_or_default())
}

fn corrected_labels(run: &RunFile, flags: &[String], verifier: &Verifier) -> Result<Corrected, Failure> {
    let (mut corrected, contracts) = (Corrected::new(), Contracts::default());
    let families = || run.experiment.families.iter().map(|family| family.name.as_str());
    for flag in flags {
        let (family, path) = match (flag.split_once('='), run.experiment.families.as_slice()) {
            (Some(pair), _) => pair,
            (None, [only]) => (only.name.as_str(), flag.as_str()),
            (None, _) => {
                return Err(
                    format!("--labels takes FAMILY=FILE; for the family, {}", choose_from("", families())).into()
                );
            }
        };
        if run.experiment.family(family).is_none() {
            return Err(
                format!("--labels: the run has no family `{family}`: {}", choose_from(family, families())).into()
            );
        }
        let mut stored = Vec::new();
        run.each_task(ScoringId::FROZEN, |_, task, schema| {
            if task.family == family {
                stored.push((task, contracts.get(&schema)?));
            }
            Ok::<_, Failure>(())
        })?;
        let (labels, warnings) =
            repeval_suite::load_labels(path.as_ref(), &stored, verifier, run.experiment.task_limit.is_some())?;
        warnings.iter().for_each(console::warn);
        corrected.entry(family.to_owned()).or_default().extend(labels);
    }
    Ok(corrected)
}

/// A verifier that lacks a decision which the labels name would fail every such trial, and blame the model.
fn check_fit(run: &RunFile, verifier: &Verifier, path: &std::path::Path, corrected: &Corrected) -> Result<(), Failure> {
    let mut schemas = Vec::<(String, std::sync::Arc<repeval_core::Schema>)>::new();
    run.each_task(ScoringId::FROZEN, |_, task, schema| {
        let labels = corrected.get(&task.family).and_then(|labels| labels.get(&task.id)).unwrap_or(&task.labels);
        let is_declared =
            |name: &&String| verifier.decisions_of(&task.family).iter().any(|branch| branch.name == **name);
        if let Some(name) = labels.decision.as_ref().filter(|name| !is_declared(name)) {
            let task = format!("{}/{}", task.family, task.id);
            return Err(format!(
                "{}: the task {task} expects the decision `{name}`; declare it under [[decisions]]",
                path.display()
            )
            .into());
        }
        if schemas.last().is_none_or(|(family, last)| *family != task.family || last.hash != schema.hash) {
            schemas.push((task.family, schema));
        }
        Ok::<_, Failure>(())
    })?;
    let schemas: Vec<_> = schemas.iter().map(|(family, schema)| (family.as_str(), &schema.value)).collect();
    repeval_suite::idle_checks(verifier, path, &schemas).iter().for_each(console::warn);
    Ok(())
}
