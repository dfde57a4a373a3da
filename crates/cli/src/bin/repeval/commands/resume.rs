use repeval_core::text::count;
use repeval_runner::{Rescored, Runner, Verifying, rescore};
use repeval_storage::{Lock, NewScoring, RunFile, Scoring};

use crate::args::RunName;
use crate::exit::{CommandResult, Failure};
use crate::launch::{self, LaunchFlags, Launching};
use crate::{access, clients, console, locate};

/// Finish a run, from its run file alone
#[derive(clap::Args)]
#[command(after_help = "Example:\n  repeval resume latest --budget 10 --retry-errors")]
pub(crate) struct Flags {
    #[command(flatten)]
    name: RunName,
    /// Also repeat the trials that got no reply. A wrong answer is never repeated
    #[arg(long)]
    retry_errors: bool,
    #[command(flatten)]
    launch: LaunchFlags,
}

pub(crate) async fn execute(flags: &Flags) -> CommandResult {
    let trust = &flags.launch.trust;
    let run = RunFile::open(&locate::path(&flags.name.run)?)?;
    flags.launch.gates.check_fit(&run.experiment)?;
    let lock = Lock::acquire(run.path())?;
    let changed = run.changed_suite_files()?;
    if !changed.is_empty() {
        console::warn(format!(
            "the suite on disk has changed ({}); the run goes on with its frozen copy",
            changed.join(", ")
        ));
    }
    // Adding up a million calls takes a second, so it goes on beside the rest.
    let other = run.reopen()?;
    let spending = tokio::task::spawn_blocking(move || other.spending());
    let (models, counts) = (run.models_with_work(flags.retry_errors)?, run.counts()?);
    let spending = spending
        .await
        .map_err(|error| Failure::Fault(error.to_string()))??;
    if models.is_empty() {
        let errors = counts.errors;
        let hint = if errors > 0 {
            format!(
                " To try its {} again, pass --retry-errors.",
                count(errors, "error")
            )
        } else {
            String::new()
        };
        console::say(format!("The run is finished.{hint}"));
        return launch::report(&run, &flags.launch.gates);
    }

    let (earlier_limits, base_urls) = run
        .last_launch()?
        .map_or((run.experiment.limits, Default::default()), |launch| {
            (launch.limits, launch.base_urls)
        });
    let limits = flags
        .launch
        .limits(earlier_limits, &run.experiment, &models)?;
    let access = access::load(&trust.hosts)?;
    let clients = clients::connect(
        &mut run.experiment.models.clone(),
        &models,
        &access,
        &base_urls,
    )
    .await?;
    score_with_this_version(&run, &lock, trust.allow_commands)?;
    let verifying = |scoring: &Scoring| {
        Ok::<_, Failure>((
            scoring.id,
            Verifying::of_scoring(&run, scoring, trust.allow_commands)?,
        ))
    };
    let verifiers = run
        .scorings()?
        .iter()
        .map(verifying)
        .collect::<Result<_, _>>()?;
    let runner = Runner::new(
        &run.experiment,
        verifiers,
        &|file| Ok(run.content(file)?),
        trust.allow_commands,
    )?;
    console::say(format!("Resuming {}", run.path().display()));
    Launching {
        counts,
        spending,
        run,
        lock,
        runner,
        clients,
        limits,
        flags: &flags.launch,
        retry_errors: flags.retry_errors,
    }
    .drive()
    .await
}

/// The frozen scoring is about to mix two versions of the scorer, so one that is all of this version is added beside it.
fn score_with_this_version(
    run: &RunFile,
    lock: &Lock,
    allow_commands: bool,
) -> Result<(), Failure> {
    let (frozen, version) = (locate::find_scoring(run, None)?, repeval_scorer::VERSION);
    if frozen.scorer_version == version {
        return Ok(());
    }
    let name = crate::scorings::free_name(run, &format!("{}-scorer-{version}", frozen.name))?;
    let verifying = Verifying::of_scoring(run, &frozen, allow_commands)?;
    let new = NewScoring {
        name: &name,
        verifier: &frozen.verifier,
        basis: &frozen.basis,
        files: &[],
        scorer_version: version,
    };
    if let Rescored::Added(_) = rescore(run, lock, new, &verifying, frozen.id, &Default::default())?
    {
        console::warn(format!(
            "the run was scored by scorer {}, and this is scorer {version}. Its scores stand; the new scoring `{name}` judges every trial alike",
            frozen.scorer_version
        ));
    }
    Ok(())
}
