//! Puts a model's next calls in batches, as far as the budget goes, and submits them.

use std::sync::Arc;

use repeval_core::{BatchLimits, Usd};
use repeval_provider::{Backoff, Batches, Fault};
use repeval_storage::{Phase, Position, Result};

use super::draft::{Draft, custom_id};
use super::pace::Pace;
use super::store::{News, Store};
use crate::calls::Caller;
use crate::event::{Notice, Stopped};

/// Submits the batches of one model.
pub(super) struct Submitter<'a> {
    pub(super) caller: &'a Arc<Caller>,
    pace: Pace,
    /// Of the submissions that have failed in a row.
    backoff: Backoff,
    /// Why the round had no room for a call.
    shortfall: Option<Stopped>,
}

impl<'a> Submitter<'a> {
    pub(super) fn new(caller: &'a Arc<Caller>) -> Self {
        Self {
            caller,
            pace: Pace::new(caller),
            backoff: caller.calls.backoff(),
            shortfall: None,
        }
    }

    /// Only once all of a round's batches are collected, since they are paid for.
    pub(super) async fn heed(&mut self, news: News) {
        let caller = self.caller;
        if let Some(fault) = news.refusal {
            caller.stop_as_refused(fault);
            return;
        }
        if news.has_answers {
            self.pace.speed_up();
        }
        let Some(turned_away) = news.turned_away else {
            return;
        };
        let Some(wait) = self.pace.slow_down(&turned_away) else {
            caller.stop_as_down(turned_away.fault);
            return;
        };
        if let Some(batch_size) = self.pace.size_in_turn() {
            let model = caller.model.name.clone();
            caller.calls.notify(Notice::QueueFull { model, batch_size });
        }
        caller.pause(wait).await;
    }

    pub(super) fn shortfall(&self) -> Option<Stopped> {
        self.shortfall.clone()
    }

    /// `share` is the model's part of the budget. Returns whether any call was put in a batch.
    pub(super) async fn submit_next_calls(
        &mut self,
        store: &mut Store<'_>,
        phase: Phase,
        share: Option<Usd>,
    ) -> Result<bool> {
        let caller = self.caller;
        let calls = &*caller.calls;
        let (Some(api), Some(limits)) = (caller.target.batches(calls.timeout()), limits_of(caller))
        else {
            return Ok(false);
        };
        self.shortfall = None;
        let mut draft = Draft::new();
        let mut after = Position::default();
        let mut held = Usd::ZERO;
        let mut submitted = 0;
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
                let is_over_share = submitted > 0 && share.is_some_and(|share| held > share);
                let fills_turn = self
                    .pace
                    .size_in_turn()
                    .is_some_and(|size| submitted >= size);
                if is_over_share || fills_turn {
                    break 'filling;
                }
                if let Err(spent) = calls.budget.hold(call.allowance()) {
                    self.shortfall = Some(spent);
                    break 'filling;
                }
                let mut item = api.item(&custom_id(&draft.token, id), &body);
                if !draft.has_room(&item, limits) {
                    let full = std::mem::replace(&mut draft, Draft::new());
                    self.submit(store, api, full).await?;
                    item = api.item(&custom_id(&draft.token, id), &body);
                }
                draft.push_item(item);
                draft.calls.push((id, call.start));
                submitted += 1;
            }
        }
        self.submit(store, api, draft).await?;
        Ok(submitted > 0)
    }

    async fn submit(
        &mut self,
        store: &mut Store<'_>,
        api: Batches<'_>,
        draft: Draft,
    ) -> Result<()> {
        let caller = self.caller;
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
                self.backoff = calls.backoff();
                calls.or_halt(calls.writer.confirm_batch(token, &id).await);
            }
            Err(fault) if fault.kind.is_transient() => {
                self.back_off(store, token, fault).await?;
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
    async fn back_off(&mut self, store: &mut Store<'_>, token: &str, fault: Fault) -> Result<()> {
        let caller = self.caller;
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
    let mut limits = caller.model.dialect().batch_limits?;
    if let Some(size) = caller.calls.limits.batch_size {
        limits.calls = limits.calls.min(size as usize);
    }
    Some(limits)
}
