//! What the commands that spend money share: make the calls, show progress, and say why they stopped.

use std::sync::Arc;

use repeval_core::text::count;
use repeval_core::{Experiment, Limits, Purpose, Spending};
use repeval_runner::Route;
use repeval_runner::{Controls, Event, Stopped};
use repeval_storage::{Counts, Launch, Lock, RunFile};

use crate::exit::{Exit, Failure};
use crate::progress::Progress;
use crate::stops::Wording;
use crate::{console, signals};

/// Calls to be made on a run's account: for its trials, or to a judge.
pub(crate) struct Operation {
    pub(crate) purpose: Purpose,
    pub(crate) experiment: Arc<Experiment>,
    pub(crate) clients: Vec<Route>,
    pub(crate) limits: Limits,
    pub(crate) counts: Counts,
    pub(crate) spending: Spending,
    pub(crate) to_run: u64,
    pub(crate) retry_errors: bool,
    /// The command that goes on from where this stops.
    pub(crate) again: String,
}

/// Why an operation stopped early, in words.
pub(crate) struct EarlyStop {
    pub(crate) exit: Exit,
    reasons: Vec<String>,
    again: String,
}

impl EarlyStop {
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
        work: impl AsyncFnOnce(Controls) -> Result<Vec<Stopped>, repeval_runner::Error>,
    ) -> Result<Option<EarlyStop>, Failure> {
        let Self {
            purpose,
            experiment,
            clients,
            limits,
            counts,
            spending,
            to_run,
            retry_errors,
            again,
        } = self;
        let endpoints = || {
            clients
                .iter()
                .filter_map(|route| Some((route.model, route.target.endpoint()?)))
        };
        let is_for_trials = purpose == Purpose::Trial;
        let mut base_urls = run
            .last_launch()?
            .map(|launch| launch.base_urls)
            .unwrap_or_default();
        for (index, endpoint) in endpoints().filter(|_| is_for_trials) {
            base_urls.insert(
                experiment.models[index].name.clone(),
                endpoint.base_url().to_owned(),
            );
        }
        let key_variables = endpoints()
            .filter_map(|(index, endpoint)| Some((index, endpoint.key_variable()?.to_owned())))
            .collect();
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
                work(Controls {
                    limits,
                    routes: clients,
                    retry_errors,
                    committed: spending.committed(),
                    interrupt,
                    on_event,
                })
                .await?
            }
            Err(error @ repeval_storage::Error::Io { .. }) => {
                vec![Stopped::Storage(error.to_string())]
            }
            Err(error) => return Err(error.into()),
        };
        if is_for_trials && (run.experiment.preflight || limits.batch) {
            progress.recount(run.counts()?, run.spending()?);
        }
        progress.finish();
        let has = |is_it: fn(&Stopped) -> bool| stops.iter().any(is_it);
        Ok((!stops.is_empty()).then(|| EarlyStop {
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
