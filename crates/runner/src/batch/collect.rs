//! Waits for the batches that are open, and stores their results.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use repeval_provider::{BatchState, Batches, Exchange, Fault, FaultKind};
use repeval_storage::{OpenBatch, QueuedCall, Result};
use tokio::task::JoinSet;
use tokio::time::Instant;

use super::{Rounds, batches, custom_id};
use crate::caller::Caller;
use crate::trial::NextCall;
use crate::{Event, Notice, Stopped};

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// The calls of a batch that have no result yet, by `custom_id`.
type Waiting = HashMap<String, QueuedCall>;

enum Setback {
    Provider(Fault),
    Storage(repeval_storage::Error),
}

/// Growing pauses, and a limit on how long a provider may fail.
struct Patience<'a> {
    caller: &'a Arc<Caller>,
    pause: Duration,
    failing_since: Option<Instant>,
}

impl Patience<'_> {
    /// After a poll that met `fault`, or none. Returns false if the model has stopped.
    async fn wait(&mut self, fault: Option<Fault>) -> bool {
        let (caller, model) = (self.caller, self.caller.index);
        self.failing_since = fault
            .as_ref()
            .map(|_| self.failing_since.unwrap_or_else(Instant::now));
        let is_spent = self
            .failing_since
            .is_some_and(|since| since.elapsed().as_secs_f64() >= caller.shared.limits.outage_s);
        match fault {
            Some(fault) if !fault.kind.is_transient() => {
                caller.stop_model(Stopped::Refused { model, fault })
            }
            Some(fault) if is_spent => caller.stop_model(Stopped::Outage { model, fault }),
            _ => {}
        }
        let pause = self.pause;
        self.pause = pause.mul_f64(1.5).min(LONGEST_PAUSE);
        caller
            .stop
            .run_until_cancelled(tokio::time::sleep(pause))
            .await
            .is_some()
            && !caller.stop.is_cancelled()
    }
}

