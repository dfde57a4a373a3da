//! How much of one model's work goes to its provider at once.

use std::time::Duration;

use repeval_provider::{Backoff, Fault};

use crate::calls::Caller;

/// A queue may have been full of others' batches, so the size is tried higher again after these.
const ACCEPTED_BEFORE_GROWING: u32 = 4;

pub(super) struct Pace {
    /// Once the provider's queue has overflowed, batches of this size go one at a time.
    size_in_turn: Option<usize>,
    accepted_in_a_row: u32,
    /// Of the rounds in a row whose calls were turned away.
    backoff: Backoff,
}

/// Calls that the provider would not take for now. Their trials are still pending.
pub(super) struct TurnedAway {
    pub(super) fault: Fault,
    /// The calls in the batch, if it was turned away whole.
    pub(super) batch_size: Option<usize>,
}

impl Pace {
    pub(super) fn new(caller: &Caller) -> Self {
        Self {
            size_in_turn: None,
            accepted_in_a_row: 0,
            backoff: caller.calls.backoff(),
        }
    }

    pub(super) fn size_in_turn(&self) -> Option<usize> {
        self.size_in_turn
    }

    /// After a round in which some call was answered.
    pub(super) fn speed_up(&mut self) {
        self.backoff.forgive_rate_limits();
        self.accepted_in_a_row += 1;
        if self.accepted_in_a_row == ACCEPTED_BEFORE_GROWING {
            self.accepted_in_a_row = 0;
            self.size_in_turn = self.size_in_turn.map(|size| size.saturating_mul(2));
        }
    }

    /// How long to wait before the next round. `None` means give up.
    pub(super) fn slow_down(&mut self, turned_away: &TurnedAway) -> Option<Duration> {
        self.accepted_in_a_row = 0;
        let wait = self.backoff.next(&turned_away.fault);
        let Some(size) = turned_away.batch_size else {
            return wait;
        };
        self.size_in_turn = Some(size.div_ceil(2));
        if size > 1 {
            // A smaller batch is another request, and worth a try whatever the last ones met.
            return Some(wait.unwrap_or_default());
        }
        wait
    }
}
