//! Puts a model's next calls in batches, as far as the budget goes, and submits them.

use std::sync::Arc;

use repeval_core::{BatchLimits, Usd};
use repeval_provider::{Backoff, Batches, Fault};
use repeval_storage::{Phase, Position, Result};

use super::draft::{Draft, custom_id};
use super::store::Store;
use crate::calls::Caller;
use crate::event::Stopped;

pub(super) struct Submitter {
    retries: u32,
    /// Of the submissions that have failed in a row.
    backoff: Backoff,
    /// Why the round had no room for a call.
    shortfall: Option<Stopped>,
}

impl Submitter {
    pub(super) fn new(retries: u32) -> Self {
        Self {
            retries,
            backoff: Backoff::new(retries),
            shortfall: None,
        }
    }

    pub(super) fn take_shortfall(&mut self) -> Option<Stopped> {
        self.shortfall.take()
    }

    /// `share` is the model's part of the budget. Returns whether any call was put in a batch.
    pub(super) async fn submit_next_calls(
        &mut self,
        store: &mut Store<'_>,
        caller: &Arc<Caller>,
        phase: Phase,
        share: Option<Usd>,
    ) -> Result<bool> {
        let calls = &*caller.calls;
        let (Some(api), Some(limits)) = (caller.target.batches(calls.timeout()), limits_of(caller))
        else {
            return Ok(false);
        };
        let mut draft = Draft::new();
        let mut after = Position::default();
        let mut held = Usd::ZERO;
        let mut has_calls = false;
        'filling: while !caller.is_stopped() {
            let Some(page) = store.next_calls(caller, phase, after).await? else {
                break;
            };
            after = page.last;
            for call in page.calls {
                let id = calls.writer.new_call();
                let Some(body) = calls.with_files(&call.start.request) else {
                    break 'filling;
                };
                held += call.allowance();
                if has_calls && share.is_some_and(|share| held > share) {
                    break 'filling;
                }
                if let Err(spent) = calls.budget.hold(call.allowance()) {
                    self.shortfall = Some(spent);
                    break 'filling;
                }
                let mut item = api.item(&custom_id(&draft.token, id), &body);
                if !draft.has_room(&item, limits) {
                    let full = std::mem::replace(&mut draft, Draft::new());
                    self.submit(store, caller, api, full).await?;
                    item = api.item(&custom_id(&draft.token, id), &body);
                }
                draft.push_item(item);
                draft.calls.push((id, call.start));
                has_calls = true;
            }
        }
        self.submit(store, caller, api, draft).await?;
        Ok(has_calls)
    }

    async fn submit(
        &mut self,
        store: &mut Store<'_>,
        caller: &Arc<Caller>,
        api: Batches<'_>,
        draft: Draft,
    ) -> Result<()> {
        let calls = &*caller.calls;
        if draft.calls.is_empty() || caller.is_stopped() {
            for (_, unsent) in &draft.calls {
                let held = unsent.allowance.unwrap_or_default();
                calls.budget.settle_held(held, Some(Usd::ZERO));
            }
            return Ok(());
        }
        let token = &draft.token;
        let stored = calls
            .writer
            .start_batch(token, caller.index, draft.calls)
            .await;
        if calls.or_halt(stored).is_none() {
            return Ok(());
        }
        match api.submit(token, draft.items).await {
            Ok(id) => {
                self.backoff = Backoff::new(self.retries);
                calls.or_halt(calls.writer.confirm_batch(token, &id).await);
            }
            Err(fault) if fault.kind.is_transient() => {
                self.back_off(store, caller, token, fault).await?;
            }
            Err(fault) => {
                let free = Fault {
                    may_be_billed: false,
                    ..fault.clone()
                };
                store.release(caller, token, &free).await?;
                caller.stop_as_refused(fault);
            }
        }
        Ok(())
    }

    /// Unless the fault shows that it did not, the batch may have arrived all the same. Collecting
    /// then looks for it.
    async fn back_off(
        &mut self,
        store: &mut Store<'_>,
        caller: &Arc<Caller>,
        token: &str,
        fault: Fault,
    ) -> Result<()> {
        let is_lost = !fault.may_be_billed;
        if is_lost {
            store.release(caller, token, &fault).await?;
        }
        match self.backoff.next(&fault) {
            Some(wait) if is_lost => caller.pause(wait).await,
            Some(_) => {}
            None => caller.stop_as_down(fault),
        }
        Ok(())
    }
}

/// The provider's, or the user's where those are lower.
fn limits_of(caller: &Caller) -> Option<BatchLimits> {
    let mut limits = caller.model.provider.dialect().batch_limits?;
    if let Some(size) = caller.calls.limits.batch_size {
        limits.calls = limits.calls.min(size as usize);
    }
    Some(limits)
}
