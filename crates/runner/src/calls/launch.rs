//! The start and the end of one launch: a `run`, a `resume`, or a judge's questions.

use std::sync::{Arc, Mutex};

use repeval_core::{Limits, Model, Shard, Usd};
use repeval_provider::{Redactor, Target};
use repeval_storage::{Lock, RunFile, Writer, WriterThread};
use tokio_util::sync::CancellationToken;

use super::budget::Budget;
use super::caller::Caller;
use super::shared::Calls;
use super::shares::Shares;
use super::stops::Stops;
use crate::error::Error;
use crate::event::{Event, Notice, Stopped};

/// How to operate for one launch.
pub struct Controls {
    pub limits: Limits,
    pub routes: Vec<Route>,
    pub retry_errors: bool,
    /// What earlier launches have used of the budget.
    pub committed: Usd,
    /// Cancel it to stop starting calls. Those in flight finish.
    pub interrupt: CancellationToken,
    pub on_event: Arc<dyn Fn(Event) + Send + Sync>,
}

/// A model that has work, and what answers its calls.
pub struct Route {
    /// Indexes the launch's models: the experiment's, or a judge's one.
    pub model: usize,
    pub target: Box<dyn Target>,
}

pub(crate) struct Launch {
    pub(crate) calls: Arc<Calls>,
    /// One for each route.
    pub(crate) callers: Vec<Arc<Caller>>,
    writer_thread: WriterThread,
    interrupt: CancellationToken,
}

impl Launch {
    pub(crate) fn start(
        run: &RunFile,
        lock: &Lock,
        models: &[Model],
        controls: Controls,
    ) -> Result<Self, Error> {
        let mut limits = controls.limits;
        let mut models = models.to_vec();
        if let Some(shard) = run.shard {
            take_share(shard, &mut models, &mut limits);
        }
        let on_event = controls.on_event.clone();
        let on_blocked = move || on_event(Event::Notice(Notice::FileLocked));
        let (writer, writer_thread) = Writer::start(run, lock, on_blocked)?;
        let calls = Arc::new(Calls {
            limits,
            writer,
            budget: Budget::new(limits.budget_usd, controls.committed),
            shares: Shares::new(
                limits.concurrency,
                own_limits(&models, &controls.routes, limits),
            ),
            stop: controls.interrupt.child_token(),
            stops: Stops::default(),
            attachments: Mutex::new(run.reopen()?),
            on_event: controls.on_event,
        });
        let mut callers = Vec::new();
        for route in controls.routes {
            let model = models[route.model].clone();
            let mut caller = Caller::new(calls.clone(), route.model, model, route.target);
            if limits.budget_usd.is_some() && caller.model.states_its_own_cost() {
                caller.go_by_reported_costs(run.dearest_call(&caller.model.name)?);
            }
            callers.push(Arc::new(caller));
        }
        Ok(Self {
            calls,
            callers,
            writer_thread,
            interrupt: controls.interrupt,
        })
    }

    /// Between them, these know every key that the launch sends.
    pub(crate) fn redactors(&self) -> Vec<Redactor> {
        self.callers
            .iter()
            .filter_map(|caller| caller.target.endpoint())
            .map(|endpoint| endpoint.redactor().clone())
            .collect()
    }

    /// Waits for the last write, and returns why work was left undone.
    pub(crate) fn finish(self) -> Vec<Stopped> {
        let mut stops = self.calls.stops.take();
        if self.interrupt.is_cancelled() {
            stops.push(Stopped::Interrupted);
        }
        // The writer's thread ends when nothing is left that could write.
        drop(self.callers);
        drop(self.calls);
        let written = tokio::task::block_in_place(|| self.writer_thread.join());
        if let Err(error) = written
            && !stops.iter().any(Stopped::is_storage)
        {
            stops.push(Stopped::Storage(error.to_string()));
        }
        stops
    }
}

/// Shards run side by side, so each takes its part of the budget and of the rate limits.
fn take_share(shard: Shard, models: &mut [Model], limits: &mut Limits) {
    limits.budget_usd = limits
        .budget_usd
        .and_then(|budget| budget.per(shard.count.into()));
    let part = |limit: u32| (limit / shard.count).max(1);
    for model in models {
        model.requests_per_minute = model.requests_per_minute.map(part);
        model.tokens_per_minute = model.tokens_per_minute.map(part);
        model.concurrency = model.concurrency.map(part);
    }
}

/// How many calls each model takes at once: 0 for one that has no work.
fn own_limits(models: &[Model], routes: &[Route], of_run: Limits) -> Vec<u32> {
    let is_left_to_us = of_run.concurrency == Limits::default().concurrency;
    let mut limits = vec![0; models.len()];
    for route in routes {
        let model = &models[route.model];
        let given = [route.target.concurrency(), model.concurrency];
        let mut limit = given.into_iter().flatten().min();
        if limit.is_none() && is_left_to_us {
            limit = model.dialect().usual_concurrency;
        }
        limits[route.model] = limit.unwrap_or(u32::MAX).max(1);
    }
    limits
}
