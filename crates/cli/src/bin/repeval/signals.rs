//! Ctrl-C and SIGTERM.

use std::sync::Arc;

use repeval_runner::CancellationToken;

use crate::console;
use crate::exit::{Exit, Failure};
use crate::progress::Progress;

/// The first signal lets calls in flight finish. The second leaves at once.
pub(crate) fn watch(progress: Arc<Progress>, resume: String) -> Result<CancellationToken, Failure> {
    let mut signals = Signals::listen()
        .map_err(|error| Failure::Fault(format!("cannot listen for signals: {error}")))?;
    let interrupt = CancellationToken::new();
    let token = interrupt.clone();
    tokio::spawn(async move {
        signals.next().await;
        token.cancel();
        progress.say(
            "Finishing the calls in flight. Press Ctrl-C again to leave at once, and lose them.",
        );
        signals.next().await;
        progress.finish();
        console::say(format!("To go on: {resume}"));
        std::process::exit(Exit::Interrupted as i32);
    });
    Ok(interrupt)
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 3]);

#[cfg(unix)]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        // With a handler, a limit on file size fails the write instead of killing the process.
        let file_size = signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?;
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            file_size,
        ]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate, _] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
