//! Keeps track of the programs that are running, so that none outlives this process.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

use repeval_system::kill_group;

/// The leaders of the groups that have yet to be ended.
static LEADERS: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

/// A process and all that it starts. Dropping it ends them.
pub(super) struct Group {
    leader: u32,
}

impl Group {
    /// `leader` was started after [`repeval_system::lead_a_group`].
    pub(super) fn led_by(leader: u32) -> Self {
        leaders().insert(leader);
        Self { leader }
    }

    /// Leaves its processes running.
    pub(super) fn release(self) {
        leaders().remove(&self.leader);
        std::mem::forget(self);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        kill_group(self.leader);
        leaders().remove(&self.leader);
    }
}

/// Ends every target, tool and verifier, for an exit that drops nothing.
pub fn end_programs() {
    leaders().iter().copied().for_each(kill_group);
}

fn leaders() -> MutexGuard<'static, BTreeSet<u32>> {
    LEADERS.lock().unwrap_or_else(PoisonError::into_inner)
}
