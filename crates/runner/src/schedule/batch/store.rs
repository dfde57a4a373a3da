//! A batched run's trials: reads them, stores their calls' results, and moves them on.

use std::collections::HashSet;
use std::sync::Arc;

use repeval_provider::{Exchange, Fault};
use repeval_storage::{Phase, Position, QueuedCall, Result, RunFile, StoredTrial, TrialReader};
use tokio::task::JoinSet;

use crate::calls::{Caller, Calls, PreparedCall, unwind};
use crate::schedule::selection::Wanted;
use crate::trials::{self, Advanced, NextCall, Trials};

pub(super) struct Store<'a> {
    pub(super) run: &'a RunFile,
    pub(super) calls: &'a Calls,
    trials: Arc<Trials>,
    wanted: Wanted,
    reader: TrialReader,
    /// Under `--retry-errors`, the trials that have had their second try in this launch.
    retried: HashSet<Position>,
}

/// What became of one call of a batch.
pub(super) struct CallOutcome {
    pub(super) call: QueuedCall,
    pub(super) exchange: Exchange,
}

/// The next calls of some trials.
pub(super) struct Page {
    pub(super) calls: Vec<PreparedCall>,
    /// The last trial that was read.
    pub(super) last: Position,
}

/// A trial whose call has ended.
struct Settled {
    trial: Position,
    next_call: NextCall,
}

/// Where a trial stands once its stored replies are used up.
enum Step {
    Ended(Position),
    Waits(Box<PreparedCall>),
    Stopped,
}

impl<'a> Store<'a> {
    pub(super) fn new(
        run: &'a RunFile,
        calls: &'a Calls,
        trials: Arc<Trials>,
        wanted: Wanted,
    ) -> Self {
        Self {
            run,
            calls,
            reader: trials.reader(),
            trials,
            wanted,
            retried: HashSet::new(),
        }
    }

    /// How many trials are moved on at once.
    pub(super) fn page_size(&self) -> usize {
        self.calls.limits.concurrency as usize
    }

    /// `None` when the model has no further trial after `after`.
    pub(super) async fn next_calls(
        &mut self,
        caller: &Arc<Caller>,
        phase: Phase,
        after: Position,
    ) -> Result<Option<Page>> {
        let cells = self.run.experiment.cells_of(caller.index);
        let select = self.wanted.select(cells, phase);
        let trials = self
            .reader
            .page(self.run, &select, after, self.page_size())?;
        let Some(last) = trials.last().map(|trial| trial.position) else {
            return Ok(None);
        };
        let due = trials
            .into_iter()
            .filter(|trial| !self.retried.contains(&trial.position))
            .map(|trial| (trial, NextCall::Deferred))
            .collect();
        let calls = self.advance(caller, due).await;
        Ok(Some(Page { calls, last }))
    }

    /// Each trial then goes as far as it can, and a call that failed makes it an error.
    pub(super) async fn take_in(
        &mut self,
        caller: &Arc<Caller>,
        outcomes: Vec<CallOutcome>,
    ) -> Result<()> {
        let mut due = Vec::new();
        for settled in end_calls(caller, outcomes).await {
            let trial = self.reader.trial(self.run, settled.trial)?;
            due.push((trial, settled.next_call));
        }
        self.advance(caller, due).await;
        Ok(())
    }

    /// Ends the calls of a batch that was not accepted. Their trials stay as they were.
    pub(super) async fn release(
        &mut self,
        caller: &Arc<Caller>,
        token: &str,
        fault: &Fault,
    ) -> Result<()> {
        let calls = self.run.queued_calls(token)?;
        end_calls(caller, all_failed(calls, fault)).await;
        Ok(())
    }

    /// Takes each trial as far as its stored replies go. Returns the calls that they need next.
    async fn advance(
        &mut self,
        caller: &Arc<Caller>,
        due: Vec<(StoredTrial, NextCall)>,
    ) -> Vec<PreparedCall> {
        let mut running = Vec::new();
        for (trial, next_call) in due {
            let stepping = step(caller.clone(), self.trials.clone(), trial, next_call);
            running.push(tokio::spawn(stepping));
        }
        let mut calls = Vec::new();
        for stepping in running {
            match unwind(stepping.await) {
                Step::Waits(call) => calls.push(*call),
                Step::Ended(position) if self.wanted == Wanted::PendingAndErrors => {
                    self.retried.insert(position);
                }
                Step::Ended(_) | Step::Stopped => {}
            }
        }
        calls
    }
}

pub(super) fn all_failed(calls: Vec<QueuedCall>, fault: &Fault) -> Vec<CallOutcome> {
    let failed = |call| CallOutcome {
        call,
        exchange: Exchange::failed(fault.clone()),
    };
    calls.into_iter().map(failed).collect()
}

async fn step(
    caller: Arc<Caller>,
    trials: Arc<Trials>,
    trial: StoredTrial,
    next_call: NextCall,
) -> Step {
    let position = trial.position;
    match trials::advance(&caller, &trials, trial, next_call).await {
        Advanced::Waits(call) => Step::Waits(call),
        Advanced::Stopped => Step::Stopped,
        Advanced::Ended(ended) => {
            ended.trial.conclude(&trials, &caller.calls).await;
            Step::Ended(position)
        }
    }
}

/// All at once, so that they share a commit.
async fn end_calls(caller: &Arc<Caller>, outcomes: Vec<CallOutcome>) -> Vec<Settled> {
    let mut storing = JoinSet::new();
    for outcome in outcomes {
        storing.spawn(end_call(caller.clone(), outcome));
    }
    storing.join_all().await.into_iter().flatten().collect()
}

/// `None` if it could not be stored.
async fn end_call(caller: Arc<Caller>, outcome: CallOutcome) -> Option<Settled> {
    let CallOutcome { call, exchange } = outcome;
    let calls = &caller.calls;
    let cost = exchange.cost(caller.model.price.as_ref());
    let next_call = match &exchange.reply {
        Ok(_) => NextCall::Deferred,
        Err(fault) => NextCall::Failed(fault.clone()),
    };
    let stored = calls
        .writer
        .end_call(call.id, exchange.into_result(cost))
        .await;
    calls.or_halt(stored)?;
    calls
        .budget
        .settle_held(call.allowance.unwrap_or_default(), cost);
    calls.announce_call(cost, call.allowance);
    Some(Settled {
        trial: call.trial,
        next_call,
    })
}
