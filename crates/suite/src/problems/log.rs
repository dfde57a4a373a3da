//! Gathers problems while loading goes on past them.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::fmt::Display;
use std::hash::BuildHasher;

use indexmap::IndexMap;
use repeval_core::text::count;

use super::{LineMistake, Loaded, Place, Problem, Problems};

/// A file with a mistake on every line is reported by its first ones.
const MAX_LISTED: usize = 60;
/// Warnings of one kind have one remedy, and must not crowd out the others.
const MAX_OF_A_KIND: usize = 5;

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
        let entry = Entry::new(place, message.to_string());
        self.errors.borrow_mut().add(entry);
    }

    pub(crate) fn warn(&self, place: &Place, message: impl Display) {
        self.count.update(|count| count + 1);
        let entry = Entry::new(place, message.to_string());
        self.warnings.borrow_mut().add(entry);
    }

    /// For a warning that many tasks or fields may each give. Those of one `kind` and `subject`
    /// count as one, however they are worded, and only the first few subjects are listed.
    pub(crate) fn warn_of(&self, kind: &str, subject: &str, place: &Place, message: impl Display) {
        self.count.update(|count| count + 1);
        self.warnings.borrow_mut().add(Entry {
            kind: Some(kind.to_owned()),
            subject: subject.to_owned(),
            ..Entry::new(place, message.to_string())
        });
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
            let warnings = self.warnings.into_inner().into_warnings();
            return Ok(Loaded { value, warnings });
        }
        Err(Problems {
            unlisted: errors.unlisted_count(),
            listed: sorted(errors.listed),
        })
    }

    /// The warnings, unless there was an error.
    pub(crate) fn into_warnings(self) -> Result<Vec<Problem>, Problems> {
        Ok(self.finish(Some(()))?.warnings)
    }
}

/// Problems of one severity, with each subject listed once for each file.
#[derive(Default)]
struct Gathered {
    listed: Vec<Entry>,
    /// By the kind that had too many, or under `None` once the whole list was full.
    unlisted: IndexMap<Option<String>, Unlisted>,
}

struct Entry {
    problem: Problem,
    kind: Option<String>,
    subject: String,
    /// A line that is checked again, as under each condition, must not count as another line.
    last_seen: Place,
}

struct Unlisted {
    first: Place,
    /// Hashes of their subjects, since there may be one for each of a million tasks.
    subjects: HashSet<u64>,
}

impl Entry {
    fn new(place: &Place, message: String) -> Self {
        Self {
            kind: None,
            subject: message.clone(),
            problem: Problem {
                place: place.clone(),
                message,
                repeats: 0,
            },
            last_seen: place.clone(),
        }
    }

    fn is_like(&self, other: &Self) -> bool {
        self.subject == other.subject
            && self.kind == other.kind
            && self.last_seen.file == other.last_seen.file
    }
}

impl Gathered {
    fn add(&mut self, new: Entry) {
        if let Some(entry) = self.listed.iter_mut().find(|entry| entry.is_like(&new)) {
            let place = new.last_seen;
            if entry.last_seen != place && entry.problem.place != place {
                entry.problem.repeats += 1;
            }
            entry.last_seen = place;
            return;
        }
        let of_its_kind = self.listed.iter().filter(|entry| entry.kind == new.kind);
        if new.kind.is_some() && of_its_kind.count() == MAX_OF_A_KIND {
            self.leave_out(new.kind.clone(), &new);
        } else if self.listed.len() == MAX_LISTED {
            self.leave_out(None, &new);
        } else {
            self.listed.push(new);
        }
    }

    fn leave_out(&mut self, kind: Option<String>, entry: &Entry) {
        let unlisted = self.unlisted.entry(kind).or_insert_with(|| Unlisted {
            first: entry.last_seen.clone(),
            subjects: HashSet::new(),
        });
        let identity = (&entry.last_seen.file, &entry.kind, &entry.subject);
        let hash = unlisted.subjects.hasher().hash_one(identity);
        unlisted.subjects.insert(hash);
    }

    fn unlisted_count(&self) -> usize {
        self.unlisted.values().map(|each| each.subjects.len()).sum()
    }

    /// Those that are listed, and then how many are not.
    fn into_warnings(self) -> Vec<Problem> {
        let mut warnings = sorted(self.listed);
        for (kind, unlisted) in self.unlisted {
            let more = count(unlisted.subjects.len(), "more warning");
            let message = match kind {
                Some(kind) => format!("and {more} about {kind}, from here on"),
                None => format!("and {more}, from here on"),
            };
            warnings.push(Problem {
                place: unlisted.first,
                message,
                repeats: 0,
            });
        }
        warnings
    }
}

/// By file, in the order of their first problems, and then by line.
fn sorted(entries: Vec<Entry>) -> Vec<Problem> {
    let mut problems: Vec<_> = entries.into_iter().map(|entry| entry.problem).collect();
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
