//! One model's rate limits: those that the suite states, and those that its 429s and
//! timeouts reveal.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use repeval_core::Model;
use tokio::sync::Notify;
use tokio::time::Instant;

const MINUTE: Duration = Duration::from_secs(60);

pub(super) struct Throttle {
    between_requests: Duration,
    tokens_per_minute: Option<u64>,
    state: Mutex<State>,
    queue: tokio::sync::Mutex<()>,
    changed: Notify,
}

struct State {
    /// No call is admitted before this: the pace of requests, or the end of a pause.
    not_before: Instant,
    /// The end of the pause that the latest rate limit began.
    paused_until: Option<Instant>,
    in_flight: u32,
    /// How many calls may be in flight. Halved by a 429, it grows back by one for each window of
    /// replies.
    window: f64,
    /// The window never grows past this. Halved by a timeout, since finding the limit again would
    /// cost more of them.
    ceiling: f64,
    has_lone_call: bool,
    /// Calls go one at a time until one has brought a reply.
    awaits_first_reply: bool,
    was_rate_limited: bool,
    /// Calls are numbered from 1 as they start.
    started: u64,
    /// The faults of calls up to this one have been heeded already.
    heeded: u64,
    /// The tokens of the calls of the last minute: estimated, until their replies say.
    recent: VecDeque<RecentCall>,
    recent_tokens: u64,
}

/// Whether other calls may be in flight beside one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Company {
    Any,
    /// So that its time is its own, and not that of a queue.
    Alone,
}

struct RecentCall {
    number: u64,
    started: Instant,
    tokens: u64,
}

enum Admission {
    Now {
        number: u64,
    },
    /// Look again then, or when a call ends.
    NotBefore(Instant),
}

/// Leave to make one call.
pub(super) struct Pass<'a> {
    throttle: &'a Throttle,
    pub(super) number: u64,
}

impl Throttle {
    pub(super) fn new(model: &Model) -> Self {
        let state = State {
            not_before: Instant::now(),
            paused_until: None,
            in_flight: 0,
            window: f64::INFINITY,
            ceiling: f64::INFINITY,
            has_lone_call: false,
            awaits_first_reply: false,
            was_rate_limited: false,
            started: 0,
            heeded: 0,
            recent: VecDeque::new(),
            recent_tokens: 0,
        };
        Self {
            between_requests: model
                .requests_per_minute
                .and_then(|rate| MINUTE.checked_div(rate))
                .unwrap_or_default(),
            tokens_per_minute: model.tokens_per_minute.map(u64::from),
            state: Mutex::new(state),
            queue: tokio::sync::Mutex::new(()),
            changed: Notify::new(),
        }
    }

    pub(super) fn send_first_call_alone(&self) {
        self.state().awaits_first_reply = true;
    }

    pub(super) async fn admit(&self, estimated_tokens: u64, company: Company) -> Pass<'_> {
        let _first_in_line = self.queue.lock().await;
        loop {
            match self.try_admit(estimated_tokens, company) {
                Admission::Now { number } => {
                    return Pass {
                        throttle: self,
                        number,
                    };
                }
                Admission::NotBefore(time) => {
                    let _ = tokio::time::timeout_at(time, self.changed.notified()).await;
                }
            }
        }
    }

    pub(super) async fn wait_out_pause(&self) {
        while let Some(end) = self.end_of_pause() {
            tokio::time::sleep_until(end).await;
        }
    }

    fn end_of_pause(&self) -> Option<Instant> {
        self.state()
            .paused_until
            .filter(|end| *end > Instant::now())
    }

    fn try_admit(&self, tokens: u64, company: Company) -> Admission {
        let mut state = self.state();
        let now = Instant::now();
        while let Some(expired) = state
            .recent
            .pop_front_if(|call| call.started + MINUTE <= now)
        {
            state.recent_tokens -= expired.tokens;
        }
        if now < state.not_before {
            return Admission::NotBefore(state.not_before);
        }
        let is_full = f64::from(state.in_flight + 1) > state.window;
        let needs_quiet =
            company == Company::Alone || state.has_lone_call || state.awaits_first_reply;
        if is_full || (needs_quiet && state.in_flight > 0) {
            return Admission::NotBefore(now + MINUTE);
        }
        // A call larger than the whole limit goes alone.
        if let Some(limit) = self.tokens_per_minute
            && let Some(oldest) = state.recent.front()
            && state.recent_tokens + tokens > limit
        {
            return Admission::NotBefore(oldest.started + MINUTE);
        }
        state.not_before = now + self.between_requests;
        state.in_flight += 1;
        state.has_lone_call = company == Company::Alone;
        state.started += 1;
        let number = state.started;
        if self.tokens_per_minute.is_some() {
            state.recent.push_back(RecentCall {
                number,
                started: now,
                tokens,
            });
            state.recent_tokens += tokens;
        }
        Admission::Now { number }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// The calls that were in flight together halve it only once.
    fn halve_window(&mut self, call: u64) {
        if call > self.heeded {
            let in_use = self.window.min(self.in_flight.into());
            self.window = (in_use / 2.0).max(1.0);
            self.heeded = self.started;
        }
    }
}

