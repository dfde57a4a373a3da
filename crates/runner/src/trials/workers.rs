//! Threads for scoring. A slow rule or a long list would otherwise hold up the threads that read
//! the sockets, and count in the latency of other calls.

use std::num::NonZero;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use tokio::sync::oneshot;

/// Most trials are scored in less time than it takes to wake a thread. So an idle worker lets a few
/// gather before it waits to be woken.
const GATHERING: Duration = Duration::from_millis(2);

type Job = Box<dyn FnOnce() + Send>;

/// The threads end when this is dropped.
pub(super) struct Workers {
    jobs: Sender<Job>,
}

impl Workers {
    /// One core is left for the calls, where there are several.
    pub(super) fn start() -> Self {
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let (jobs, queued) = mpsc::channel();
        let queued = Arc::new(Mutex::new(queued));
        for _ in 0..(cores - 1).max(1) {
            let queued = queued.clone();
            thread::spawn(move || {
                while let Some(job) = next_job(&queued) {
                    job();
                }
            });
        }
        Self { jobs }
    }

    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> T {
        let (finish, finished) = oneshot::channel();
        let job = move || {
            // Whoever waited may be gone, if the program is ending.
            let _ = finish.send(work());
        };
        let _ = self.jobs.send(Box::new(job));
        finished.await.expect("a worker ends only with a panic")
    }
}

fn next_job(queued: &Mutex<Receiver<Job>>) -> Option<Job> {
    let queued = queued.lock().unwrap_or_else(PoisonError::into_inner);
    if let Ok(job) = queued.try_recv() {
        return Some(job);
    }
    thread::sleep(GATHERING);
    queued.recv().ok()
}
