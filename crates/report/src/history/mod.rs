//! A suite's runs over time, and what changed from one to the next.
//!
//! `reader` takes the runs one at a time, and makes an `entry` of each cell, which `compare` pairs
//! with that cell's entry before. `changes` flags what differs. The fields of these types are the
//! keys of `history --format json`.

mod answer;
mod changes;
mod entry;
mod flat;
mod page;
mod reader;
mod wording;

use serde::Serialize;

use self::entry::Entry;
pub use self::reader::HistoryReader;
use crate::answer::{Answer, Flat};
use crate::page::Page;
use crate::{Document, Measure};

#[derive(Serialize)]
pub struct History {
    /// In one sentence.
    answer: String,
    suite: String,
    metric: Measure,
    /// Their names, the oldest first.
    runs: Vec<String>,
    /// Why each run that is missing from it was left out.
    warnings: Vec<String>,
    /// By run, and then by cell.
    rows: Vec<Entry>,
}

impl History {
    /// Whether some run has finished trials, and yet the metric applies to none.
    pub fn lacks_metric(&self) -> bool {
        let figures = || self.rows.iter().map(|entry| &entry.figures);
        figures().any(|cell| cell.usage.trials > cell.errors)
            && figures().all(|cell| cell.estimate.value.is_none())
    }
}

impl Answer for History {
    fn document(&self) -> Document {
        wording::document(self)
    }

    fn page(&self) -> Page {
        page::page(self)
    }

    fn flat(&self) -> Flat {
        flat::table(self)
    }
}
