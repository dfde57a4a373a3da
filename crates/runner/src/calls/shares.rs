//! Divides the run's concurrency among the models that still have work, so that a slow one cannot
//! take it all.

use tokio::sync::{AcquireError, Semaphore, SemaphorePermit, watch};

pub(crate) struct Shares {
    total: u32,
    /// Holds the total even where there are more models than slots.
    slots: Semaphore,
    /// Each model's own limit; 0 once it has finished.
    limits: watch::Sender<Vec<u32>>,
}

impl Shares {
    pub(super) fn new(total: u32, limits: Vec<u32>) -> Self {
        Self {
            total,
            slots: Semaphore::new(total as usize),
            limits: watch::Sender::new(limits),
        }
    }

    pub(super) async fn take_slot(&self) -> Result<SemaphorePermit<'_>, AcquireError> {
        self.slots.acquire().await
    }

    /// What one model cannot use goes to the others. Each has at least one, and takes turns for
    /// it if need be.
    pub(crate) fn of(&self, model: usize) -> usize {
        let limits = self.limits.borrow();
        let mut active: Vec<_> = (0..limits.len())
            .filter(|index| limits[*index] > 0)
            .collect();
        active.sort_by_key(|index| limits[*index]);
        let mut left = self.total;
        for (rank, index) in active.iter().enumerate() {
            let still_to_serve = (active.len() - rank) as u32;
            let share = (left / still_to_serve).clamp(1, limits[*index]);
            if *index == model {
                return share as usize;
            }
            left = left.saturating_sub(share);
        }
        0
    }

    pub(crate) fn give_up(&self, model: usize) {
        self.limits.send_modify(|limits| limits[model] = 0);
    }

    pub(crate) fn changes(&self) -> watch::Receiver<Vec<u32>> {
        self.limits.subscribe()
    }
}
