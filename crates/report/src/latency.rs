//! How long replies took, and their percentiles.

use std::collections::BTreeMap;

use repeval_storage::CallSummary;

#[derive(Default)]
pub(crate) struct Latencies {
    /// How many replies took each number of milliseconds.
    replies: BTreeMap<u64, u64>,
}

impl Latencies {
    /// `None` for a call that brought no reply.
    pub(crate) fn of_call(call: &CallSummary) -> Option<u64> {
        call.latency_ms.filter(|_| call.replied)
    }

    /// With fewer replies, this percentile would only be the slowest of them. One has a median.
    pub(crate) fn least_replies(percent: u64) -> u64 {
        if percent <= 50 {
            return 1;
        }
        100 / (100 - percent)
    }

    pub(crate) fn count(&self) -> u64 {
        self.replies.values().sum()
    }

    /// By nearest rank. `None` with too few replies.
    pub(crate) fn percentile(&self, percent: u64) -> Option<u64> {
        let total = self.count();
        if total < Self::least_replies(percent) {
            return None;
        }
        let mut seen = 0;
        for (latency, replies) in &self.replies {
            seen += replies;
            if seen * 100 >= total * percent {
                return Some(*latency);
            }
        }
        None
    }
}

impl Extend<u64> for Latencies {
    fn extend<I: IntoIterator<Item = u64>>(&mut self, latencies: I) {
        for latency in latencies {
            *self.replies.entry(latency).or_default() += 1;
        }
    }
}