impl Pass<'_> {
    pub(super) fn replied(&self, tokens: Option<u64>) {
        let mut state = self.throttle.state();
        state.awaits_first_reply = false;
        state.window = (state.window + 1.0 / state.window).min(state.ceiling);
        if let Some(tokens) = tokens
            && let Ok(index) = state
                .recent
                .binary_search_by_key(&self.number, |call| call.number)
        {
            let estimate = std::mem::replace(&mut state.recent[index].tokens, tokens);
            state.recent_tokens = state.recent_tokens - estimate + tokens;
        }
    }

    /// Pauses the whole model. Returns whether this is the first time that it was limited.
    pub(super) fn rate_limited(&self, pause: Duration) -> bool {
        let mut state = self.throttle.state();
        let end = Instant::now() + pause;
        state.not_before = state.not_before.max(end);
        state.paused_until = state.paused_until.max(Some(end));
        state.halve_window(self.number);
        !std::mem::replace(&mut state.was_rate_limited, true)
    }

    /// Returns whether this is the first time that a timeout has lowered the concurrency.
    pub(super) fn timed_out(&self) -> bool {
        let mut state = self.throttle.state();
        // A call that had the server to itself was simply slow.
        if state.in_flight == 1 {
            return false;
        }
        let is_first = state.ceiling.is_infinite();
        state.halve_window(self.number);
        state.ceiling = state.window;
        is_first
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        self.throttle.state().in_flight -= 1;
        self.throttle.changed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use repeval_core::Provider;

    use super::*;

    fn admit_up_to_8(throttle: &Throttle) -> Vec<Pass<'_>> {
        let mut passes = Vec::new();
        while passes.len() < 8
            && let Admission::Now { number } = throttle.try_admit(1, Company::Any)
        {
            passes.push(Pass { throttle, number });
        }
        passes
    }

    fn model() -> Model {
        Model::new("m", Provider::Openai, "m")
    }

    #[tokio::test(start_paused = true)]
    async fn requests_are_spread_over_the_minute() {
        let throttle = Throttle::new(&Model {
            requests_per_minute: Some(30),
            ..model()
        });
        let start = Instant::now();
        for _ in 0..31 {
            throttle.admit(1, Company::Any).await;
        }
        assert_eq!(start.elapsed().as_secs(), 60);
    }

    #[tokio::test(start_paused = true)]
    async fn estimated_tokens_are_refunded_when_the_reply_counts_them() {
        let throttle = Throttle::new(&Model {
            tokens_per_minute: Some(1000),
            ..model()
        });
        let start = Instant::now();
        for _ in 0..5 {
            throttle.admit(600, Company::Any).await.replied(Some(100));
        }
        assert_eq!(start.elapsed().as_secs(), 0);
        throttle.admit(600, Company::Any).await;
        assert_eq!(start.elapsed().as_secs(), 60);
        throttle.admit(5000, Company::Any).await;
        assert_eq!(start.elapsed().as_secs(), 120);
    }

    #[tokio::test(start_paused = true)]
    async fn a_call_that_was_admitted_before_a_429_still_waits_out_its_pause() {
        let throttle = Throttle::new(&model());
        let start = Instant::now();
        let admitted = admit_up_to_8(&throttle);
        admitted[0].rate_limited(Duration::from_secs(60));
        throttle.wait_out_pause().await;
        assert_eq!(start.elapsed().as_secs(), 60);
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_of_429s_halves_the_window_once_and_replies_restore_it() {
        let throttle = Throttle::new(&model());

        for pass in admit_up_to_8(&throttle) {
            pass.rate_limited(Duration::from_secs(2));
        }
        assert_eq!(admit_up_to_8(&throttle).len(), 0);
        tokio::time::advance(Duration::from_secs(2)).await;
        assert_eq!(admit_up_to_8(&throttle).len(), 4);
        for _ in 0..30 {
            throttle.admit(1, Company::Any).await.replied(None);
        }
        assert_eq!(admit_up_to_8(&throttle).len(), 8);
    }
}
