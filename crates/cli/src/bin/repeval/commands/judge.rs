use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use repeval_core::text::count;
use repeval_core::{Calibration, Judge, Purpose, Verifier};
use repeval_report::{Rated, Reviews, agreement, describe_calibration};
use repeval_runner::JudgeAnswers;
use repeval_scorer::{Question, Scorer};
use repeval_storage::{Counts, Lock, RunFile, Scoring};
use repeval_suite::Contents;
use serde_json::json;

use crate::args::{LimitFlags, RunName, Trust};
use crate::exit::{CommandResult, Exit, Failure};
use crate::labelled::{self, Labelled};
use crate::limits::check_limits;
use crate::operation::Operation;
use crate::scorings::{self, Addition};
use crate::{access, clients, console, locate};

/// Ask the verifier's model judge about a run's outputs, and add a scoring. Makes real calls
///
/// Its findings count only after `judge calibrate` has shown that it meets the verifier's bar. A question that the run
/// holds a reply to is never asked again, so the same command goes on from where it stopped.
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
#[command(
    after_help = "Examples:\n  repeval judge calibrate latest --labels labelled.jsonl\n  repeval judge latest"
)]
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
    #[command(
        after_help = "Example:\n  repeval judge calibrate latest --labels labelled.csv --verifier judged.toml"
    )]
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

struct Judging<'a> {
    flags: &'a Common,
    run: RunFile,
    lock: Lock,
    base: Scoring,
    verifier: Verifier,
    files: Contents,
    judge: Judge,
    scorer: Scorer,
}

pub(crate) async fn execute(flags: &Flags) -> CommandResult {
    match &flags.action {
        Some(Action::Calibrate {
            labels,
            json,
            common,
        }) => calibrate(&Judging::open(common)?, labels.as_ref(), *json).await,
        None => judge(&Judging::open(&flags.common)?, flags).await,
    }
}

impl<'a> Judging<'a> {
    fn open(flags: &'a Common) -> Result<Self, Failure> {
        let run = RunFile::open(&locate::path(&flags.run.run)?)?;
        let (lock, base) = (
            Lock::acquire(run.path())?,
            locate::find_scoring(&run, flags.scoring.as_deref())?,
        );
        let (verifier, files) = scorings::load_verifier(&run, flags.verifier.as_deref(), &base)?;
        if let Some(path) = &flags.verifier {
            scorings::check_fit(&run, base.id, &verifier, path, &HashMap::new())?;
        }
        let judge = verifier.judge.clone().ok_or_else(|| {
            format!(
                "the verifier `{}` declares no judge; pass --verifier with a file that has [judge]",
                verifier.name
            )
        })?;
        // A gateway puts the vendor's name before the same id.
        let bare = |id: &str| id.rsplit('/').next().unwrap_or(id).to_lowercase();
        for model in run
            .experiment
            .models
            .iter()
            .filter(|model| bare(&model.model) == bare(&judge.model.model))
        {
            console::warn(format!(
                "the judge is the same model as `{}`, and models tend to favour their own answers",
                model.name
            ));
        }
        Ok(Self {
            flags,
            scorer: Scorer::new(verifier.clone())?,
            run,
            lock,
            base,
            verifier,
            files,
            judge,
        })
    }

    fn judge_answers(&self) -> Result<JudgeAnswers, Failure> {
        Ok(JudgeAnswers::load(&self.run, &self.judge)?)
    }

    /// Returns the exit code if it stopped early.
    async fn ask(
        &self,
        judge_answers: &JudgeAnswers,
        questions: Vec<Question>,
    ) -> Result<Option<Exit>, Failure> {
        let (run, to_run) = (&self.run, questions.len() as u64);
        if to_run == 0 {
            return Ok(None);
        }
        let mut experiment = judge_answers.experiment(run);
        let earlier = run
            .last_launch()?
            .map_or(experiment.limits, |launch| launch.limits);
        let limits = check_limits(&experiment, &[0], self.flags.limits.over(earlier))?;
        let access = access::load(&self.flags.trust.hosts)?;
        let clients =
            clients::connect(&mut experiment.models, &[0], &access, &BTreeMap::new()).await?;
        console::say(format!(
            "Asking {} about {}",
            self.judge.model.model,
            count(to_run, "distinct output")
        ));
        let operation = Operation {
            purpose: Purpose::Judge,
            experiment: experiment.into(),
            clients,
            limits,
            counts: Counts {
                pending: to_run,
                ..Counts::default()
            },
            to_run,
            spending: run.spending()?,
            retry_errors: false,
            again: "give the same command again".to_owned(),
        };
        let stop = operation.carry_out(run, &self.lock, async |controls| {
            judge_answers
                .ask(run, &self.lock, questions, controls)
                .await
        });
        Ok(stop.await?.map(|stop| stop.announce(None)))
    }
}

