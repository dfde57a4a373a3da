//! What `run` and `resume` share: drive the trials, heed signals, and report.

use std::sync::Arc;

use repeval_core::text::count;
use repeval_core::{Experiment, Limits};
use repeval_provider::Client;
use repeval_report::Report;
use repeval_runner::{CancellationToken, Drive, Engine, Event, Stopped};
use repeval_storage::{Launch, Lock, RunFile};

use crate::args::Trust;
use crate::exit::{Exit, Failure, Outcome};
use crate::gates::Gates;
use crate::progress::Progress;
use crate::stops::Wording;
use crate::{console, locate};

pub(crate) struct Launching<'a> {
    pub(crate) run: RunFile,
    pub(crate) lock: Lock,
    pub(crate) engine: Engine,
    pub(crate) clients: Vec<(usize, Client)>,
    pub(crate) limits: Limits,
    pub(crate) trust: &'a Trust,
    pub(crate) gates: &'a Gates,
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
    if let Some(most) = most_connections().filter(|most| *most < u64::from(limits.concurrency)) {
        console::warn(format!(
            "the limit on open files allows a concurrency of {most}, not {}; raise it with `ulimit -n`",
            limits.concurrency
        ));
        limits.concurrency = most as u32;
    }
    Ok(limits)
}

/// Raises the limit on open files as far as it goes, and says how many connections fit under it.
fn most_connections() -> Option<u64> {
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
        let resume = self.resume_command();
        let Self { run, lock, engine, clients, limits, gates, retry_errors, .. } = self;
        let endpoints = || clients.iter().filter_map(|(index, client)| Some((*index, client.endpoint()?)));
        let mut base_urls = run.last_launch()?.map(|launch| launch.base_urls).unwrap_or_default();
        base_urls.extend(
            endpoints()
                .map(|(index, endpoint)| (run.experiment.models[index].name.clone(), endpoint.base_url().to_owned())),
        );
        let key_variables =
            endpoints().filter_map(|(index, endpoint)| Some((index, endpoint.key_variable()?.to_owned()))).collect();
        let wording = Arc::new(Wording { experiment: run.experiment.clone(), key_variables });

        let (counts, spending) = (run.counts()?, run.spending()?);
        let to_run = counts.pending + if retry_errors { counts.errors + run.unanswered_repairs()? } else { 0 };
        let progress = Arc::new(Progress::new(counts, spending, to_run));
        let interrupt = watch_signals(progress.clone(), resume.clone())?;
        let stops = match run.begin_launch(&lock, &Launch { limits, base_urls }) {
            Ok(lost) => {
                if lost > 0 {
                    progress.say(format!(
                        "{} in flight when the run ended: on record as lost, with unknown cost.",
                        count(lost, "call")
                    ));
                }
                let on_event = relay(progress.clone(), wording.clone());
                let drive =
                    Drive { limits, clients, retry_errors, committed: spending.committed(), interrupt, on_event };
                engine.drive(&run, &lock, drive).await?
            }
            Err(error @ repeval_storage::Error::Io { .. }) => vec![Stopped::Storage(error.to_string())],
            Err(error) => return Err(error.into()),
        };
        if run.experiment.preflight {
            progress.recount(run.counts()?);
        }
        progress.finish();
        drop(lock);
        conclude(run, gates, &stops, &wording, &resume)
    }

    fn resume_command(&self) -> String {
        let mut words =
            vec!["repeval".to_owned(), "resume".to_owned(), console::quoted(&self.run.path().to_string_lossy())];
        words.extend(self.retry_errors.then(|| "--retry-errors".to_owned()));
        words.extend(self.trust.hosts.iter().map(|host| format!("--allow-host {}", console::quoted(host))));
        words.extend(self.trust.allow_commands.then(|| "--allow-commands".to_owned()));
        words.join(" ")
    }
}

fn relay(progress: Arc<Progress>, wording: Arc<Wording>) -> Arc<dyn Fn(Event) + Send + Sync> {
    Arc::new(move |event| match event {
        Event::CallEnded { cost, allowance } => progress.call_ended(cost, allowance),
        Event::TrialEnded { was, is } => progress.trial_ended(was, is),
        Event::Notice(notice) => progress.say(wording.notice(&notice)),
    })
}

fn conclude(run: RunFile, gates: &Gates, stops: &[Stopped], wording: &Wording, resume: &str) -> Outcome {
    let was_interrupted = stops.iter().any(|stopped| matches!(stopped, Stopped::Interrupted));
    let reported = if was_interrupted { Ok(Exit::Interrupted) } else { report(&run, gates) };
    if stops.is_empty() {
        if run.has_errors_worth_retrying()? {
            console::say(format!("To try the errors again: {} --retry-errors", resume.replace(" --retry-errors", "")));
        }
        return reported;
    }
    stops.iter().for_each(|stopped| console::say(wording.stop(stopped)));
    let pending = run.counts().map_or(String::new(), |counts| format!("{} pending. ", count(counts.pending, "trial")));
    let is_over_budget = stops.iter().any(|stopped| matches!(stopped, Stopped::Budget { .. }));
    console::say(format!("{pending}To go on: {resume}{}", if is_over_budget { " --budget USD" } else { "" }));
    Ok(if was_interrupted { Exit::Interrupted } else { Exit::Stopped })
}

pub(crate) fn report(run: &RunFile, gates: &Gates) -> Outcome {
    let report = Report::compute(run, &locate::find_scoring(run, None)?, &[])?;
    console::print_verdict(&report.summary().to_text())?;
    console::say(format!(
        "\nFor the whole report: repeval report {} [-o report.html]",
        console::quoted(&run.path().to_string_lossy())
    ));
    gates.check(&report, run)
}

/// The first signal lets calls in flight finish. The second leaves at once.
fn watch_signals(progress: Arc<Progress>, resume: String) -> Result<CancellationToken, Failure> {
    let mut signals =
        Signals::listen().map_err(|error| Failure::Fault(format!("cannot listen for signals: {error}")))?;
    let interrupt = CancellationToken::new();
    let token = interrupt.clone();
    tokio::spawn(async move {
        signals.next().await;
        token.cancel();
        progress.say("Finishing the calls in flight. Press Ctrl-C again to leave at once, and lose them.");
        signals.next().await;
        progress.finish();
        console::say(format!("To go on: {resume}"));
        std::process::exit(Exit::Interrupted as i32);
    });
    Ok(interrupt)
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 3]);

#[cfg(unix)]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        // With a handler, a limit on file size fails the write instead of killing the process.
        let file_size = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, file_size]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate, _] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
