//! Ctrl-C and SIGTERM.

use std::io;
use std::sync::Arc;

use repeval::CancellationToken;

use super::progress::Progress;
use crate::console;
use crate::exit::Exit;

/// The first signal lets calls in flight finish. The second leaves at once.
pub(super) async fn watch(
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
    Exit::Interrupted.now();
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
