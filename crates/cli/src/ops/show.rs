//! `show`: one trial, or a list of those that a name fits.

use std::path::Path;

use repeval_report::{Bodies, Document, list_trials, show_trial};
use repeval_storage::RunFile;

use crate::event::Note;
use crate::{Error, Events, runs};

pub struct ShowOptions {
    pub run: String,
    /// The frozen one, unless another is named.
    pub scoring: Option<String>,
    /// A trial's id or the start of it, `TASK`, or `FAMILY/TASK`.
    pub trial: String,
    /// Whether to show each request and response body.
    pub raw: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("the run has no trial or task `{0}`; `repeval export --table trials` lists them")]
pub struct NoSuchTrial(String);

/// A list of more trials than this is no help in choosing one.
const MOST_LISTED: usize = 200;

pub fn show(options: ShowOptions, events: &Events) -> Result<Document, Error> {
    if options.run == runs::LATEST && RunFile::is_one(Path::new(&options.trial)) {
        return list_failures(&options.trial, options.scoring.as_deref(), events);
    }
    let run = runs::snapshot_named(&options.run, events)?;
    let scoring = runs::choose_scoring(&run, options.scoring.as_deref(), events)?;
    let bodies = if options.raw {
        Bodies::Shown
    } else {
        Bodies::Hidden
    };
    match run.find_trials(&options.trial)?.as_slice() {
        [] => Err(NoSuchTrial(options.trial).into()),
        [only] => Ok(show_trial(&run, &scoring, *only, bodies)?),
        several => {
            events.note(Note::SeveralTrials {
                name: options.trial,
                trials: several.len(),
            });
            let listed = &several[..several.len().min(MOST_LISTED)];
            Ok(list_trials(&run, &scoring, listed)?)
        }
    }
}

/// For a run file that is given without a trial.
fn list_failures(run: &str, scoring: Option<&str>, events: &Events) -> Result<Document, Error> {
    let run = runs::snapshot_named(run, events)?;
    let scoring = runs::choose_scoring(&run, scoring, events)?;
    let mut failed = run.failed_trials(scoring.id)?;
    events.note(Note::FailedTrials(failed.len()));
    failed.truncate(MOST_LISTED);
    Ok(list_trials(&run, &scoring, &failed)?)
}
