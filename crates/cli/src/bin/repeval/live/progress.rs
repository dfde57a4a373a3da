//! Shows how far the calls have come: a bar on a terminal, and otherwise a line now and then.

use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar};
use repeval::calls::{CallEvent, Workload};
use repeval_core::text::count;
use repeval_core::{Spending, Status};
use repeval_runner::Event as RunnerEvent;
use repeval_storage::Counts;

use super::pace::Pace;
use super::{BETWEEN_LINES, bar};
use crate::{console, wording};

const BETWEEN_TICKS: Duration = Duration::from_millis(200);
const BETWEEN_DRAWINGS: Duration = Duration::from_millis(50);
/// Below so many trials a second, the bar is drawn at every change, and so never lags.
const SLOW_RATE: f64 = 200.0;

pub(super) struct Progress {
    workload: Arc<Workload>,
    bar: ProgressBar,
    started: Instant,
    state: Mutex<State>,
}

struct State {
    counts: Counts,
    spending: Spending,
    /// Trials that have ended in this launch.
    ran: u64,
    pace: Pace,
    last_shown: Instant,
}

impl Progress {
    pub(super) fn new(workload: Arc<Workload>) -> Self {
        let state = State {
            counts: workload.counts,
            spending: workload.spending,
            ran: 0,
            pace: Pace::default(),
            last_shown: Instant::now(),
        };
        let bar = bar(workload.to_run, "{spinner} {bar:30} {wide_msg}");
        bar.enable_steady_tick(BETWEEN_TICKS);
        Self {
            workload,
            bar,
            started: Instant::now(),
            state: Mutex::new(state),
        }
    }

    pub(super) fn show(&self, event: CallEvent) {
        match event {
            CallEvent::Starting(_) => self.bar.set_message(self.state().summary()),
            CallEvent::Lost(calls) => self.say(format!(
                "The run had {} in flight when it ended. Such calls are recorded as lost, with \
                 unknown cost.",
                count(calls, "call")
            )),
            CallEvent::Runner(RunnerEvent::CallEnded { cost, allowance }) => {
                self.update(|state| state.spending.add_call(cost, allowance));
            }
            CallEvent::Runner(RunnerEvent::TrialEnded { was, is }) => {
                self.update(|state| state.end_trial(was, is));
            }
            CallEvent::Runner(RunnerEvent::Notice(notice)) => {
                self.say(wording::notice(&notice, &self.workload));
            }
            CallEvent::Recounted { counts, spending } => self.update(|state| {
                state.counts = counts;
                state.spending = spending;
            }),
            CallEvent::Finished => self.finish(),
        }
    }

    /// Prints above the bar.
    pub(super) fn say(&self, message: impl Display) {
        self.bar.suspend(|| console::say(message));
    }

    pub(super) fn finish(&self) {
        self.bar.finish_and_clear();
        let summary = self.state().summary();
        let seconds = self.started.elapsed().as_secs_f64();
        console::say(format!("{summary}, in {seconds:.1} s"));
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        if !self.is_due(state.last_shown.elapsed()) {
            return;
        }
        let line = self.line(&state);
        if self.bar.is_hidden() {
            console::say(line);
        } else {
            self.bar.set_position(state.ran);
            self.bar.set_message(line);
        }
        state.last_shown = Instant::now();
    }

    fn is_due(&self, since_shown: Duration) -> bool {
        if self.bar.is_hidden() {
            return since_shown >= BETWEEN_LINES;
        }
        since_shown >= BETWEEN_DRAWINGS || self.bar.per_sec() < SLOW_RATE
    }

    fn line(&self, state: &State) -> String {
        let summary = state.summary();
        let left = self.workload.to_run.saturating_sub(state.ran);
        match state.pace.time_for(left) {
            Some(time_left) if left > 0 => format!("{summary}, {} left", HumanDuration(time_left)),
            _ => summary,
        }
    }
}

impl State {
    fn end_trial(&mut self, was: Status, is: Status) {
        let former = match was {
            Status::Pending => &mut self.counts.pending,
            Status::Error => &mut self.counts.errors,
            Status::Replied => &mut self.counts.replied,
        };
        *former = former.saturating_sub(1);
        self.counts.add(is);
        self.ran += 1;
        self.pace.note_end(Instant::now());
    }

    fn summary(&self) -> String {
        let total = self.counts.total();
        let done = total - self.counts.pending;
        let errors = count(self.counts.errors, "error");
        let cost = self.spending.summary();
        format!("{done}/{total} done, {errors}, cost {cost}")
    }
}
