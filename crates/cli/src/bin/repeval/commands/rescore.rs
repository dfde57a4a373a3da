use std::path::PathBuf;

use repeval_core::Verifier;
use repeval_core::text::choose_from;
use repeval_report::Reviews;
use repeval_runner::JudgeAnswers;
use repeval_scorer::Contracts;
use repeval_storage::{Lock, RunFile, ScoringId};

use crate::args::RunName;
use crate::exit::{CommandResult, Exit, Failure};
use crate::scorings::{self, Addition, Corrected};
use crate::{console, locate};

/// Judge a run's stored replies again, offline, with a new verifier or corrected labels
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  repeval rescore latest --verifier lenient.toml\n  \
    repeval rescore latest --labels tickets=tickets.jsonl --name relabelled"
)]
#[command(group = clap::ArgGroup::new("change").args(["verifier", "labels"]).required(true).multiple(true))]
pub(crate) struct Flags {
    #[command(flatten)]
    run: RunName,
    /// The new verifier [default: that of --scoring]
    #[arg(long, value_name = "FILE")]
    verifier: Option<PathBuf>,
    /// A task file, or one with only id, expect and decision, whose labels replace the family's. May be repeated
    #[arg(long, value_name = "[FAMILY=]FILE")]
    labels: Vec<String>,
    /// The scoring to start from, for its labels, its verifier and its reviews [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    scoring: Option<String>,
    /// The new scoring's name [default: the verifier's]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Run the verifier's commands
    #[arg(long)]
    allow_commands: bool,
}

pub(crate) fn execute(flags: &Flags) -> CommandResult {
    let run = RunFile::open(&locate::path(&flags.run.run)?)?;
    let lock = Lock::acquire(run.path())?;
    let base = locate::find_scoring(&run, flags.scoring.as_deref())?;
    locate::mention_later_scorings(&run, flags.scoring.as_deref())?;
    let (verifier, files) = scorings::load_verifier(&run, flags.verifier.as_deref(), &base)?;
    let corrected = corrected_labels(&run, base.id, &flags.labels, &verifier)?;
    if let Some(path) = &flags.verifier {
        scorings::check_fit(&run, base.id, &verifier, path, &corrected)?;
    }
    let judge_answers = verifier
        .judge
        .as_ref()
        .map(|judge| JudgeAnswers::load(&run, judge))
        .transpose()?;
    let reviews = base
        .basis
        .review
        .as_ref()
        .map(|_| Reviews::load(&run))
        .transpose()?;
    let addition = Addition {
        base: &base,
        corrected,
        verifier: &verifier,
        files: &files,
        judge_answers: judge_answers.filter(JudgeAnswers::has_replies),
        reviews: reviews.as_ref(),
        name: flags.name.as_deref(),
        default_name: if flags.verifier.is_some() {
            &verifier.name
        } else {
            "relabelled"
        },
        allow_commands: flags.allow_commands,
    };
    addition.apply(&run, &lock).map(|()| Exit::Done)
}

fn corrected_labels(
    run: &RunFile,
    base: ScoringId,
    flags: &[String],
    verifier: &Verifier,
) -> Result<Corrected, Failure> {
    let (mut corrected, contracts) = (Corrected::new(), Contracts::default());
    let families = || {
        run.experiment
            .families
            .iter()
            .map(|family| family.name.as_str())
    };
    for flag in flags {
        let (family, path) = match (flag.split_once('='), run.experiment.families.as_slice()) {
            (Some(pair), _) => pair,
            (None, [only]) => (only.name.as_str(), flag.as_str()),
            (None, _) => {
                return Err(format!(
                    "--labels takes FAMILY=FILE; for the family, {}",
                    choose_from("", families())
                )
                .into());
            }
        };
        let unknown = || {
            format!(
                "--labels: the run has no family `{family}`: {}",
                choose_from(family, families())
            )
        };
        let settings = run.experiment.family(family).ok_or_else(unknown)?;
        let mut stored = Vec::new();
        run.each_task(base, |_, task, schema| {
            if task.family == family {
                stored.push((task, contracts.get(&schema)?));
            }
            Ok::<_, Failure>(())
        })?;
        let (labels, warnings) = repeval_suite::load_labels(
            path.as_ref(),
            settings,
            &stored,
            verifier,
            run.experiment.task_limit.is_some(),
        )?;
        warnings.iter().for_each(console::warn);
        corrected
            .entry(family.to_owned())
            .or_default()
            .extend(labels);
    }
    Ok(corrected)
}
