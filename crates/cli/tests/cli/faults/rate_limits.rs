//! A rate limit costs time, and never a trial.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use repeval_simulator::{Response, Simulator};

use crate::support::*;

fn without_a_wait() -> Response {
    Response::error(429, "slow down").header("retry-after-ms", "0")
}

#[test]
fn a_limit_that_asks_for_no_wait_is_waited_out_past_the_retries() {
    const WINDOW: Duration = Duration::from_millis(700);
    let next_free = Mutex::new(Instant::now());
    let simulator = Simulator::start(move |request| {
        let mut next_free = next_free.lock().unwrap();
        if request.arrived < *next_free {
            return without_a_wait();
        }
        *next_free = request.arrived + WINDOW;
        request.reply(RIGHT)
    });
    let project = Project::new(&simulator, 5);
    project.ok(&format!("{RUN} --retries 1")).prints("100% 5/5");
    assert!(simulator.count() < 60, "{}", simulator.count());
}

#[test]
fn a_limit_that_never_lifts_leaves_the_trials_pending() {
    let simulator = Simulator::start(|_| without_a_wait());
    Project::new(&simulator, 2)
        .exits(3, &format!("{RUN} --retries 1 --outage 0"))
        .says("Resume when its limit allows")
        .says("2 trials pending");
}
