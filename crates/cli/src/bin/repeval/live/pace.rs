//! Estimates how long the remaining trials will take.

use std::time::{Duration, Instant};

/// Fewer trials, or a shorter stretch, say too little: trials that start together end together.
const LEAST_TRIALS: u64 = 8;
const LEAST_TIME: Duration = Duration::from_secs(5);

/// It counts from the end of the first trial, which alone waits for connections and cold caches.
#[derive(Default)]
pub(super) struct Pace {
    first_end: Option<Instant>,
    trials_since: u64,
    time_since: Duration,
}

impl Pace {
    pub(super) fn note_end(&mut self, now: Instant) {
        match self.first_end {
            Some(first_end) => {
                self.trials_since += 1;
                self.time_since = now - first_end;
            }
            None => self.first_end = Some(now),
        }
    }

    /// `None` while it is too early to tell.
    pub(super) fn time_for(&self, trials: u64) -> Option<Duration> {
        if self.trials_since < LEAST_TRIALS || self.time_since < LEAST_TIME {
            return None;
        }
        let ratio = trials as f64 / self.trials_since as f64;
        Some(self.time_since.mul_f64(ratio))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_first_trial_is_not_taken_for_the_pace() {
        let first_end = Instant::now() + Duration::from_secs(80);
        let mut pace = Pace::default();
        for trial in 0..=LEAST_TRIALS {
            assert_eq!(pace.time_for(39), None);
            pace.note_end(first_end + Duration::from_secs(2 * trial));
        }
        assert_eq!(pace.time_for(39), Some(Duration::from_secs(78)));
    }
}
