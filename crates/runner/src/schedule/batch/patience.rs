//! Paces the polls of one batch, and limits how long its provider may fail.

use std::time::Duration;

use repeval_provider::Fault;
use tokio::time::Instant;

use crate::calls::Caller;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const GROWTH: f64 = 1.5;

pub(super) struct Patience {
    pause: Duration,
    failing_since: Option<Instant>,
}

impl Patience {
    pub(super) fn new() -> Self {
        Self {
            pause: FIRST_PAUSE,
            failing_since: None,
        }
    }

    /// After a poll that met `fault`, or none. It may stop the model.
    pub(super) async fn wait(&mut self, caller: &Caller, fault: Option<Fault>) {
        match fault {
            Some(fault) => self.bear(caller, fault),
            None => self.failing_since = None,
        }
        caller.pause(self.pause).await;
        self.pause = self.pause.mul_f64(GROWTH).min(LONGEST_PAUSE);
    }

    fn bear(&mut self, caller: &Caller, fault: Fault) {
        let since = self.failing_since.get_or_insert_with(Instant::now);
        if !fault.kind.is_transient() {
            caller.stop_as_refused(fault);
        } else if since.elapsed() >= caller.calls.patience() {
            caller.stop_as_down(fault);
        }
    }
}
