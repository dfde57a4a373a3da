//! What the commands that spend money share: drive the calls, show progress, and say why they stopped.

use std::sync::Arc;

use repeval_core::text::count;
use repeval_core::{Experiment, Limits, Spending};
use repeval_provider::Client;
use repeval_report::Report;
use repeval_runner::{Drive, Engine, Event, Stopped};
use repeval_storage::{Counts, Launch, Lock, RunFile};

use crate::args::Trust;
use crate::exit::{Exit, Failure, Outcome};
use crate::gates::Gates;
use crate::progress::Progress;
use crate::stops::Wording;
use crate::{console, locate, signals};

pub(crate) struct Launching<'a> {
    pub(crate) run: RunFile,
    pub(crate) lock: Lock,
    pub(crate) engine: Engine,
    pub(crate) clients: Vec<(usize, Client)>,
    pub(crate) limits: Limits,
    pub(crate) trust: &'a Trust,
    pub(crate) gates: &'a Gates,
    pub(crate) counts: Counts,
    pub(crate) spending: Spending,
    pub(crate) retry_errors: bool,
}

/// Refuses limits that could not be kept, and lowers a concurrency that this machine cannot serve.
pub(crate) fn check_limits(experiment: &Experiment, models: &[usize], mut limits: Limits) -> Result<Limits, Failure> {
    let unpriced = models.iter().map(|index| &experiment.models[*index]).filter(|model| model.price.is_none());
    let unpriced: Vec<_> = unpriced.map(|model| format!("`{}`", model.name)).collect();
    if limits.budget_usd.is_some() && !unpriced.is_empty() {
        return Err(format!(
            "a budget cannot be kept without a price for {}; in the suite's [models], \
             give it `price = {{ input = …, output = … }}` in dollars per million tokens",
            unpriced.join(" and ")
        )
        .into());
    }
    let unbatched = models
        .iter()
        .map(|index| &experiment.models[*index])
        .find(|model| model.provider.dialect().batch_limits.is_none());
    if let Some(model) = unbatched.filter(|_| limits.batch && !experiment.cells.is_empty()) {
        return Err(format!(
            "--batch is for openai, openai-responses and anthropic, and `{}` is of {}; choose models with --model",
            model.name, model.provider
        )
        .into());
    }
    if let Some(most) = raise_open_file_limit().filter(|most| *most < u64::from(limits.concurrency)) {
        console::warn(format!(
            "the limit on open files allows a concurrency of {most}, not {}; raise it with `ulimit -n`",
            limits.concurrency
        ));
        limits.concurrency = most as u32;
    }
    Ok(limits)
}

/// Raises the limit on open files as far as it goes, and says how many connections fit under it.
pub(crate) fn raise_open_file_limit() -> Option<u64> {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.unwrap_or(u64::MAX).min(4 * u64::from(Limits::MAX_CONCURRENCY));
        if limit.current? < wanted {
            let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit });
        }
        // Half is left for the run file, tools and idle connections.
        Some((getrlimit(Resource::Nofile).current?.saturating_sub(32) / 2).max(1))
    }
    #[cfg(not(unix))]
    None
}

impl Launching<'_> {
    pub(crate) async fn drive(self) -> Outcome {
        let Self { run, lock, engine, clients, limits, trust, gates, counts, spending, retry_errors } = self;
        let resume = format!("repeval resume {}{}", console::path(run.path()), trust.words());
        let operation = Operation {
            spending,
            experiment: run.experiment.clone(),
            clients,
            limits,
            counts,
            to_run: counts.pending + if retry_errors { counts.errors + run.unanswered_repairs()? } else { 0 },
            retry_errors,
            again: if retry_errors { format!("{resume} --retry-errors") } else { resume.clone() },
        };
        let halt = operation.carry_out(&run, &lock, async |drive| engine.drive(&run, &lock, drive).await).await?;
        drop(lock);
        let Some(halt) = halt else {
            let reported = report(&run, gates);
            if run.has_errors_worth_retrying()? {
                console::say(format!("To try the errors again: {resume} --retry-errors"));
            }
            return reported;
        };
        if halt.exit != Exit::Interrupted {
            // On a full disk even reading may fail, and why the run stopped is what matters.
            let _ = report(&run, gates);
        }
        Ok(halt.announce(run.counts().ok().map(|counts| count(counts.pending, "trial"))))
    }
}

