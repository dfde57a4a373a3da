//! A batched run's trials: reads them, stores their calls' results, and moves them on.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use repeval_provider::{Exchange, Fault, FaultKind};
use repeval_storage::{Phase, Position, QueuedCall, Result, RunFile, StoredTrial, TrialReader};
use tokio::task::JoinSet;

use super::pace::TurnedAway;
use crate::calls::{Caller, Calls, PreparedCall, unwind};
use crate::schedule::rejections::{Rejections, Stage};
use crate::schedule::scoring_queue::ScoringQueue;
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
    rejections: Rejections,
    scoring: ScoringQueue,
    /// By the model's index.
    news: HashMap<usize, News>,
}

/// What a round's results say of one model as a whole.
#[derive(Default)]
pub(super) struct News {
    pub(super) has_answers: bool,
    /// A fault that every call to the model would meet.
    pub(super) refusal: Option<Fault>,
    pub(super) turned_away: Option<TurnedAway>,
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
    /// `None` if it brought a reply.
    fault: Option<Fault>,
}

impl<'a> Store<'a> {
    pub(super) fn new(
        run: &'a RunFile,
        calls: &'a Arc<Calls>,
        trials: Arc<Trials>,
        wanted: Wanted,
    ) -> Self {
        Self {
            run,
            calls,
            reader: trials.reader(),
            rejections: Rejections::new(calls),
            scoring: ScoringQueue::new(trials.clone(), calls.clone()),
            news: HashMap::new(),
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
        let mut cells = self.run.experiment.cells_of(caller.index);
        cells.retain(|cell| !self.rejections.is_stopped(*cell));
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

    /// Each trial then goes as far as it can. A call that failed makes it an error, unless the
    /// fault is the whole model's.
    pub(super) async fn take_in(
        &mut self,
        caller: &Arc<Caller>,
        outcomes: Vec<CallOutcome>,
    ) -> Result<()> {
        let mut due = Vec::new();
        for settled in end_calls(caller, outcomes).await {
            let news = self.news.entry(caller.index).or_default();
            let next_call = match settled.fault {
                Some(fault) if fault.kind.stops_the_model() => {
                    news.refusal = Some(fault);
                    continue;
                }
                Some(fault) if fault.kind == FaultKind::RateLimited => {
                    news.turned_away.get_or_insert(TurnedAway {
                        fault,
                        batch_size: None,
                    });
                    continue;
                }
                Some(fault) => NextCall::Failed(fault),
                None => NextCall::Deferred,
            };
            news.has_answers = true;
            due.push((self.reader.trial(self.run, settled.trial)?, next_call));
        }
        self.advance(caller, due).await;
        Ok(())
    }

    /// The provider's queue had no room for a batch of `size` calls.
    pub(super) fn note_overflow(&mut self, caller: &Caller, size: usize, fault: Fault) {
        let news = self.news.entry(caller.index).or_default();
        let larger = news
            .turned_away
            .take()
            .and_then(|earlier| earlier.batch_size);
        let batch_size = Some(size.max(larger.unwrap_or(0)));
        news.turned_away = Some(TurnedAway { fault, batch_size });
    }

    pub(super) fn take_news(&mut self, caller: &Caller) -> News {
        self.news.remove(&caller.index).unwrap_or_default()
    }

    /// After a round, whose rejected trials would otherwise be submitted again.
    pub(super) async fn settle_rejections(&mut self) -> Result<()> {
        let released = self.rejections.settle(Stage::End, self.run, self.calls)?;
        self.scoring.extend(released);
        self.scoring.drain().await;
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
            let caller = caller.clone();
            let trials = self.trials.clone();
            running.push(tokio::spawn(async move {
                trials::advance(&caller, &trials, trial, next_call).await
            }));
        }
        let mut calls = Vec::new();
        for advancing in running {
            match unwind(advancing.await) {
                Advanced::Waits(call) => calls.push(*call),
                Advanced::Ended(ended) => {
                    if self.wanted == Wanted::PendingAndErrors {
                        self.retried.insert(ended.trial.position());
                    }
                    self.scoring.extend(self.rejections.screen(ended.trial));
                }
                Advanced::Stopped => {}
            }
        }
        self.scoring.drain().await;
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
    let cost = exchange.cost(&caller.model);
    let fault = exchange.reply.as_ref().err().cloned();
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
        fault,
    })
}
