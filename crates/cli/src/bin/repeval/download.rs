//! Shows the progress of a model's files as they download.

use std::cell::RefCell;
use std::time::Instant;

use indicatif::{DecimalBytes, ProgressBar};
use repeval_local::Progress;

use crate::console;
use crate::progress::{BETWEEN_LINES, bar};

/// The file under way, with its bar and when it was last shown.
#[derive(Default)]
pub(crate) struct Download(RefCell<Option<(String, ProgressBar, Instant)>>);

impl Download {
    pub(crate) fn show(&self, Progress { file, bytes, total }: Progress<'_>) {
        let mut current = self.0.borrow_mut();
        current.take_if(|(name, ..)| name != file);
        let (_, bar, shown) = current.get_or_insert_with(|| {
            console::say(format!("Downloading {file} ({})", DecimalBytes(total)));
            (
                file.to_owned(),
                bar(
                    total,
                    "{bar:30} {decimal_bytes}/{decimal_total_bytes}, {eta} left",
                ),
                Instant::now(),
            )
        });
        bar.set_position(bytes);
        if bar.is_hidden() && shown.elapsed() >= BETWEEN_LINES {
            console::say(format!(
                "{} of {}",
                DecimalBytes(bytes),
                DecimalBytes(total)
            ));
            *shown = Instant::now();
        }
    }
}
