//! The regular expressions of labels and verifiers, which match in time linear in the text.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::{Regex, RegexBuilder};

use crate::text::excerpt;

const MAX_SOURCE_BYTES: usize = 4000;
const MAX_COMPILED_MIB: usize = 2;
/// A suite with a pattern for each of its tasks would otherwise hold them all.
const MAX_KEPT: usize = 1024;
const QUOTED_CHARS: usize = 80;

/// By source. A label is read again for each trial, and compiling costs far more than judging.
static KEPT: LazyLock<Mutex<HashMap<String, Pattern>>> = LazyLock::new(Mutex::default);

/// A compiled regular expression. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Pattern(Arc<Regex>);

#[derive(Debug, thiserror::Error)]
#[error("the pattern `{quoted}` {mistake}")]
pub struct PatternError {
    quoted: String,
    mistake: Mistake,
}

#[derive(Debug, thiserror::Error)]
enum Mistake {
    #[error("is longer than {MAX_SOURCE_BYTES} bytes; shorten it")]
    TooLong,
    #[error(
        "needs more than {MAX_COMPILED_MIB} MiB; lower its counts of repeats, or use [A-Za-z0-9] \
         in place of \\w"
    )]
    TooLarge,
    #[error(
        "has a look-ahead or look-behind, which patterns lack so that none can take exponential \
         time; match that text outside the group instead"
    )]
    LookAround,
    #[error("is not a regular expression: {0}")]
    Syntax(String),
    #[error("has no group: put brackets around the answer, as in 'Answer:\\s*(.+)'")]
    NoGroup,
}

impl Pattern {
    pub fn new(source: &str) -> Result<Self, PatternError> {
        let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pattern) = kept.get(source) {
            return Ok(pattern.clone());
        }
        let regex = compile(source).map_err(|mistake| mistake.of(source))?;
        let pattern = Self(Arc::new(regex));
        if kept.len() == MAX_KEPT {
            kept.clear();
        }
        kept.insert(source.to_owned(), pattern.clone());
        Ok(pattern)
    }

    /// One for `extract`, whose group 1 is the answer.
    pub fn with_group(source: &str) -> Result<Self, PatternError> {
        let pattern = Self::new(source)?;
        // The whole match counts as a group too.
        if pattern.0.captures_len() < 2 {
            return Err(Mistake::NoGroup.of(source));
        }
        Ok(pattern)
    }

    /// `None` if that takes it over a limit.
    pub fn ignoring_case(&self) -> Option<Self> {
        Self::new(&format!("(?i){}", self.0.as_str())).ok()
    }

    pub fn regex(&self) -> &Regex {
        &self.0
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Mistake {
    fn of(self, source: &str) -> PatternError {
        PatternError {
            quoted: excerpt(source, QUOTED_CHARS).into_owned(),
            mistake: self,
        }
    }
}

fn compile(source: &str) -> Result<Regex, Mistake> {
    if source.len() > MAX_SOURCE_BYTES {
        return Err(Mistake::TooLong);
    }
    let compiled = RegexBuilder::new(source)
        .size_limit(MAX_COMPILED_MIB << 20)
        .build();
    compiled.map_err(|error| match error {
        regex::Error::Syntax(drawing) => syntax_mistake(&drawing),
        _ => Mistake::TooLarge,
    })
}

/// The library draws the pattern over several lines, and gives its reason on the last.
fn syntax_mistake(drawing: &str) -> Mistake {
    let last_line = drawing.lines().last().unwrap_or_default();
    let reason = last_line.trim_start_matches("error: ");
    if reason.starts_with("look-around") {
        return Mistake::LookAround;
    }
    Mistake::Syntax(reason.to_owned())
}
