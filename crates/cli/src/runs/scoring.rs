//! Finds the scoring that a name stands for, and says when it is not the run's latest.

use repeval_core::text::choose_from;
use repeval_storage::{RunFile, Scoring};

use super::{LATEST, LocateError};
use crate::event::{Note, Warning};
use crate::{Error, Events};

/// The scoring of that name, or else the frozen one. `latest` is the newest, unless one has that
/// very name.
pub(crate) fn find_scoring(run: &RunFile, name: Option<&str>) -> Result<Scoring, Error> {
    let scorings = run.scorings()?;
    let found = match name {
        Some(name) => scorings.iter().find(|scoring| scoring.name == name),
        None => scorings.first(),
    };
    if let Some(scoring) = found {
        return Ok(scoring.clone());
    }
    if name == Some(LATEST) {
        return Ok(run.latest_scoring()?);
    }
    let name = name.unwrap_or_default().to_owned();
    let names = scorings.iter().map(|scoring| scoring.name.as_str());
    let hint = choose_from(&name, names.chain([LATEST]));
    Err(LocateError::UnknownScoring { name, hint }.into())
}

/// Finds the scoring that the user chose, and mentions any later one.
pub(crate) fn choose_scoring(
    run: &RunFile,
    name: Option<&str>,
    events: &Events,
) -> Result<Scoring, Error> {
    let scoring = find_scoring(run, name)?;
    mention_later_scoring(run, &scoring, events)?;
    Ok(scoring)
}

/// After a rescore, it is easy to believe that the new scoring is the one in use.
pub(crate) fn mention_later_scoring(
    run: &RunFile,
    used: &Scoring,
    events: &Events,
) -> Result<(), Error> {
    let latest = run.latest_scoring()?;
    if latest.id == used.id {
        return Ok(());
    }
    if used.is_post_hoc() {
        events.warn(Warning::OlderScoring {
            used: used.name.clone(),
            latest: latest.name,
        });
    } else {
        events.note(Note::LaterScoring(latest.name));
    }
    Ok(())
}
