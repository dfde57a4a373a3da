//! The reasons for which a launch, or one of its models, has stopped.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio_util::sync::CancellationToken;

use crate::event::Stopped;

#[derive(Default)]
pub(super) struct Stops(Mutex<Vec<Stopped>>);

impl Stops {
    /// Cancels `scope`. Returns false if it was stopped already: only the first reason is kept.
    pub(super) fn record(&self, scope: &CancellationToken, reason: Stopped) -> bool {
        let mut reasons = self.reasons();
        let is_first = !scope.is_cancelled();
        // A failed write matters even when the run is already stopping.
        let is_first_failed_write = reason.is_storage() && !reasons.iter().any(Stopped::is_storage);
        if is_first || is_first_failed_write {
            reasons.push(reason);
        }
        scope.cancel();
        is_first
    }

    pub(super) fn add(&self, reason: Stopped) {
        self.reasons().push(reason);
    }

    pub(super) fn take(&self) -> Vec<Stopped> {
        std::mem::take(&mut self.reasons())
    }

    fn reasons(&self) -> MutexGuard<'_, Vec<Stopped>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
