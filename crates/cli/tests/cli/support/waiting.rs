//! Ways for a test and its simulator to wait for, and steer, each other.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

/// It only ends a test that hangs.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Holds the simulator's replies back until a test lets them go.
#[derive(Clone, Default)]
pub(crate) struct Latch {
    is_open: Arc<Mutex<bool>>,
    opened: Arc<Condvar>,
}

/// A flag that a test shares with its simulator's script. It starts off.
#[derive(Clone, Default)]
pub(crate) struct Switch {
    is_on: Arc<AtomicBool>,
}

impl Latch {
    pub(crate) fn wait(&self) {
        let is_open = self.is_open.lock().unwrap();
        let _guard = self
            .opened
            .wait_timeout_while(is_open, LONGEST_WAIT, |is_open| !*is_open);
    }

    pub(crate) fn open(&self) {
        *self.is_open.lock().unwrap() = true;
        self.opened.notify_all();
    }
}

impl Switch {
    pub(crate) fn is_on(&self) -> bool {
        self.is_on.load(Ordering::SeqCst)
    }

    pub(crate) fn turn_on(&self) {
        self.is_on.store(true, Ordering::SeqCst);
    }

    pub(crate) fn turn_off(&self) {
        self.is_on.store(false, Ordering::SeqCst);
    }
}

#[track_caller]
pub(crate) fn wait_until(is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < LONGEST_WAIT, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}
