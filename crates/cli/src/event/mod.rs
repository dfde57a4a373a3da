//! What a command tells its caller while it works. The caller finds the words.

mod note;
mod warning;

use std::sync::Arc;

use repeval_suite::Problem;

use crate::calls::CallEvent;

pub use note::Note;
pub use warning::Warning;

pub enum Event {
    Note(Note),
    Warning(Warning),
    Download(DownloadEvent),
    Calls(CallEvent),
}

/// How far an embedded model's files have been fetched.
pub enum DownloadEvent {
    Received {
        file: String,
        bytes: u64,
        total: u64,
    },
    /// Nothing more will be fetched, whether or not all went well.
    Ended,
}

/// Where a command's events go.
#[derive(Clone)]
pub struct Events {
    listener: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Events {
    /// The command waits while `listener` has an event. During calls, several threads send them.
    pub fn new(listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self {
            listener: Arc::new(listener),
        }
    }

    pub(crate) fn send(&self, event: Event) {
        (self.listener)(event);
    }

    pub(crate) fn note(&self, note: Note) {
        self.send(Event::Note(note));
    }

    pub(crate) fn warn(&self, warning: Warning) {
        self.send(Event::Warning(warning));
    }

    /// Passes on the warnings that came with a file.
    pub(crate) fn warn_of(&self, problems: &[Problem]) {
        for problem in problems {
            self.warn(Warning::InFile(problem.clone()));
        }
    }
}
