//! Drives a run through batch APIs, in rounds: each trial's next call goes into a batch, and each result moves it on.
//!
//! A batch and its calls are on record before it is submitted, so a resumed run collects it and never submits it twice.

mod collect;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use rand::RngExt;
use repeval_core::{Status, Usd, hex};
use repeval_provider::{Batches, Fault};
use repeval_storage::{
    CallId, CallStart, Phase, Position, Result, RunFile, Select, StoredTrial, TrialReader,
};

use crate::caller::{Caller, PreparedCall};
use crate::lane::unwind;
use crate::shared::Shared;
use crate::trial::{self, Advanced, NextCall};
use crate::{Event, Notice, Stopped};

/// Room for what a batch's body has around its calls.
const ENVELOPE_BYTES: usize = 64;

pub(crate) struct Rounds<'a> {
    run: &'a RunFile,
    shared: Arc<Shared>,
    callers: Vec<Arc<Caller>>,
    statuses: Vec<Status>,
    reader: TrialReader,
    /// Trials that have ended in this launch. Under `--retry-errors`, each has had its second try.
    ended: HashSet<Position>,
    /// Why the round had no room for a call.
    shortfall: Option<Stopped>,
    failed_submissions: u32,
}

/// A batch that is being filled.
struct Draft {
    token: String,
    calls: Vec<(CallId, CallStart)>,
    items: Vec<String>,
    bytes: usize,
}

impl Draft {
    fn new() -> Self {
        Self {
            token: hex(&rand::rng().random::<[u8; 8]>()),
            calls: Vec::new(),
            items: Vec::new(),
            bytes: ENVELOPE_BYTES,
        }
    }

    /// An empty batch takes any call, so that the provider is the one to refuse it.
    fn has_room(&self, item: &str, (most_calls, most_bytes): (usize, usize)) -> bool {
        self.items.is_empty()
            || (self.items.len() < most_calls && self.bytes + item.len() < most_bytes)
    }

    fn push(&mut self, item: String) {
        self.bytes += item.len() + 1;
        self.items.push(item);
    }
}

fn custom_id(token: &str, call: CallId) -> String {
    format!("{token}-{call}")
}

fn batches(caller: &Caller) -> Option<Batches<'_>> {
    caller
        .client
        .batches(Duration::from_secs_f64(caller.shared.limits.timeout_s))
}

impl<'a> Rounds<'a> {
    pub(crate) fn new(
        run: &'a RunFile,
        shared: Arc<Shared>,
        callers: Vec<Arc<Caller>>,
        statuses: Vec<Status>,
    ) -> Self {
        let reader = shared.runner.trial_reader();
        Self {
            run,
            shared,
            callers,
            statuses,
            reader,
            ended: HashSet::new(),
            shortfall: None,
            failed_submissions: 0,
        }
    }

    pub(crate) async fn drive(mut self) {
        let phases = [Phase::Preflight, Phase::Measured];
        for phase in phases
            .into_iter()
            .skip(usize::from(!self.shared.experiment.preflight))
        {
            if let Err(error) = self.run_phase(phase).await {
                self.shared.halt_on(error);
            }
            for (cell, evidence) in self
                .run
                .left_out()
                .into_iter()
                .flatten()
                .filter(|_| matches!(phase, Phase::Preflight))
            {
                self.shared
                    .emit(Event::Notice(Notice::LeftOut { cell, evidence }));
            }
        }
    }

    async fn run_phase(&mut self, phase: Phase) -> Result<()> {
        while !self.shared.stop.is_cancelled() {
            self.collect_open_batches().await?;
            let mut has_submitted = false;
            for (before, caller) in self.callers.clone().iter().enumerate() {
                // Models share what is left, so that a run which stops at its budget has trials of each.
                let share = self
                    .shared
                    .budget
                    .left()
                    .and_then(|left| left.per((self.callers.len() - before) as u64));
                has_submitted |= self.submit_next_calls(caller, phase, share).await?;
            }
            // Results free what was held for them, so the budget is spent only when nothing at all fits.
            match (has_submitted, self.shortfall.take()) {
                (true, _) => {}
                (false, Some(stopped)) => drop(self.shared.halt(stopped)),
                (false, None) => break,
            }
        }
        Ok(())
    }

