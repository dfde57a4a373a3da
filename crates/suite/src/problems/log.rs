//! Gathers problems while loading goes on past them.

use std::cell::{Cell, RefCell};
use std::fmt::Display;

use super::{LineMistake, Loaded, Place, Problem, Problems};

/// A file with a mistake on every line is reported by its first ones.
const MAX_LISTED: usize = 60;

/// Every reader of one load shares it, so it is written through `&self`.
#[derive(Default)]
pub(crate) struct Log {
    errors: RefCell<Gathered>,
    warnings: RefCell<Gathered>,
    count: Cell<usize>,
}

impl Log {
    pub(crate) fn error(&self, place: &Place, message: impl Display) {
        self.count.update(|count| count + 1);
        self.errors.borrow_mut().add(place, message.to_string());
    }

    pub(crate) fn warn(&self, place: &Place, message: impl Display) {
        self.count.update(|count| count + 1);
        self.warnings.borrow_mut().add(place, message.to_string());
    }

    /// How many errors and warnings have been logged, repeats included.
    pub(crate) fn count(&self) -> usize {
        self.count.get()
    }

    /// The value, or `None` with its error logged.
    pub(crate) fn check<T>(&self, place: &Place, result: Result<T, impl Display>) -> Option<T> {
        result.inspect_err(|error| self.error(place, error)).ok()
    }

    /// The value, or `None` with the mistake logged at its line of `file`.
    pub(crate) fn check_parsed<T>(
        &self,
        file: &Place,
        result: Result<T, LineMistake>,
    ) -> Option<T> {
        result
            .inspect_err(|mistake| self.error(&file.at(mistake.line), &mistake.message))
            .ok()
    }

    /// `value` with the warnings, unless there was an error.
    pub(crate) fn finish<T>(self, value: Option<T>) -> Result<Loaded<T>, Problems> {
        let errors = self.errors.into_inner();
        if let Some(value) = value
            && errors.listed.is_empty()
        {
            let warnings = self.warnings.into_inner().into_sorted();
            return Ok(Loaded { value, warnings });
        }
        Err(Problems {
            unlisted: errors.unlisted,
            listed: errors.into_sorted(),
        })
    }

    /// The warnings, unless there was an error.
    pub(crate) fn into_warnings(self) -> Result<Vec<Problem>, Problems> {
        Ok(self.finish(Some(()))?.warnings)
    }
}

/// Problems of one severity, with each message listed once for each file.
#[derive(Default)]
struct Gathered {
    listed: Vec<Entry>,
    unlisted: usize,
}

struct Entry {
    problem: Problem,
    /// A line that is checked again, as under each condition, must not count as another line.
    last_seen: Place,
}

impl Gathered {
    fn add(&mut self, place: &Place, message: String) {
        let same = self.listed.iter_mut().find(|entry| {
            entry.problem.message == message && entry.problem.place.file == place.file
        });
        if let Some(entry) = same {
            if entry.last_seen != *place && entry.problem.place != *place {
                entry.problem.repeats += 1;
            }
            entry.last_seen = place.clone();
            return;
        }
        if self.listed.len() == MAX_LISTED {
            self.unlisted += 1;
            return;
        }
        self.listed.push(Entry {
            problem: Problem {
                place: place.clone(),
                message,
                repeats: 0,
            },
            last_seen: place.clone(),
        });
    }

    /// By file, in the order of their first problems, and then by line.
    fn into_sorted(self) -> Vec<Problem> {
        let mut problems: Vec<_> = self.listed.into_iter().map(|entry| entry.problem).collect();
        let files: Vec<_> = problems
            .iter()
            .map(|problem| problem.place.file.clone())
            .collect();
        problems.sort_by_key(|problem| {
            let file_rank = files.iter().position(|file| *file == problem.place.file);
            (file_rank, problem.place.line)
        });
        problems
    }
}
