//! Mistakes and warnings, each with its place.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use repeval_core::text::count;

/// A file with a mistake on every line is reported by its first ones.
const MAX_LISTED: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) file: Arc<str>,
    pub(crate) line: Option<usize>,
}

impl Place {
    pub(crate) fn file(name: &str) -> Self {
        Self {
            file: name.into(),
            line: None,
        }
    }

    pub(crate) fn at(&self, line: usize) -> Self {
        Self {
            file: self.file.clone(),
            line: Some(line),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.file)?;
        self.line
            .map_or(Ok(()), |line| write!(formatter, ":{line}"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    place: Place,
    message: String,
    /// How many more places have the very same problem.
    repeats: usize,
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.place, self.message)?;
        if self.repeats > 0 {
            write!(formatter, " (and on {})", count(self.repeats, "more line"))?;
        }
        Ok(())
    }
}

/// Why files could not be loaded.
#[derive(Debug)]
pub struct Problems {
    listed: Vec<Problem>,
    unlisted: usize,
}

impl fmt::Display for Problems {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let ([only], 0) = (self.listed.as_slice(), self.unlisted) {
            return only.fmt(formatter);
        }
        write!(
            formatter,
            "{}",
            count(self.listed.len() + self.unlisted, "mistake")
        )?;
        self.listed
            .iter()
            .try_for_each(|problem| write!(formatter, "\n  {problem}"))?;
        if self.unlisted > 0 {
            write!(formatter, "\n  and {} more", self.unlisted)?;
        }
        Ok(())
    }
}

impl std::error::Error for Problems {}

/// Gathers problems while loading goes on past them.
#[derive(Default)]
pub(crate) struct Log {
    errors: RefCell<Gathered>,
    warnings: RefCell<Gathered>,
    /// Repeats included.
    logged: std::cell::Cell<usize>,
}

#[derive(Default)]
struct Gathered {
    listed: Vec<(Problem, Place)>,
    unlisted: usize,
}

impl Gathered {
    fn add(&mut self, place: &Place, message: String) {
        let same = self.listed.iter().position(|(problem, _)| {
            problem.message == message && problem.place.file == place.file
        });
        match same {
            Some(index) => {
                let (problem, latest) = &mut self.listed[index];
                problem.repeats += usize::from(latest != place && problem.place != *place);
                *latest = place.clone();
            }
            None if self.listed.len() == MAX_LISTED => self.unlisted += 1,
            None => self.listed.push((
                Problem {
                    place: place.clone(),
                    message,
                    repeats: 0,
                },
                place.clone(),
            )),
        }
    }

    fn into_list(self) -> Vec<Problem> {
        let mut listed: Vec<_> = self
            .listed
            .into_iter()
            .map(|(problem, _)| problem)
            .collect();
        let files: Vec<_> = listed
            .iter()
            .map(|problem| problem.place.file.clone())
            .collect();
        listed.sort_by_key(|problem| {
            (
                files.iter().position(|file| *file == problem.place.file),
                problem.place.line,
            )
        });
        listed
    }
}

impl Log {
    pub(crate) fn error(&self, place: &Place, message: impl Into<String>) {
        self.logged.update(|count| count + 1);
        self.errors.borrow_mut().add(place, message.into());
    }

    pub(crate) fn warn(&self, place: &Place, message: impl Into<String>) {
        self.logged.update(|count| count + 1);
        self.warnings.borrow_mut().add(place, message.into());
    }

    /// Whether `check` logs nothing.
    pub(crate) fn is_silent_on(&self, check: impl FnOnce()) -> bool {
        let before = self.logged.get();
        check();
        self.logged.get() == before
    }

    /// The value, or `None` with its error logged.
    pub(crate) fn check<T>(&self, place: &Place, result: Result<T, String>) -> Option<T> {
        result.map_err(|message| self.error(place, message)).ok()
    }

    /// `loaded` with the warnings, unless there was an error.
    pub(crate) fn finish<T>(self, loaded: Option<T>) -> Result<(T, Vec<Problem>), Problems> {
        let errors = self.errors.into_inner();
        match loaded {
            Some(loaded) if errors.listed.is_empty() => {
                Ok((loaded, self.warnings.into_inner().into_list()))
            }
            _ => Err(Problems {
                unlisted: errors.unlisted,
                listed: errors.into_list(),
            }),
        }
    }
}