    /// Returns whether any call was put in a batch.
    async fn submit_next_calls(
        &mut self,
        caller: &Arc<Caller>,
        phase: Phase,
        share: Option<Usd>,
    ) -> Result<bool> {
        let shared = self.shared.clone();
        let Some((api, (most_calls, most_bytes))) =
            batches(caller).zip(caller.model().provider.dialect().batch_limits)
        else {
            return Ok(false);
        };
        let limits = (
            shared
                .limits
                .batch_size
                .map_or(most_calls, |size| most_calls.min(size as usize)),
            most_bytes,
        );
        let select = Select {
            cells: shared.experiment.cells_of(caller.index),
            statuses: self.statuses.clone(),
            phase,
        };
        let (mut draft, mut after, mut has_calls) = (Draft::new(), Position::default(), false);
        let mut held = Usd::ZERO;
        'filling: while !caller.stop.is_cancelled() {
            let mut trials =
                self.reader
                    .page(self.run, &select, after, shared.limits.concurrency as usize)?;
            let Some(last) = trials.last() else { break };
            after = last.position;
            trials.retain(|trial| !self.ended.contains(&trial.position));
            for PreparedCall { start, .. } in self
                .advance(
                    caller,
                    trials
                        .into_iter()
                        .map(|trial| (trial, NextCall::Deferred))
                        .collect(),
                )
                .await
            {
                let (id, Ok(body)) = (
                    shared.writer.new_call(),
                    shared.with_files(start.request.to_string()),
                ) else {
                    break;
                };
                held += start.allowance.unwrap_or_default();
                if has_calls && share.is_some_and(|share| held > share) {
                    break 'filling;
                }
                if let Err(stopped) = shared.budget.hold(start.allowance.unwrap_or_default()) {
                    self.shortfall = Some(stopped);
                    break 'filling;
                }
                let mut item = api.item(&custom_id(&draft.token, id), &body);
                if !draft.has_room(&item, limits) {
                    self.submit(caller, api, std::mem::replace(&mut draft, Draft::new()))
                        .await?;
                    item = api.item(&custom_id(&draft.token, id), &body);
                }
                draft.push(item);
                draft.calls.push((id, start));
                has_calls = true;
            }
        }
        self.submit(caller, api, draft).await?;
        Ok(has_calls)
    }

    async fn submit(&mut self, caller: &Arc<Caller>, api: Batches<'_>, draft: Draft) -> Result<()> {
        let (
            Draft {
                token,
                calls,
                items,
                ..
            },
            shared,
        ) = (draft, self.shared.clone());
        if calls.is_empty() || caller.stop.is_cancelled() {
            calls.iter().for_each(|(_, start)| {
                shared.budget.settle_held(
                    start.allowance.unwrap_or_default(),
                    Some(Default::default()),
                )
            });
            return Ok(());
        }
        if shared
            .writer
            .start_batch(&token, caller.index, calls)
            .await
            .map_err(|error| shared.halt_on(error))
            .is_err()
        {
            return Ok(());
        }
        match api.submit(&token, items).await {
            Ok(id) => {
                self.failed_submissions = 0;
                let _ = shared
                    .writer
                    .confirm_batch(&token, &id)
                    .await
                    .map_err(|error| shared.halt_on(error));
            }
            // Unless the fault shows that it did not, it may have arrived all the same. Collecting then looks for it.
            Err(fault) if fault.kind.is_transient() => {
                self.failed_submissions += 1;
                if !fault.may_be_billed {
                    self.release(caller, &token, fault.clone()).await?;
                    caller
                        .stop
                        .run_until_cancelled(tokio::time::sleep(
                            fault.retry_after.unwrap_or(Duration::from_secs(
                                1 << self.failed_submissions.min(5),
                            )),
                        ))
                        .await;
                }
                if self.failed_submissions > shared.limits.retries {
                    caller.stop_model(Stopped::Outage {
                        model: caller.index,
                        fault,
                    });
                }
            }
            Err(fault) => {
                self.release(
                    caller,
                    &token,
                    Fault {
                        may_be_billed: false,
                        ..fault.clone()
                    },
                )
                .await?;
                caller.stop_model(Stopped::Refused {
                    model: caller.index,
                    fault,
                });
            }
        }
        Ok(())
    }

    /// Takes each trial as far as its stored replies go. Returns the calls that those which go on need next.
    async fn advance(
        &mut self,
        caller: &Arc<Caller>,
        trials: Vec<(StoredTrial, NextCall)>,
    ) -> Vec<PreparedCall> {
        let start = |(trial, next_call): (StoredTrial, NextCall)| {
            let caller = caller.clone();
            let advanced = async move {
                match trial::converse(&caller, trial, next_call).await? {
                    Advanced::Waits(call) => Some(Err(*call)),
                    Advanced::Ended(ended) => Some(Ok((
                        ended.0.position(),
                        ended.0.conclude(&caller.shared).await,
                    )
                        .0)),
                }
            };
            tokio::spawn(advanced)
        };
        let mut calls = Vec::new();
        for running in trials.into_iter().map(start).collect::<Vec<_>>() {
            match unwind(running.await) {
                Some(Ok(position)) => self
                    .ended
                    .extend((self.statuses.len() > 1).then_some(position)),
                Some(Err(call)) => calls.push(call),
                None => {}
            }
        }
        calls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_is_full_at_its_limit_of_calls_or_of_bytes() {
        let taken = |item_bytes: usize, limits| {
            let (mut draft, item) = (Draft::new(), "x".repeat(item_bytes));
            while draft.has_room(&item, limits) {
                draft.push(item.clone());
            }
            draft.items.len()
        };
        assert_eq!(
            [
                taken(1, (50_000, 200_000_000)),
                taken(99, (50_000, 1064)),
                taken(5000, (50_000, 1064))
            ],
            [50_000, 10, 1]
        );
    }
}
