//! The one retry policy, for trials, judges, probes and the submission of batches.

use std::time::Duration;

use rand::RngExt;

use crate::{Fault, FaultKind};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A provider that asks for more is out of quota, and waiting for it is the user's choice.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);

/// The tries of one request.
pub struct Backoff {
    retries: u32,
    retried: u32,
}

impl Backoff {
    /// `retries` are the tries after the first.
    pub fn new(retries: u32) -> Self {
        Self {
            retries,
            retried: 0,
        }
    }

    /// How long to wait before trying again after `fault`. `None` means give up.
    pub fn next(&mut self, fault: &Fault) -> Option<Duration> {
        let may_help = fault.kind.is_transient() && !fault.is_final;
        if !may_help || self.retried == self.retries {
            return None;
        }
        // Calls that failed together must not all come back together.
        let jitter: f64 = rand::rng().random();
        let wait = match fault.retry_after {
            Some(asked) => asked.mul_f64(1.0 + jitter / 10.0),
            None => self.pause().mul_f64(0.5 + jitter / 2.0),
        };
        self.retried += 1;
        Some(wait)
    }

    /// The least that the next wait after `fault` can be.
    pub fn shortest_wait(&self, fault: &Fault) -> Duration {
        fault.retry_after.unwrap_or(self.pause() / 2)
    }

    fn pause(&self) -> Duration {
        let doublings = self.retried.min(16);
        let pause = FIRST_PAUSE.saturating_mul(1 << doublings);
        pause.min(LONGEST_PAUSE)
    }
}

/// Makes a spent quota of a transient fault whose provider asks for a longer wait than a run takes by itself.
pub(crate) fn refuse_long_wait(fault: &mut Fault) {
    let Some(wait) = fault.retry_after else {
        return;
    };
    if fault.kind.is_transient() && wait > LONGEST_RETRY_AFTER {
        let minutes = wait.as_secs().div_ceil(60);
        fault.kind = FaultKind::QuotaSpent;
        fault.message += &format!(" (the provider asks to wait {minutes} minutes)");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(retries: u32, fault: &Fault) -> Vec<f64> {
        let mut backoff = Backoff::new(retries);
        std::iter::from_fn(|| backoff.next(fault))
            .map(|wait| wait.as_secs_f64())
            .collect()
    }

    #[test]
    fn waits_double_up_to_a_limit_and_end_with_the_retries() {
        let waits = waits(8, &Fault::new(FaultKind::Transient, "busy"));
        let longest = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 30.0, 30.0];
        assert_eq!(waits.len(), longest.len());
        for (wait, longest) in waits.iter().zip(longest) {
            assert!((longest / 2.0..=longest).contains(wait), "{waits:?}");
        }
    }

    #[test]
    fn a_wait_that_the_provider_asks_for_is_kept() {
        let fault = Fault {
            retry_after: Some(Duration::from_secs(40)),
            ..Fault::new(FaultKind::RateLimited, "slow down")
        };
        assert!((40.0..=44.0).contains(&waits(1, &fault)[0]));
    }

    #[test]
    fn what_would_fail_again_is_not_retried() {
        let rejected = Fault::new(FaultKind::Rejected, "too long");
        let declared_final = Fault {
            is_final: true,
            ..Fault::new(FaultKind::Transient, "do not retry")
        };
        assert!(waits(4, &rejected).is_empty());
        assert!(waits(4, &declared_final).is_empty());
    }
}
