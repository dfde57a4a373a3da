//! The one retry policy, for trials, judges, probes and the submission of batches.

use std::time::{Duration, Instant};

use rand::RngExt;

use crate::{Fault, FaultKind};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A provider that asks for more is out of quota, and waiting for it is the user's choice.
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(120);
/// A call that timed out may be charged in full, and is likely to be as slow again.
const RETRIES_AFTER_A_TIMEOUT: u32 = 1;
/// With a new token a request is sent again at once, whatever its retries, but not for ever.
const MOST_RENEWALS: u32 = 3;

/// The tries of one request.
pub struct Backoff {
    retries: u32,
    /// How long a rate limit is waited out, even after the retries.
    patience: Duration,
    /// Rate limits are counted apart, since they say nothing about this request.
    faults: u32,
    timeouts: u32,
    rate_limits: u32,
    renewals: u32,
    limited_since: Option<Instant>,
}

impl Backoff {
    /// `retries` are the tries after the first.
    pub fn new(retries: u32, patience: Duration) -> Self {
        Self {
            retries,
            patience,
            faults: 0,
            timeouts: 0,
            rate_limits: 0,
            renewals: 0,
            limited_since: None,
        }
    }

    /// How long to wait before trying again after `fault`. `None` means give up.
    pub fn next(&mut self, fault: &Fault) -> Option<Duration> {
        if fault.kind == FaultKind::TokenExpired {
            self.renewals += 1;
            return (self.renewals <= MOST_RENEWALS).then_some(Duration::ZERO);
        }
        if !self.may_retry(fault) {
            return None;
        }
        // Calls that failed together must not all come back together.
        let jitter: f64 = rand::rng().random();
        let own = self.pause().mul_f64(0.5 + jitter / 2.0);
        let asked = fault.retry_after.unwrap_or_default();
        self.count(fault);
        // Some providers round the wait that they ask for down to nothing.
        Some(own.max(asked.mul_f64(1.0 + jitter / 10.0)))
    }

    /// The least that the next wait after `fault` can be.
    pub fn shortest_wait(&self, fault: &Fault) -> Duration {
        let asked = fault.retry_after.unwrap_or_default();
        asked.max(self.pause() / 2)
    }

    /// Other calls are getting through, so the rate limits so far were only this one's turn in
    /// line.
    pub fn forgive_rate_limits(&mut self) {
        self.rate_limits = 0;
        self.limited_since = None;
    }

    fn may_retry(&self, fault: &Fault) -> bool {
        if !fault.kind.is_transient() || fault.is_final || self.retries == 0 {
            return false;
        }
        match fault.kind {
            FaultKind::RateLimited => {
                let waited = self.limited_since.map(|since| since.elapsed());
                self.rate_limits < self.retries || waited.unwrap_or_default() < self.patience
            }
            FaultKind::Timeout if self.timeouts == RETRIES_AFTER_A_TIMEOUT => false,
            _ => self.faults < self.retries,
        }
    }

    fn count(&mut self, fault: &Fault) {
        if fault.kind == FaultKind::RateLimited {
            self.rate_limits += 1;
            self.limited_since.get_or_insert_with(Instant::now);
            return;
        }
        self.faults += 1;
        if fault.kind == FaultKind::Timeout {
            self.timeouts += 1;
        }
    }

    fn pause(&self) -> Duration {
        let doublings = (self.faults + self.rate_limits).min(16);
        let pause = FIRST_PAUSE.saturating_mul(1 << doublings);
        pause.min(LONGEST_PAUSE)
    }
}

/// Makes a spent quota of a transient fault whose provider asks for a longer wait than a run takes
/// by itself.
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
        let mut backoff = Backoff::new(retries, Duration::ZERO);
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
    fn a_wait_of_nothing_does_not_shorten_the_backoff() {
        let fault = Fault {
            retry_after: Some(Duration::ZERO),
            ..Fault::new(FaultKind::RateLimited, "slow down")
        };
        assert!(waits(4, &fault).iter().sum::<f64>() >= 3.75);
    }

    #[test]
    fn rate_limits_spend_no_retries_while_others_pass_or_patience_lasts() {
        let limited = Fault::new(FaultKind::RateLimited, "slow down");
        let mut among_others = Backoff::new(1, Duration::ZERO);
        let mut patient = Backoff::new(1, Duration::from_secs(3600));
        for _ in 0..50 {
            among_others.forgive_rate_limits();
            assert!(among_others.next(&limited).is_some());
            assert!(patient.next(&limited).is_some());
        }
        assert!(among_others.next(&limited).is_none());
        let broken = Fault::new(FaultKind::Transient, "reset");
        assert!(patient.next(&broken).is_some());
        assert!(patient.next(&broken).is_none());
    }

    #[test]
    fn a_call_that_timed_out_is_made_only_once_more() {
        let timeout = Fault::timeout(Duration::from_secs(1));
        assert_eq!(waits(4, &timeout).len(), 1);
        assert_eq!(waits(0, &timeout).len(), 0);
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