/// Calls to be made on a run's account: for its trials, or to a judge.
pub(crate) struct Operation {
    pub(crate) experiment: Arc<Experiment>,
    pub(crate) clients: Vec<(usize, Client)>,
    pub(crate) limits: Limits,
    pub(crate) counts: Counts,
    pub(crate) spending: Spending,
    pub(crate) to_run: u64,
    pub(crate) retry_errors: bool,
    /// The command that goes on from where this stops.
    pub(crate) again: String,
}

/// Why an operation stopped early, in words.
pub(crate) struct Halt {
    exit: Exit,
    reasons: Vec<String>,
    again: String,
}

impl Halt {
    pub(crate) fn announce(&self, pending: Option<String>) -> Exit {
        self.reasons.iter().for_each(console::say);
        console::say(format!(
            "{}To go on: {}",
            pending.map_or(String::new(), |what| format!("{what} pending. ")),
            self.again
        ));
        self.exit
    }
}

impl Operation {
    pub(crate) async fn carry_out(
        self,
        run: &RunFile,
        lock: &Lock,
        work: impl AsyncFnOnce(Drive) -> Result<Vec<Stopped>, repeval_runner::Error>,
    ) -> Result<Option<Halt>, Failure> {
        let Self { experiment, clients, limits, counts, spending, to_run, retry_errors, again } = self;
        let endpoints = || clients.iter().filter_map(|(index, client)| Some((*index, client.endpoint()?)));
        let is_for_trials = !experiment.cells.is_empty();
        let mut base_urls = run.last_launch()?.map(|launch| launch.base_urls).unwrap_or_default();
        for (index, endpoint) in endpoints().filter(|_| is_for_trials) {
            base_urls.insert(experiment.models[index].name.clone(), endpoint.base_url().to_owned());
        }
        let key_variables =
            endpoints().filter_map(|(index, endpoint)| Some((index, endpoint.key_variable()?.to_owned()))).collect();
        let wording = Arc::new(Wording {
            experiment,
            key_variables,
            is_batched: is_for_trials && limits.batch,
            shard: run.shard,
        });

        let progress = Arc::new(Progress::new(counts, spending, to_run));
        let interrupt = signals::watch(progress.clone(), again.clone())?;
        let stops = match run.begin_launch(lock, &Launch { limits, base_urls }) {
            Ok(lost) => {
                if lost > 0 {
                    progress.say(format!(
                        "{} in flight when the run ended: on record as lost, with unknown cost.",
                        count(lost, "call")
                    ));
                }
                let on_event = relay(progress.clone(), wording.clone());
                work(Drive { limits, clients, retry_errors, committed: spending.committed(), interrupt, on_event })
                    .await?
            }
            Err(error @ repeval_storage::Error::Io { .. }) => vec![Stopped::Storage(error.to_string())],
            Err(error) => return Err(error.into()),
        };
        if is_for_trials && (run.experiment.preflight || limits.batch) {
            progress.recount(run.counts()?, run.spending()?);
        }
        progress.finish();
        let has = |is_it: fn(&Stopped) -> bool| stops.iter().any(is_it);
        Ok((!stops.is_empty()).then(|| Halt {
            exit: if has(|stopped| matches!(stopped, Stopped::Interrupted)) {
                Exit::Interrupted
            } else {
                Exit::Stopped
            },
            reasons: stops.iter().map(|stopped| wording.stop(stopped)).collect(),
            again: if has(|stopped| matches!(stopped, Stopped::Budget { .. })) {
                again + " --budget USD"
            } else {
                again
            },
        }))
    }
}

fn relay(progress: Arc<Progress>, wording: Arc<Wording>) -> Arc<dyn Fn(Event) + Send + Sync> {
    Arc::new(move |event| match event {
        Event::CallEnded { cost, allowance } => progress.call_ended(cost, allowance),
        Event::TrialEnded { was, is } => progress.trial_ended(was, is),
        Event::Notice(notice) => progress.say(wording.notice(&notice)),
    })
}

pub(crate) fn report(run: &RunFile, gates: &Gates) -> Outcome {
    let report = Report::compute(run, &locate::find_scoring(run, None)?, &[])?;
    console::print_verdict(&report.summary().to_text())?;
    console::say(format!("\nFor the whole report: repeval report {} [-o report.html]", console::path(run.path())));
    gates.check(&report, run)
}
