//! Shows how far a run has come: a bar on a terminal, and otherwise a plain line now and then.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use repeval_core::text::count;
use repeval_core::{Spending, Status};
use repeval_storage::Counts;

use crate::console;

pub(crate) const BETWEEN_LINES: Duration = Duration::from_secs(10);
const BETWEEN_DRAWINGS: Duration = Duration::from_millis(50);

pub(crate) struct Progress {
    bar: ProgressBar,
    started: Instant,
    /// Trials to run in this launch.
    to_run: u64,
    state: Mutex<State>,
}

struct State {
    counts: Counts,
    spending: Spending,
    ran: u64,
    shown: Instant,
}

pub(crate) fn bar(length: u64, template: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length).with_style(style.progress_chars("━━─"))
}

impl State {
    fn summary(&self) -> String {
        let Self {
            counts, spending, ..
        } = self;
        let done = counts.total() - counts.pending;
        format!(
            "{done}/{} done, {}, cost {}",
            counts.total(),
            count(counts.errors, "error"),
            spending.summary()
        )
    }
}

impl Progress {
    pub(crate) fn new(counts: Counts, spending: Spending, to_run: u64) -> Self {
        let state = Mutex::new(State {
            counts,
            spending,
            ran: 0,
            shown: Instant::now(),
        });
        let progress = Self {
            bar: bar(to_run, "{spinner} {bar:30} {wide_msg}"),
            started: Instant::now(),
            to_run,
            state,
        };
        progress.bar.enable_steady_tick(Duration::from_millis(200));
        progress.update(|state| progress.bar.set_message(progress.line(state)));
        progress
    }

    pub(crate) fn call_ended(
        &self,
        cost: Option<repeval_core::Usd>,
        allowance: Option<repeval_core::Usd>,
    ) {
        self.update(|state| state.spending.add_call(cost, allowance));
    }

    pub(crate) fn trial_ended(&self, was: Status, is: Status) {
        self.update(|state| {
            let left = match was {
                Status::Pending => &mut state.counts.pending,
                Status::Error => &mut state.counts.errors,
                Status::Replied => &mut state.counts.replied,
            };
            *left = left.saturating_sub(1);
            state.counts.add(is);
            state.ran += 1;
        });
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut state);
        let since = state.shown.elapsed();
        if self.bar.is_hidden() && since >= BETWEEN_LINES {
            console::say(self.line(&state));
            state.shown = Instant::now();
        } else if !self.bar.is_hidden() && (since >= BETWEEN_DRAWINGS || self.bar.per_sec() < 200.0)
        {
            self.bar.set_position(state.ran);
            self.bar.set_message(self.line(&state));
            state.shown = Instant::now();
        }
    }

    fn line(&self, state: &State) -> String {
        let ran = &state.ran;
        let left = match self.to_run.saturating_sub(*ran) {
            left if left == 0 || *ran == 0 => String::new(),
            left => format!(
                ", {} left",
                HumanDuration(self.started.elapsed().mul_f64(left as f64 / *ran as f64))
            ),
        };
        format!("{}{left}", state.summary())
    }

    /// Prints above the bar.
    pub(crate) fn say(&self, message: impl std::fmt::Display) {
        self.bar.suspend(|| console::say(message));
    }

    /// For when a cell has been left out with its trials, or calls of an earlier launch have ended.
    pub(crate) fn recount(&self, counts: Counts, spending: Spending) {
        self.update(|state| (state.counts, state.spending) = (counts, spending));
    }

    pub(crate) fn finish(&self) {
        self.bar.finish_and_clear();
        let done = self
            .state
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .summary();
        console::say(format!(
            "{done}, in {:.1} s",
            self.started.elapsed().as_secs_f64()
        ));
    }
}