async fn judge(judging: &Judging<'_>, flags: &Flags) -> CommandResult {
    let (run, judge_answers, allow_commands) = (
        &judging.run,
        judging.judge_answers()?,
        judging.flags.trust.allow_commands,
    );
    // What would keep the scoring from being made is found before anything is paid for.
    scorings::verifying(run, &judging.verifier, &judging.files, allow_commands)?;
    if let Some(other) = &flags.calibration {
        let path = locate::path(other)?;
        if !locate::is_same_file(&path, run.path()) {
            let calibration = RunFile::open(&path)?.latest_calibration(&judge_answers.judge_prompt.hash)?.ok_or_else(|| {
                format!("{} has no calibration of this exact judge; its model, settings, rubric and fields must all be the same", path.display())
            })?;
            run.add_calibration(
                &judging.lock,
                &judge_answers.judge_prompt.hash,
                &calibration,
            )?;
        }
    }
    if !judge_answers.basis(run)?.validated {
        console::warn(
            "this judge has no calibration that meets the bar, so its findings will not count; see `repeval judge calibrate`",
        );
    }
    if let Some(exit) = judging
        .ask(
            &judge_answers,
            judge_answers.open_questions(run, &judging.scorer)?,
        )
        .await?
    {
        return Ok(exit);
    }
    let judge_answers = judging.judge_answers()?;
    let unanswered = judge_answers.open_questions(run, &judging.scorer)?.len();
    if unanswered > 0 {
        console::warn(format!(
            "{} got no reply (`export --table calls` says why); the same command asks again",
            count(unanswered, "question")
        ));
    }
    let reviews = judging
        .base
        .basis
        .review
        .as_ref()
        .map(|_| Reviews::load(run))
        .transpose()?;
    let addition = Addition {
        base: &judging.base,
        corrected: HashMap::new(),
        verifier: &judging.verifier,
        files: &judging.files,
        judge_answers: Some(judge_answers),
        reviews: reviews.as_ref(),
        name: flags.name.as_deref(),
        default_name: "judged",
        allow_commands,
    };
    addition.apply(run, &judging.lock).map(|()| Exit::Done)
}

async fn calibrate(judging: &Judging<'_>, file: Option<&PathBuf>, as_json: bool) -> CommandResult {
    let judge_answers = judging.judge_answers()?;
    let (mut outputs, labels) = match file {
        Some(path) => labelled::from_file(&judging.run, &judge_answers, &judging.scorer, path)?,
        None => labelled::from_reviews(&judging.run, &judge_answers, &judging.scorer)?,
    };
    // Repeats of one output tell no more than one does.
    let mut seen = HashSet::new();
    outputs.retain(|output| seen.insert((output.question.hash.clone(), output.passes)));
    let mut seen = HashSet::new();
    let open = outputs
        .iter()
        .map(|output| &output.question)
        .filter(|question| judge_answers.answer(question).is_none() && seen.insert(&question.hash));
    if let Some(exit) = judging.ask(&judge_answers, open.cloned().collect()).await? {
        return Ok(exit);
    }
    let judge_answers = judging.judge_answers()?;
    let answers: Option<Vec<_>> = outputs
        .iter()
        .map(|output| judge_answers.answer(&output.question))
        .collect();
    let Some(answers) = answers else {
        console::say(
            "Some questions got no reply (`export --table calls` says why), so nothing was measured. The same command asks them again.",
        );
        return Ok(Exit::Stopped);
    };
    let (mut rated, mut disagreements) = (Vec::new(), Vec::new());
    for (
        Labelled {
            name, task, passes, ..
        },
        answer,
    ) in outputs.iter().zip(answers)
    {
        rated.push(Rated {
            task: *task,
            first: *passes,
            second: answer.ok().map(<[_]>::is_empty),
        });
        let said = match (answer, passes) {
            (Err(reason), _) => reason.to_owned(),
            (Ok([]), false) => "the judge finds nothing wrong".to_owned(),
            (Ok([first, ..]), true) => {
                format!("the judge calls {} wrong: {}", first.path, first.message)
            }
            _ => continue,
        };
        disagreements.push(format!(
            "{name}: labelled {}, but {said}",
            if *passes { "pass" } else { "fail" }
        ));
    }
    let agreement =
        agreement(&rated).ok_or("there is no labelled output to measure the judge by")?;
    let (bar, date) = (
        judging.judge.bar,
        jiff::Timestamp::now().strftime("%Y-%m-%d").to_string(),
    );
    let (is_met, calibration) = (
        bar.is_met_by(&agreement),
        Calibration {
            labels,
            date,
            agreement,
        },
    );
    judging.run.add_calibration(
        &judging.lock,
        &judge_answers.judge_prompt.hash,
        &calibration,
    )?;
    console::print_verdict(&match as_json {
        true => format!(
            "{:#}\n",
            json!({ "judge": judge_answers.judge_prompt.hash, "calibration": calibration, "bar": bar, "validated": is_met, "disagreements": disagreements })
        ),
        false => describe_calibration(
            &judging.judge.model.model,
            &calibration,
            bar,
            &disagreements,
        )
        .to_text(),
    })?;
    Ok(if is_met { Exit::Done } else { Exit::Failed })
}
