use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use repeval_core::text::count;
use repeval_core::{Calibration, Judge, Verifier};
use repeval_report::{Panel, Rated, agreement, describe_calibration};
use repeval_runner::Hearing;
use repeval_scorer::{Question, Scorer};
use repeval_storage::{Counts, Lock, RunFile, Scoring};
use repeval_suite::Contents;
use serde_json::json;

use crate::args::{LimitFlags, RunName, Trust};
use crate::exit::{Exit, Failure, Outcome};
use crate::labelled::{self, Labelled};
use crate::launch::{Operation, check_limits};
use crate::scorings::{self, Addition};
use crate::{access, clients, console, locate};

/// Ask the verifier's model judge about a run's outputs, and add a scoring. Makes real calls
///
/// Its findings count only after `judge calibrate` has shown that it meets the verifier's bar. A question that the run
/// holds a reply to is never asked again, so the same command goes on from where it stopped.
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(after_help = "Examples:\n  repeval judge calibrate latest --labels labelled.jsonl\n  repeval judge latest")]
pub(crate) struct Flags {
    #[command(subcommand)]
    action: Option<Action>,
    /// Take the judge's calibration from this other run
    #[arg(long, value_name = "RUN")]
    calibration: Option<String>,
    /// The new scoring's name [default: judged]
    #[arg(long, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    name: Option<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Measure the judge against labels. Exits with 1 if it misses the verifier's bar
    #[command(after_help = "Example:\n  repeval judge calibrate latest --labels labelled.csv --verifier judged.toml")]
    Calibrate {
        /// Outputs, each with its task and its verdict [default: the run's settled reviews]
        #[arg(long, value_name = "FILE")]
        labels: Option<PathBuf>,
        /// Print the result as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    run: RunName,
    /// The verifier that declares the judge [default: that of --scoring]
    #[arg(long, value_name = "FILE")]
    verifier: Option<PathBuf>,
    /// The scoring to start from, for its labels, its verifier and its reviews [default: the frozen one]
    #[arg(long, value_name = "NAME")]
    scoring: Option<String>,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    trust: Trust,
}

struct Court<'a> {
    flags: &'a Common,
    run: RunFile,
    lock: Lock,
    base: Scoring,
    verifier: Verifier,
    files: Contents,
    judge: Judge,
    scorer: Scorer,
}

pub(crate) async fn execute(flags: &Flags) -> Outcome {
    match &flags.action {
        Some(Action::Calibrate { labels, json, common }) => {
            calibrate(&Court::open(common)?, labels.as_ref(), *json).await
        }
        None => judge(&Court::open(&flags.common)?, flags).await,
    }
}

impl<'a> Court<'a> {
    fn open(flags: &'a Common) -> Result<Self, Failure> {
        let run = RunFile::open(&locate::path(&flags.run.run)?)?;
        let (lock, base) = (Lock::acquire(run.path())?, locate::find_scoring(&run, flags.scoring.as_deref())?);
        let (verifier, files) = scorings::load_verifier(&run, flags.verifier.as_deref(), &base)?;
        if let Some(path) = &flags.verifier {
            super::rescore::check_fit(&run, &verifier, path, &HashMap::new())?;
        }
        let judge = verifier.judge.clone().ok_or_else(|| {
            format!("the verifier `{}` declares no judge; pass --verifier with a file that has [judge]", verifier.name)
        })?;
        // A gateway puts the vendor's name before the same id.
        let bare = |id: &str| id.rsplit('/').next().unwrap_or(id).to_lowercase();
        for model in run.experiment.models.iter().filter(|model| bare(&model.model) == bare(&judge.model.model)) {
            console::warn(format!(
                "the judge is the same model as `{}`, and models tend to favour their own answers",
                model.name
            ));
        }
        Ok(Self { flags, scorer: Scorer::new(verifier.clone())?, run, lock, base, verifier, files, judge })
    }

    fn hearing(&self) -> Result<Hearing, Failure> {
        Ok(Hearing::load(&self.run, &self.judge)?)
    }

    /// Returns the exit code if it stopped early.
    async fn ask(&self, hearing: &Hearing, questions: Vec<Question>) -> Result<Option<Exit>, Failure> {
        let (run, to_run) = (&self.run, questions.len() as u64);
        if to_run == 0 {
            return Ok(None);
        }
        let mut experiment = hearing.experiment(run);
        let earlier = run.last_launch()?.map_or(experiment.limits, |launch| launch.limits);
        let limits = check_limits(&experiment, &[0], self.flags.limits.over(earlier))?;
        let access = access::load(&self.flags.trust.hosts)?;
        let clients = clients::connect(&mut experiment.models, &[0], &access, &BTreeMap::new()).await?;
        console::say(format!("Asking {} about {}", self.judge.model.model, count(to_run, "distinct output")));
        let operation = Operation {
            experiment: experiment.into(),
            clients,
            limits,
            counts: Counts { pending: to_run, ..Counts::default() },
            to_run,
            spending: run.spending()?,
            retry_errors: false,
            again: "give the same command again".to_owned(),
        };
        let halt =
            operation.carry_out(run, &self.lock, async |drive| hearing.ask(run, &self.lock, questions, drive).await);
        Ok(halt.await?.map(|halt| halt.announce(None)))
    }
}

