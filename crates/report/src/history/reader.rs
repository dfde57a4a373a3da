//! Reads a suite's runs, each once, and keeps of each cell only what its next run is held against.

use repeval_storage::{RunFile, Scoring};

use super::entry::Entry;
use super::{History, answer, changes};
use crate::compare::{Results, SideResults, Step};
use crate::{Error, Filter, Measure, Side};

/// Where every run has the same cells, one earlier run is kept. Each that is kept is an open file.
const MAX_KEPT_RUNS: usize = 32;

/// Give it the runs from the oldest to the newest.
pub struct HistoryReader {
    metric: Measure,
    filter: Filter,
    runs: Vec<String>,
    entries: Vec<Entry>,
    kept: Vec<KeptRun>,
}

/// A run that is the last to have had some of its cells.
struct KeptRun {
    run: RunFile,
    scoring: Scoring,
    results: Results<()>,
    /// The indexes of the entries of those cells.
    entries: Vec<usize>,
}

impl HistoryReader {
    pub fn new(metric: Measure, filter: Filter) -> Self {
        Self {
            metric,
            filter,
            runs: Vec::new(),
            entries: Vec::new(),
            kept: Vec::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// After an error, the history is as it was.
    pub fn add(&mut self, run: RunFile, scoring: Scoring) -> Result<(), Error> {
        let side = self.side(&run, &scoring);
        let new = SideResults::read(&side, &self.metric, &[])?;
        let cells = new.cell_indexes().into_iter();
        let mut entries: Vec<Entry> = cells.map(|cell| Entry::of(&new, cell)).collect();
        for kept in std::mem::take(&mut self.kept) {
            let kept = self.pair(kept, &new, &mut entries);
            self.keep(kept);
        }

        let mut results = new.with_side(());
        let mut leading = Vec::new();
        for entry in entries {
            let earlier = entry.earlier.map(|index| &self.entries[index]);
            if earlier.is_none_or(|earlier| entry.supersedes(earlier)) {
                leading.push(self.entries.len());
            } else {
                results.forget_cell(entry.cell);
            }
            self.entries.push(entry);
        }
        self.runs.push(run.name());
        self.keep(KeptRun {
            run,
            scoring,
            results,
            entries: leading,
        });
        Ok(())
    }

    /// `warnings` say why runs were left out.
    pub fn finish(mut self, suite: String, warnings: Vec<String>) -> History {
        changes::flag(&mut self.entries, &self.metric);
        let mut history = History {
            answer: String::new(),
            suite,
            metric: self.metric,
            runs: self.runs,
            warnings,
            rows: self.entries,
        };
        history.answer = answer::sentence(&history);
        history
    }

    fn side<'a>(&self, run: &'a RunFile, scoring: &Scoring) -> Side<'a> {
        Side {
            run,
            scoring: scoring.clone(),
            filter: self.filter.clone(),
        }
    }

    /// Holds `entries` against the same cells of `kept`, which loses those that they supersede.
    fn pair(&self, kept: KeptRun, new: &SideResults<'_>, entries: &mut [Entry]) -> KeptRun {
        let side = self.side(&kept.run, &kept.scoring);
        let mut base = kept.results.with_side(&side);
        let mut still_leading = Vec::new();
        for index in kept.entries {
            let earlier = &self.entries[index];
            let Some(entry) = entries.iter_mut().find(|one| one.is_of_same_cell(earlier)) else {
                still_leading.push(index);
                continue;
            };
            entry.earlier = Some(index);
            if let Some(step) = Step::of(&base, earlier.cell, new, entry.cell) {
                entry.set_step(step, &earlier.run);
            }
            if entry.supersedes(earlier) {
                base.forget_cell(earlier.cell);
            } else {
                still_leading.push(index);
            }
        }
        KeptRun {
            results: base.with_side(()),
            entries: still_leading,
            run: kept.run,
            scoring: kept.scoring,
        }
    }

    fn keep(&mut self, run: KeptRun) {
        if !run.entries.is_empty() {
            self.kept.push(run);
        }
        if self.kept.len() > MAX_KEPT_RUNS {
            self.kept.remove(0);
        }
    }
}
