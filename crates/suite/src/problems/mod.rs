//! Mistakes and warnings, each with its place.

mod log;

use std::fmt;
use std::sync::Arc;

use repeval_core::text::count;

pub(crate) use self::log::Log;

/// What was read without a mistake.
pub struct Loaded<T> {
    pub value: T,
    pub warnings: Vec<Problem>,
}

/// One mistake or warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    place: Place,
    message: String,
    /// How many more places have the very same problem.
    repeats: usize,
}

impl Problem {
    /// Without its place.
    pub(crate) fn message(&self) -> &str {
        &self.message
    }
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
    /// How many more there were, once the list was full.
    unlisted: usize,
}

impl Problems {
    pub(crate) fn first_message(&self) -> String {
        let first = self.listed.first().map(Problem::message);
        first.unwrap_or_default().to_owned()
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let [only] = self.listed.as_slice()
            && self.unlisted == 0
        {
            return only.fmt(formatter);
        }
        let total = self.listed.len() + self.unlisted;
        write!(formatter, "{}", count(total, "mistake"))?;
        for problem in &self.listed {
            write!(formatter, "\n  {problem}")?;
        }
        if self.unlisted > 0 {
            write!(formatter, "\n  and {} more", self.unlisted)?;
        }
        Ok(())
    }
}

impl std::error::Error for Problems {}

/// A file, or one line of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    file: Arc<str>,
    /// From 1.
    line: Option<usize>,
}

impl Place {
    pub(crate) fn file(name: &str) -> Self {
        Self {
            file: name.into(),
            line: None,
        }
    }

    /// That line of the same file.
    pub(crate) fn at(&self, line: usize) -> Self {
        Self {
            file: self.file.clone(),
            line: Some(line),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(formatter, "{}:{line}", self.file),
            None => formatter.write_str(&self.file),
        }
    }
}

/// What stopped a parser, which knows the line or the row but not the file.
#[derive(Debug)]
pub(crate) struct LineMistake {
    /// From 1.
    pub(crate) line: usize,
    pub(crate) message: String,
}

impl LineMistake {
    pub(crate) fn new(line: usize, message: impl fmt::Display) -> Self {
        Self {
            line,
            message: message.to_string(),
        }
    }

    /// For a mistake of the whole text, which is reported at its first line.
    pub(crate) fn at_start(message: impl fmt::Display) -> Self {
        Self::new(1, message)
    }
}
