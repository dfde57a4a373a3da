//! `history`: a suite's runs over time.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use repeval_core::text::choose_from;
use repeval_report::{Answer, AnswerFormat, HistoryReader, Measure};
use repeval_storage::{RunFile, RunHeading};

use super::Selector;
use crate::event::Warning;
use crate::output::{self, Writer};
use crate::runs::{self, LATEST};
use crate::{Error, Events};

pub struct HistoryOptions {
    /// Its `run` is a suite's name, folder or manifest, or else one of the suite's runs.
    pub suite: Selector,
    /// Where the runs are.
    pub folder: PathBuf,
    /// Only so many runs, the newest.
    pub last: Option<usize>,
    pub metric: Measure,
    /// By the ending of `output`, unless one is named.
    pub format: Option<AnswerFormat>,
    pub output: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error(
        "there is no run in {}; start one with `repeval run SUITE`, or name another --dir",
        .0.display()
    )]
    NoRuns(PathBuf),
    #[error("there is no run of the suite `{suite}` in {}: {hint}", folder.display())]
    UnknownSuite {
        suite: String,
        folder: PathBuf,
        hint: String,
    },
    #[error("no trial of these runs is judged for {0}; choose another --metric")]
    NothingJudged(Measure),
}

struct Found {
    path: PathBuf,
    heading: RunHeading,
}

/// A run that is missing from the history.
struct LeftOut {
    path: PathBuf,
    error: Error,
}

pub fn history(
    options: &HistoryOptions,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<(), Error> {
    // Many runs may be open at once, each through several connections.
    crate::calls::raise_open_file_limit();
    let path = options.output.as_deref();
    let format = output::answer_format(options.format, path)?;
    let mut warnings = Vec::new();
    let found = find_runs(&options.folder, &mut warnings, events);
    let suite = suite_name(options, &found)?;

    let mut reader = HistoryReader::new(options.metric.clone(), options.suite.filter.clone());
    let mut left_out = Vec::new();
    for path in runs_of(&suite, found, options)? {
        if let Err(error) = add_run(&mut reader, &path, options, events) {
            left_out.push(LeftOut { path, error });
        }
    }
    if reader.is_empty()
        && let Some(newest) = left_out.pop()
    {
        return Err(newest.error);
    }
    for run in left_out.into_iter().filter(LeftOut::is_worth_a_warning) {
        let reason = format!("{}: {}", run.path.display(), run.error);
        warnings.push(reason.clone());
        events.warn(Warning::LeftOutOfHistory(reason));
    }

    let history = reader.finish(suite, warnings);
    if history.lacks_metric() {
        return Err(HistoryError::NothingJudged(options.metric.clone()).into());
    }
    output::write_text(path, writer, &history.render(format)?)
}

/// Those of every suite, the oldest first. One that cannot be read may be of the suite in question.
fn find_runs(folder: &Path, warnings: &mut Vec<String>, events: &Events) -> Vec<Found> {
    let mut found = Vec::new();
    for path in runs::run_files(folder) {
        match RunFile::peek(&path) {
            Ok(heading) => found.push(Found { path, heading }),
            Err(error) => {
                warnings.push(error.to_string());
                events.warn(Warning::UnreadableRun(error));
            }
        }
    }
    found.sort_by(|a, b| a.heading.created_at.cmp(&b.heading.created_at));
    found
}

fn suite_name(options: &HistoryOptions, found: &[Found]) -> Result<String, Error> {
    let name = &options.suite.run;
    let path = Path::new(name);
    if RunFile::is_one(path) {
        return Ok(RunFile::peek(path)?.suite);
    }
    if path.is_file() || path.join("suite.toml").is_file() {
        return Ok(repeval_suite::load_name(path)?);
    }
    let of_that_suite = found.iter().find(|run| run.heading.suite == *name);
    let is_meant = |run: &&Found| name == LATEST || run.path.file_stem() == Some(name.as_ref());
    let run = of_that_suite.or_else(|| found.iter().rfind(is_meant));
    Ok(run.map_or(name, |run| &run.heading.suite).clone())
}

fn runs_of(
    suite: &str,
    mut found: Vec<Found>,
    options: &HistoryOptions,
) -> Result<Vec<PathBuf>, HistoryError> {
    let folder = options.folder.clone();
    if found.is_empty() {
        return Err(HistoryError::NoRuns(folder));
    }
    let suites: BTreeSet<&str> = found.iter().map(|run| run.heading.suite.as_str()).collect();
    if !suites.contains(suite) {
        return Err(HistoryError::UnknownSuite {
            suite: suite.to_owned(),
            folder,
            hint: choose_from(suite, suites),
        });
    }
    found.retain(|run| run.heading.suite == suite);
    let older = found
        .len()
        .saturating_sub(options.last.unwrap_or(usize::MAX));
    Ok(found.into_iter().skip(older).map(|run| run.path).collect())
}

fn add_run(
    reader: &mut HistoryReader,
    path: &Path,
    options: &HistoryOptions,
    events: &Events,
) -> Result<(), Error> {
    let run = runs::snapshot(path, events)?;
    let scoring = runs::find_scoring(&run, options.suite.scoring.as_deref())?;
    Ok(reader.add(run, scoring)?)
}

impl LeftOut {
    /// A run without the model or the tasks that were asked for is merely not part of the question.
    fn is_worth_a_warning(&self) -> bool {
        !matches!(
            self.error,
            Error::Report(repeval_report::Error::SidePicksNothing { .. })
        )
    }
}