async fn judge(court: &Court<'_>, flags: &Flags) -> Outcome {
    let (run, hearing, allow_commands) = (&court.run, court.hearing()?, court.flags.trust.allow_commands);
    // What would keep the scoring from being made is found before anything is paid for.
    scorings::verifying(run, &court.verifier, &court.files, allow_commands)?;
    if let Some(other) = &flags.calibration {
        let path = locate::path(other)?;
        if path.canonicalize().ok() != run.path().canonicalize().ok() {
            let calibration = RunFile::open(&path)?.latest_calibration(&hearing.examiner.hash)?.ok_or_else(|| {
                format!("{} has no calibration of this exact judge; its model, settings, rubric and fields must all be the same", path.display())
            })?;
            run.add_calibration(&court.lock, &hearing.examiner.hash, &calibration)?;
        }
    }
    if !hearing.basis(run)?.validated {
        console::warn(
            "this judge has no calibration that meets the bar, so its findings will not count; see `repeval judge calibrate`",
        );
    }
    if let Some(exit) = court.ask(&hearing, hearing.open_questions(run, &court.scorer)?).await? {
        return Ok(exit);
    }
    let hearing = court.hearing()?;
    let unanswered = hearing.open_questions(run, &court.scorer)?.len();
    if unanswered > 0 {
        console::warn(format!(
            "{} got no reply (`export --table calls` says why); the same command asks again",
            count(unanswered, "question")
        ));
    }
    let panel = court.base.basis.review.as_ref().map(|_| Panel::load(run)).transpose()?;
    let addition = Addition {
        base: &court.base,
        corrected: HashMap::new(),
        verifier: &court.verifier,
        files: &court.files,
        hearing: Some(hearing),
        panel: panel.as_ref(),
        name: flags.name.as_deref(),
        default_name: "judged",
        allow_commands,
    };
    addition.apply(run, &court.lock).map(|()| Exit::Done)
}

async fn calibrate(court: &Court<'_>, file: Option<&PathBuf>, as_json: bool) -> Outcome {
    let hearing = court.hearing()?;
    let (mut outputs, labels) = match file {
        Some(path) => labelled::from_file(&court.run, &hearing, &court.scorer, path)?,
        None => labelled::from_reviews(&court.run, &hearing, &court.scorer)?,
    };
    // Repeats of one output tell no more than one does.
    let mut seen = HashSet::new();
    outputs.retain(|output| seen.insert((output.question.hash.clone(), output.passes)));
    let mut seen = HashSet::new();
    let open = outputs
        .iter()
        .map(|output| &output.question)
        .filter(|question| hearing.answer(question).is_none() && seen.insert(&question.hash));
    if let Some(exit) = court.ask(&hearing, open.cloned().collect()).await? {
        return Ok(exit);
    }
    let hearing = court.hearing()?;
    let answers: Option<Vec<_>> = outputs.iter().map(|output| hearing.answer(&output.question)).collect();
    let Some(answers) = answers else {
        console::say(
            "Some questions got no reply (`export --table calls` says why), so nothing was measured. The same command asks them again.",
        );
        return Ok(Exit::Stopped);
    };
    let (mut rated, mut disagreements) = (Vec::new(), Vec::new());
    for (Labelled { name, task, passes, .. }, answer) in outputs.iter().zip(answers) {
        rated.push(Rated { task: *task, first: *passes, second: answer.ok().map(<[_]>::is_empty) });
        let said = match (answer, passes) {
            (Err(reason), _) => reason.to_owned(),
            (Ok([]), false) => "the judge finds nothing wrong".to_owned(),
            (Ok([first, ..]), true) => format!("the judge calls {} wrong: {}", first.path, first.message),
            _ => continue,
        };
        disagreements.push(format!("{name}: labelled {}, but {said}", if *passes { "pass" } else { "fail" }));
    }
    let agreement =
        agreement(&rated).ok_or_else(|| "there is no labelled output to measure the judge by".to_owned())?;
    let (bar, date) = (court.judge.bar, jiff::Timestamp::now().strftime("%Y-%m-%d").to_string());
    let (is_met, calibration) = (bar.is_met_by(&agreement), Calibration { labels, date, agreement });
    court.run.add_calibration(&court.lock, &hearing.examiner.hash, &calibration)?;
    console::print_verdict(&match as_json {
        true => format!(
            "{:#}\n",
            json!({ "judge": hearing.examiner.hash, "calibration": calibration, "bar": bar, "validated": is_met, "disagreements": disagreements })
        ),
        false => describe_calibration(&court.judge.model.model, &calibration, bar, &disagreements).to_text(),
    })?;
    Ok(if is_met { Exit::Done } else { Exit::Failed })
}
