//! Scores finished trials on threads of their own, so that no socket waits for a verdict.

use std::sync::Arc;

use tokio::task::JoinSet;

use crate::calls::{Calls, unwind};
use crate::trials::{Finished, Trials};

/// Scoring may lag behind the calls by this many trials before it holds them up.
const MAX_UNSCORED: usize = 256;

pub(super) struct ScoringQueue {
    trials: Arc<Trials>,
    calls: Arc<Calls>,
    concluding: JoinSet<()>,
}

impl ScoringQueue {
    pub(super) fn new(trials: Arc<Trials>, calls: Arc<Calls>) -> Self {
        Self {
            trials,
            calls,
            concluding: JoinSet::new(),
        }
    }

    pub(super) fn extend(&mut self, finished: impl IntoIterator<Item = Finished>) {
        for trial in finished {
            let concluding = trial.conclude(self.trials.clone(), self.calls.clone());
            // Boxed, so that the runtime moves a pointer about and not kilobytes.
            self.concluding.spawn(Box::pin(concluding));
        }
    }

    pub(super) fn is_full(&self) -> bool {
        self.concluding.len() >= MAX_UNSCORED
    }

    /// Waits until one more trial is stored. `None` if none is waiting.
    pub(super) async fn next_stored(&mut self) -> Option<()> {
        self.concluding.join_next().await.map(unwind)
    }

    pub(super) async fn drain(&mut self) {
        while self.next_stored().await.is_some() {}
    }
}
