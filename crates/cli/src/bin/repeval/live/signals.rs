//! Ctrl-C and SIGTERM.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use repeval::CancellationToken;
use repeval_system::Signals;

use super::Attendance;
use super::progress::Progress;
use crate::console;
use crate::exit::Exit;

/// Whether [`watch`] has taken the signals over.
static ARE_CALLS_WATCHED: AtomicBool = AtomicBool::new(false);

impl Attendance {
    /// For a command that makes a run file. Until its calls start, a signal ends it at once, and
    /// leaves no draft behind.
    pub(crate) fn clearing_up(self) -> Self {
        // Without a listener, a signal is like a kill, whose draft the next run removes.
        if let Ok(mut signals) = Signals::listen() {
            tokio::spawn(async move {
                signals.next().await;
                if !ARE_CALLS_WATCHED.load(Ordering::SeqCst) {
                    leave();
                }
            });
        }
        self
    }
}

/// The first signal lets calls in flight finish. The second leaves at once.
pub(super) fn watch(
    signals: Signals,
    interrupt: CancellationToken,
    progress: Arc<Progress>,
    command_to_go_on: String,
) -> impl Future<Output = ()> {
    // This cannot wait until the task first runs, by when a call may be in flight.
    ARE_CALLS_WATCHED.store(true, Ordering::SeqCst);
    stop_on_signals(signals, interrupt, progress, command_to_go_on)
}

async fn stop_on_signals(
    mut signals: Signals,
    interrupt: CancellationToken,
    progress: Arc<Progress>,
    command_to_go_on: String,
) {
    signals.next().await;
    interrupt.cancel();
    progress
        .say("Finishing the calls in flight. Press Ctrl-C again to leave at once, and lose them.");

    signals.next().await;
    progress.finish();
    console::say(format!("To go on: {command_to_go_on}"));
    leave();
}

fn leave() -> ! {
    repeval_storage::remove_transient_files();
    Exit::Interrupted.now()
}