impl Rounds<'_> {
    pub(super) async fn collect_open_batches(&mut self) -> Result<()> {
        let open = self.run.open_batches()?;
        for OpenBatch {
            model,
            provider_id,
            calls,
            ..
        } in &open
        {
            let model = self.shared.experiment.models[*model].name.clone();
            provider_id.iter().for_each(|id| {
                self.shared.emit(Event::Notice(Notice::Waiting {
                    model: model.clone(),
                    batch: id.clone(),
                    calls: *calls,
                }))
            });
        }
        for batch in open {
            let Some(caller) = self
                .callers
                .iter()
                .find(|caller| caller.index == batch.model)
                .cloned()
            else {
                continue;
            };
            if let Some(api) = batches(&caller).filter(|_| !caller.stop.is_cancelled()) {
                self.collect(&caller, api, &batch).await?;
            }
        }
        Ok(())
    }

    async fn collect(
        &mut self,
        caller: &Arc<Caller>,
        api: Batches<'_>,
        batch: &OpenBatch,
    ) -> Result<()> {
        let mut patience = Patience {
            caller,
            pause: FIRST_PAUSE,
            failing_since: None,
        };
        if let Some(id) = &batch.provider_id {
            return self
                .collect_from(&mut patience, api, batch, id)
                .await
                .map(drop);
        }
        // A provider may take a while to list what it has accepted.
        let (deadline, mut tried, mut fault) = (
            Instant::now() + Duration::from_secs_f64(self.shared.limits.outage_s),
            HashSet::new(),
            None,
        );
        self.shared.emit(Event::Notice(Notice::Unconfirmed {
            model: caller.model().name.clone(),
        }));
        while patience.wait(fault.take()).await {
            let is_last_look = Instant::now() >= deadline;
            let Ok(found) = api
                .find(&batch.token, batch.created_at, batch.calls)
                .await
                .map_err(|met| fault = Some(met))
            else {
                continue;
            };
            for id in found
                .into_iter()
                .filter(|id| tried.insert(id.clone()))
                .collect::<Vec<_>>()
            {
                if self.collect_from(&mut patience, api, batch, &id).await? {
                    return Ok(());
                }
            }
            if is_last_look {
                return self
                    .release(
                        caller,
                        &batch.token,
                        Fault::new(
                            FaultKind::Unreachable,
                            "its batch never reached the provider",
                        ),
                    )
                    .await;
            }
        }
        Ok(())
    }

    /// Waits for the provider's batch `id` to end. Returns false if it proves to be another's.
    async fn collect_from(
        &mut self,
        patience: &mut Patience<'_>,
        api: Batches<'_>,
        batch: &OpenBatch,
        id: &str,
    ) -> Result<bool> {
        let caller = patience.caller;
        let otherwise = loop {
            let fault = match self.take_results(caller, api, &batch.token, id).await {
                Ok(Some(otherwise)) => break otherwise,
                Ok(None) => None,
                Err(Setback::Provider(fault)) => Some(fault),
                Err(Setback::Storage(error)) => return Err(error),
            };
            if !patience.wait(fault).await {
                return Ok(true);
            }
        };
        let missing = self.run.queued_calls(&batch.token)?;
        let is_ours = batch.provider_id.is_some() || missing.len() < batch.calls;
        let failed = missing
            .into_iter()
            .filter(|_| is_ours)
            .map(|call| (call, Exchange::failed(otherwise.clone())));
        self.store(caller, failed.collect(), true)
            .await
            .map(|()| is_ours)
    }

    /// `None` while the batch runs. Then, what became of the calls that its results lack.
    async fn take_results(
        &mut self,
        caller: &Arc<Caller>,
        api: Batches<'_>,
        token: &str,
        id: &str,
    ) -> std::result::Result<Option<Fault>, Setback> {
        let BatchState::Ended { results, otherwise } =
            api.poll(id).await.map_err(Setback::Provider)?
        else {
            return Ok(None);
        };
        let queued = self.run.queued_calls(token).map_err(Setback::Storage)?;
        let mut waiting: Waiting = queued
            .into_iter()
            .map(|call| (custom_id(token, call.id), call))
            .collect();
        let (all, mut arrived) = (waiting.len(), Vec::new());
        for file in results {
            let mut lines = api.results(&file).await.map_err(Setback::Provider)?;
            while let Some((custom_id, exchange)) = lines.next().await.map_err(Setback::Provider)? {
                let Some(call) = waiting.remove(&custom_id) else {
                    continue;
                };
                if waiting.len() + 1 == all {
                    let _ = self
                        .shared
                        .writer
                        .confirm_batch(token, id)
                        .await
                        .map_err(|error| self.shared.halt_on(error));
                }
                arrived.push((call, exchange));
                if arrived.len() == self.shared.limits.concurrency as usize {
                    self.store(caller, std::mem::take(&mut arrived), true)
                        .await
                        .map_err(Setback::Storage)?;
                }
                if caller.stop.is_cancelled() {
                    return Ok(None);
                }
            }
        }
        self.store(caller, arrived, true)
            .await
            .map_err(Setback::Storage)?;
        Ok((!caller.stop.is_cancelled()).then_some(otherwise))
    }

    /// Ends the calls of a batch that was not accepted. Their trials stay as they were.
    pub(super) async fn release(
        &mut self,
        caller: &Arc<Caller>,
        token: &str,
        fault: Fault,
    ) -> Result<()> {
        let calls = self
            .run
            .queued_calls(token)?
            .into_iter()
            .map(|call| (call, Exchange::failed(fault.clone())));
        self.store(caller, calls.collect(), false).await
    }

    /// With `moves_on`, each trial then goes as far as it can, and a call that failed makes it an error.
    async fn store(
        &mut self,
        caller: &Arc<Caller>,
        results: Vec<(QueuedCall, Exchange)>,
        moves_on: bool,
    ) -> Result<()> {
        let mut storing = JoinSet::new();
        for (call, exchange) in results {
            let (shared, cost) = (
                self.shared.clone(),
                exchange.cost(caller.model().price.as_ref()),
            );
            storing.spawn(async move {
                let reply = exchange.reply.clone();
                let result = exchange.into_result(cost);
                shared
                    .writer
                    .end_call(call.id, result)
                    .await
                    .map_err(|error| shared.halt_on(error))
                    .ok()?;
                shared
                    .budget
                    .settle_held(call.allowance.unwrap_or_default(), cost);
                shared.emit(Event::CallEnded {
                    cost,
                    allowance: call.allowance.filter(|_| cost.is_none()),
                });
                Some((
                    call.trial,
                    reply.map_or_else(NextCall::Failed, |_| NextCall::Deferred),
                ))
            });
        }
        let stored = storing
            .join_all()
            .await
            .into_iter()
            .flatten()
            .filter(|_| moves_on);
        let trials = stored
            .map(|(trial, next_call)| Ok((self.reader.trial(self.run, trial)?, next_call)))
            .collect::<Result<_>>()?;
        self.advance(caller, trials).await;
        Ok(())
    }
}
