//! Divides the run's concurrency among the models that still have work, so that a slow one cannot take it all.

use tokio::sync::watch;

pub(crate) struct Shares {
    total: u32,
    /// Each model's own limit; 0 once it has finished.
    limits: watch::Sender<Vec<u32>>,
}

impl Shares {
    pub(crate) fn new(total: u32, limits: Vec<u32>) -> Self {
        Self {
            total,
            limits: watch::Sender::new(limits),
        }
    }

    /// What one model cannot use goes to the others. Each has at least one, and takes turns for it if need be.
    pub(crate) fn of(&self, model: usize) -> usize {
        let limits = self.limits.borrow();
        let mut active: Vec<_> = limits
            .iter()
            .copied()
            .zip(0..)
            .filter(|(limit, _)| *limit > 0)
            .collect();
        active.sort_unstable();
        let mut left = self.total;
        for (rank, (limit, index)) in active.iter().enumerate() {
            let share = (left / (active.len() - rank) as u32).clamp(1, *limit);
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
