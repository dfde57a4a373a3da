//! Holds spending under the budget at any concurrency, by reserving each call's worst case before
//! it is sent.

use std::sync::{Mutex, MutexGuard, PoisonError};

use repeval_core::Usd;
use tokio::sync::Notify;

use crate::event::Stopped;

pub(crate) struct Budget {
    limit: Option<Usd>,
    ledger: Mutex<Ledger>,
    /// Calls reserve in the order that they asked, so cheap ones cannot keep a dear one out.
    queue: tokio::sync::Mutex<()>,
    settled: Notify,
}

struct Ledger {
    /// Known costs and allowances, of this launch and earlier ones.
    committed: Usd,
    reserved: Usd,
}

/// The dearest call of one model that cost more than its worst case, as one can where the provider
/// states its own figure.
#[derive(Default)]
pub(super) struct Overcharge(Mutex<Usd>);

/// Dropped without [`Reservation::settle`], it is released whole.
pub(crate) struct Reservation<'a> {
    budget: &'a Budget,
    amount: Usd,
    charge: Usd,
}

impl Budget {
    pub(crate) fn new(limit: Option<Usd>, committed: Usd) -> Self {
        let ledger = Mutex::new(Ledger {
            committed,
            reserved: Usd::ZERO,
        });
        Self {
            limit,
            ledger,
            queue: tokio::sync::Mutex::new(()),
            settled: Notify::new(),
        }
    }

    /// Waits for calls in flight to free enough. Fails only when none is left to wait for.
    pub(super) async fn reserve(&self, amount: Usd) -> Result<Reservation<'_>, Stopped> {
        let Some(limit) = self.limit_for(amount) else {
            return Ok(self.reservation(Usd::ZERO));
        };
        let _first_in_line = self.queue.lock().await;
        loop {
            {
                let mut ledger = self.ledger();
                if ledger.committed + ledger.reserved + amount <= limit {
                    ledger.reserved += amount;
                    return Ok(self.reservation(amount));
                }
                if ledger.reserved == Usd::ZERO {
                    return Err(ledger.spent(limit, amount));
                }
            }
            self.settled.notified().await;
        }
    }

    /// `None` without a limit.
    pub(crate) fn left(&self) -> Option<Usd> {
        Some(self.limit? - self.ledger().committed)
    }

    /// For a call in a batch, whose allowance outlives this launch.
    pub(crate) fn hold(&self, amount: Usd) -> Result<(), Stopped> {
        let mut ledger = self.ledger();
        if let Some(limit) = self.limit_for(amount)
            && ledger.committed + amount > limit
        {
            return Err(ledger.spent(limit, amount));
        }
        ledger.committed += amount;
        Ok(())
    }

    /// A call of unknown cost keeps what was held for it.
    pub(crate) fn settle_held(&self, held: Usd, cost: Option<Usd>) {
        let mut ledger = self.ledger();
        ledger.committed = ledger.committed - held + cost.unwrap_or(held);
    }

    /// A free call is made even when the budget is spent.
    fn limit_for(&self, amount: Usd) -> Option<Usd> {
        if amount == Usd::ZERO {
            return None;
        }
        self.limit
    }

    fn reservation(&self, amount: Usd) -> Reservation<'_> {
        Reservation {
            budget: self,
            amount,
            charge: Usd::ZERO,
        }
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Overcharge {
    /// For an application without a price. It must reserve something, or it would count as free.
    pub(super) fn starting_at(dearest_so_far: Option<Usd>) -> Self {
        Self(
            dearest_so_far
                .unwrap_or_default()
                .max(Usd::MILLIONTH)
                .into(),
        )
    }

    /// What to reserve for a call whose worst case at its model's price is `allowance`.
    pub(super) fn raise(&self, allowance: Usd) -> Usd {
        allowance.max(*self.dearest())
    }

    pub(super) fn note(&self, cost: Usd, allowance: Usd) {
        if cost > allowance {
            let mut dearest = self.dearest();
            *dearest = dearest.max(cost);
        }
    }

    fn dearest(&self) -> MutexGuard<'_, Usd> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    fn spent(&self, budget: Usd, next_call: Usd) -> Stopped {
        Stopped::Budget {
            budget,
            committed: self.committed,
            next_call,
        }
    }
}

impl Reservation<'_> {
    pub(super) fn amount(&self) -> Usd {
        self.amount
    }

    /// A call of unknown cost keeps all that it reserved.
    pub(crate) fn settle(mut self, cost: Option<Usd>) {
        self.charge = cost.unwrap_or(self.amount);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut ledger = self.budget.ledger();
        ledger.reserved = ledger.reserved - self.amount;
        ledger.committed += self.charge;
        self.budget.settled.notify_one();
    }
}
