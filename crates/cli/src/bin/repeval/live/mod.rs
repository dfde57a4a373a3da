//! Attends a command while it works: shows its events, and turns Ctrl-C into a cancelled token.

mod download;
mod pace;
mod progress;
mod signals;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use repeval::calls::{CallEvent, Workload};
use repeval::{CancellationToken, Event, Events};

use crate::console;
use crate::exit::Exit;
use crate::wording::{self, GoOn};
use download::Downloads;
use progress::Progress;

/// Where there is no terminal for a bar, a plain line comes this often.
const BETWEEN_LINES: Duration = Duration::from_secs(10);

/// What a command that calls on a run's account is given.
pub(crate) struct Attendance {
    pub(crate) events: Events,
    /// The first Ctrl-C during the calls cancels it.
    pub(crate) interrupt: CancellationToken,
}

struct Listener {
    go_on: GoOn,
    interrupt: CancellationToken,
    downloads: Downloads,
    /// Set when the calls start.
    progress: OnceLock<Arc<Progress>>,
}

/// For a command that has nothing to stop in good order.
pub(crate) fn events() -> Events {
    attend(GoOn::SameCommand).events
}

/// `go_on` is what the user is told after a second Ctrl-C.
pub(crate) fn attend(go_on: GoOn) -> Attendance {
    let interrupt = CancellationToken::new();
    let listener = Listener {
        go_on,
        interrupt: interrupt.clone(),
        downloads: Downloads::default(),
        progress: OnceLock::new(),
    };
    let events = Events::new(move |event| listener.show(event));
    Attendance { events, interrupt }
}

impl Listener {
    fn show(&self, event: Event) {
        match event {
            Event::Note(note) => console::say(wording::note(note)),
            Event::Warning(warning) => console::warn(wording::warning(warning)),
            Event::Download(event) => self.downloads.show(event),
            Event::Calls(event) => {
                if let CallEvent::Starting(workload) = &event {
                    self.progress.get_or_init(|| self.start(workload));
                }
                if let Some(progress) = self.progress.get() {
                    progress.show(event);
                }
            }
        }
    }

    /// Until the calls start, nothing can be lost, so Ctrl-C simply ends the process.
    fn start(&self, workload: &Arc<Workload>) -> Arc<Progress> {
        let signals = match repeval_system::Signals::listen() {
            Ok(signals) => signals,
            Err(error) => {
                console::error(format!("cannot listen for signals: {error}"));
                Exit::Fault.now();
            }
        };
        let progress = Arc::new(Progress::new(workload.clone()));
        tokio::spawn(signals::watch(
            signals,
            self.interrupt.clone(),
            progress.clone(),
            self.go_on.command(&workload.run),
        ));
        progress
    }
}

fn bar(length: u64, template: &str) -> ProgressBar {
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length).with_style(style.progress_chars("━━─"))
}
