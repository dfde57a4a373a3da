//! Ctrl-C and SIGTERM.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use repeval::CancellationToken;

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

#[cfg(unix)]
pub(super) struct Signals {
    interrupt: tokio::signal::unix::Signal,
    terminate: tokio::signal::unix::Signal,
    /// With a handler, a limit on file size fails the write instead of killing the process.
    _file_size: tokio::signal::unix::Signal,
}

#[cfg(unix)]
impl Signals {
    pub(super) fn listen() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};

        let file_size = SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw());
        Ok(Self {
            _file_size: signal(file_size)?,
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
pub(super) struct Signals {
    interrupt: tokio::signal::windows::CtrlC,
}

#[cfg(windows)]
impl Signals {
    pub(super) fn listen() -> io::Result<Self> {
        let interrupt = tokio::signal::windows::ctrl_c()?;
        Ok(Self { interrupt })
    }

    async fn next(&mut self) {
        self.interrupt.recv().await;
    }
}
