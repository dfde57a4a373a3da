//! Shows the progress of a model's files as they download.

use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use indicatif::{DecimalBytes, ProgressBar};
use repeval::event::DownloadEvent;

use super::{BETWEEN_LINES, bar};
use crate::console;

const TEMPLATE: &str = "{bar:30} {decimal_bytes}/{decimal_total_bytes}, {eta} left";

#[derive(Default)]
pub(super) struct Downloads {
    current: Mutex<Option<Download>>,
}

/// Dropping it clears its bar.
struct Download {
    file: String,
    bar: ProgressBar,
    last_line: Instant,
}

impl Downloads {
    pub(super) fn show(&self, event: DownloadEvent) {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        let DownloadEvent::Received { file, bytes, total } = event else {
            *current = None;
            return;
        };
        if current.as_ref().is_some_and(|shown| shown.file != file) {
            *current = None;
        }
        let download = current.get_or_insert_with(|| Download::start(file, total));
        download.advance(bytes, total);
    }
}

impl Download {
    fn start(file: String, total: u64) -> Self {
        console::say(format!("Downloading {file} ({})", DecimalBytes(total)));
        Self {
            file,
            bar: bar(total, TEMPLATE),
            last_line: Instant::now(),
        }
    }

    fn advance(&mut self, bytes: u64, total: u64) {
        self.bar.set_position(bytes);
        if self.bar.is_hidden() && self.last_line.elapsed() >= BETWEEN_LINES {
            let line = format!("{} of {}", DecimalBytes(bytes), DecimalBytes(total));
            console::say(line);
            self.last_line = Instant::now();
        }
    }
}
