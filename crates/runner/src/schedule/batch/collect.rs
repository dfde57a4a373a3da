//! Waits for the batches that are open, and stores their results.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use repeval_provider::{BatchState, Batches, Fault, FaultKind};
use repeval_storage::{OpenBatch, Result};
use tokio::time::Instant;

use super::draft::custom_id;
use super::patience::Patience;
use super::store::{CallOutcome, Store, all_failed};
use crate::calls::Caller;
use crate::event::Notice;

/// Follows one batch to its end.
struct Collector<'a, 'run> {
    store: &'a mut Store<'run>,
    caller: &'a Arc<Caller>,
    api: Batches<'a>,
    batch: &'a OpenBatch,
    patience: Patience,
}

/// What came of waiting for one of the provider's batches.
#[derive(PartialEq, Eq)]
enum Waited {
    Collected,
    /// None of its results is for a call of ours.
    Foreign,
    Stopped,
}

enum Setback {
    Provider(Fault),
    Storage(repeval_storage::Error),
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self::Provider(fault)
    }
}

impl From<repeval_storage::Error> for Setback {
    fn from(error: repeval_storage::Error) -> Self {
        Self::Storage(error)
    }
}

pub(super) async fn collect_open_batches(
    store: &mut Store<'_>,
    callers: &[Arc<Caller>],
) -> Result<()> {
    let open = store.run.open_batches()?;
    for batch in &open {
        if let Some(id) = &batch.provider_id {
            store.calls.notify(Notice::Waiting {
                model: store.run.experiment.models[batch.model].name.clone(),
                batch: id.clone(),
                calls: batch.calls,
            });
        }
    }
    for batch in &open {
        if let Some(caller) = callers.iter().find(|caller| caller.index == batch.model)
            && !caller.is_stopped()
            && let Some(api) = caller.target.batches(caller.calls.timeout())
        {
            let patience = Patience::new();
            let collector = Collector {
                store,
                caller,
                api,
                batch,
                patience,
            };
            collector.collect().await?;
        }
    }
    Ok(())
}

impl Collector<'_, '_> {
    async fn collect(mut self) -> Result<()> {
        let Some(id) = &self.batch.provider_id else {
            return self.look_for_unconfirmed().await;
        };
        self.wait_for(id).await?;
        Ok(())
    }

    /// A provider may take a while to list what it has accepted.
    async fn look_for_unconfirmed(&mut self) -> Result<()> {
        let caller = self.caller;
        let batch = self.batch;
        let deadline = Instant::now() + caller.calls.patience();
        let model = caller.model.name.clone();
        caller.calls.notify(Notice::Unconfirmed { model });
        let mut tried = HashSet::new();
        let mut last_fault = None;
        loop {
            self.patience.wait(caller, last_fault.take()).await;
            if caller.is_stopped() {
                return Ok(());
            }
            let is_last_look = Instant::now() >= deadline;
            let candidates = match self
                .api
                .find(&batch.token, batch.created_at, batch.calls)
                .await
            {
                Ok(candidates) => candidates,
                Err(fault) => {
                    last_fault = Some(fault);
                    continue;
                }
            };
            for id in candidates {
                let is_new = tried.insert(id.clone());
                if is_new && self.wait_for(&id).await? != Waited::Foreign {
                    return Ok(());
                }
            }
            if is_last_look {
                let fault = Fault::new(
                    FaultKind::Unreachable,
                    "its batch never reached the provider",
                );
                return self.store.release(caller, &batch.token, &fault).await;
            }
        }
    }

    /// Waits for the provider's batch `id` to end.
    async fn wait_for(&mut self, id: &str) -> Result<Waited> {
        let fault_of_missing = loop {
            let fault = match self.take_results(id).await {
                Ok(Some(fault_of_missing)) => break fault_of_missing,
                Ok(None) => None,
                Err(Setback::Provider(fault)) => Some(fault),
                Err(Setback::Storage(error)) => return Err(error),
            };
            self.patience.wait(self.caller, fault).await;
            if self.caller.is_stopped() {
                return Ok(Waited::Stopped);
            }
        };
        let missing = self.store.run.queued_calls(&self.batch.token)?;
        let is_ours = self.batch.provider_id.is_some() || missing.len() < self.batch.calls;
        if !is_ours {
            return Ok(Waited::Foreign);
        }
        if fault_of_missing.kind == FaultKind::RateLimited {
            self.store
                .note_overflow(self.caller, self.batch.calls, fault_of_missing.clone());
        }
        let failed = all_failed(missing, &fault_of_missing);
        self.store.take_in(self.caller, failed).await?;
        Ok(Waited::Collected)
    }

    /// `None` while the batch runs. Then, what became of the calls that its results lack.
    async fn take_results(&mut self, id: &str) -> std::result::Result<Option<Fault>, Setback> {
        let BatchState::Ended { results, otherwise } = self.api.poll(id).await? else {
            return Ok(None);
        };
        let calls = self.store.calls;
        let token = &self.batch.token;
        let mut waiting = HashMap::new();
        for call in self.store.run.queued_calls(token)? {
            waiting.insert(custom_id(token, call.id), call);
        }
        let mut is_confirmed = false;
        let mut arrived = Vec::new();
        for file in results {
            let mut lines = self.api.results(&file).await?;
            while let Some((custom_id, exchange)) = lines.next().await? {
                let Some(call) = waiting.remove(&custom_id) else {
                    continue;
                };
                if !is_confirmed {
                    // A result for one of our calls proves whose batch it is.
                    calls.or_halt(calls.writer.confirm_batch(token, id).await);
                    is_confirmed = true;
                }
                arrived.push(CallOutcome { call, exchange });
                if arrived.len() == self.store.page_size() {
                    let page = std::mem::take(&mut arrived);
                    self.store.take_in(self.caller, page).await?;
                }
                if self.caller.is_stopped() {
                    return Ok(None);
                }
            }
        }
        self.store.take_in(self.caller, arrived).await?;
        if self.caller.is_stopped() {
            return Ok(None);
        }
        Ok(Some(otherwise))
    }
}
