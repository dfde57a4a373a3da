//! Makes calls on a run's account: records the launch, passes on progress, and says why it stopped.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use repeval_core::{Limits, Model, Purpose, Shard, Spending};
use repeval_runner::{Controls, Route, Stopped};
use repeval_storage::{Counts, Launch, Lock, RunFile};

use crate::{CancellationToken, Error, Event, Events};

pub enum CallEvent {
    /// Comes first, and once. From here on, a cancelled token stops the calls in good order.
    Starting(Arc<Workload>),
    /// So many calls were in flight when an earlier launch ended.
    Lost(usize),
    Runner(repeval_runner::Event),
    /// A cell may have been left out with its trials, or calls of an earlier launch have ended.
    Recounted {
        counts: Counts,
        spending: Spending,
    },
    Finished,
}

/// What is about to be called, with what it takes to explain a pause or a stop.
pub struct Workload {
    pub run: PathBuf,
    pub shard: Option<Shard>,
    /// The runner names a model by its index here. A judge is the only one.
    pub models: Vec<Model>,
    /// The variable that each model's key came from, by the model's index.
    pub key_variables: HashMap<usize, String>,
    pub cell_names: Vec<String>,
    pub is_batched: bool,
    /// As they stand before the first call.
    pub counts: Counts,
    pub spending: Spending,
    /// The trials, or questions, of this launch.
    pub to_run: u64,
}

/// Why work was left undone.
pub struct EarlyStop {
    /// There is at least one.
    pub reasons: Vec<Stopped>,
    pub workload: Arc<Workload>,
}

impl EarlyStop {
    pub fn is_interrupted(&self) -> bool {
        self.reasons
            .iter()
            .any(|reason| matches!(reason, Stopped::Interrupted))
    }

    pub fn is_at_budget(&self) -> bool {
        self.reasons
            .iter()
            .any(|reason| matches!(reason, Stopped::Budget { .. }))
    }
}

/// Calls to be made for a run's trials, or to a judge.
pub(crate) struct Operation<'a> {
    pub(crate) run: &'a RunFile,
    pub(crate) lock: &'a Lock,
    pub(crate) purpose: Purpose,
    /// `routes` index these.
    pub(crate) models: &'a [Model],
    pub(crate) routes: Vec<Route>,
    pub(crate) limits: Limits,
    pub(crate) counts: Counts,
    pub(crate) spending: Spending,
    pub(crate) to_run: u64,
    pub(crate) retry_errors: bool,
}

impl Operation<'_> {
    /// `work` makes the calls. Returns `None` if it made them all.
    pub(crate) async fn carry_out(
        self,
        work: impl AsyncFnOnce(Controls) -> Result<Vec<Stopped>, repeval_runner::Error>,
        events: &Events,
        interrupt: &CancellationToken,
    ) -> Result<Option<EarlyStop>, Error> {
        let run = self.run;
        let launch = Launch {
            limits: self.limits,
            base_urls: self.base_urls()?,
        };
        let needs_recount = self.is_for_trials() && (run.experiment.preflight || self.limits.batch);
        let workload = Arc::new(self.workload());
        events.send(Event::Calls(CallEvent::Starting(workload.clone())));

        let reasons = match run.begin_launch(self.lock, &launch) {
            Ok(lost) => {
                if lost > 0 {
                    events.send(Event::Calls(CallEvent::Lost(lost)));
                }
                work(self.into_controls(events, interrupt)).await?
            }
            // A full disk is a stop to resume from, even before the first call.
            Err(error @ repeval_storage::Error::Io { .. }) => {
                vec![Stopped::Storage(error.to_string())]
            }
            Err(error) => return Err(error.into()),
        };

        if needs_recount {
            let counts = run.counts()?;
            let spending = run.spending()?;
            events.send(Event::Calls(CallEvent::Recounted { counts, spending }));
        }
        events.send(Event::Calls(CallEvent::Finished));
        if reasons.is_empty() {
            return Ok(None);
        }
        Ok(Some(EarlyStop { reasons, workload }))
    }

    fn is_for_trials(&self) -> bool {
        self.purpose == Purpose::Trial
    }

    /// Where each of the run's models was last called, this launch included.
    fn base_urls(&self) -> Result<BTreeMap<String, String>, Error> {
        let mut base_urls = match self.run.last_launch()? {
            Some(launch) => launch.base_urls,
            None => BTreeMap::new(),
        };
        if !self.is_for_trials() {
            return Ok(base_urls);
        }
        for route in &self.routes {
            if let Some(endpoint) = route.target.endpoint() {
                let name = self.models[route.model].name.clone();
                base_urls.insert(name, endpoint.base_url().to_owned());
            }
        }
        Ok(base_urls)
    }

    fn workload(&self) -> Workload {
        let mut key_variables = HashMap::new();
        for route in &self.routes {
            if let Some(endpoint) = route.target.endpoint()
                && let Some(variable) = endpoint.key_variable()
            {
                key_variables.insert(route.model, variable.to_owned());
            }
        }
        let experiment = &self.run.experiment;
        let cell_names = (0..experiment.cells.len())
            .map(|cell| experiment.cell_name(cell))
            .collect();
        Workload {
            run: self.run.path().to_owned(),
            shard: self.run.shard,
            models: self.models.to_vec(),
            key_variables,
            cell_names,
            is_batched: self.is_for_trials() && self.limits.batch,
            counts: self.counts,
            spending: self.spending,
            to_run: self.to_run,
        }
    }

    fn into_controls(self, events: &Events, interrupt: &CancellationToken) -> Controls {
        let events = events.clone();
        Controls {
            limits: self.limits,
            routes: self.routes,
            retry_errors: self.retry_errors,
            committed: self.spending.committed(),
            interrupt: interrupt.clone(),
            on_event: Arc::new(move |event| events.send(Event::Calls(CallEvent::Runner(event)))),
        }
    }
}
