//! `list`: the runs in a folder.

use std::path::Path;
use std::sync::Arc;

use repeval_core::{Experiment, Spending};
use repeval_storage::Counts;

use crate::event::Warning;
use crate::{Events, runs};

pub struct ListedRun {
    pub name: String,
    pub created_at: String,
    pub counts: Counts,
    pub spending: Spending,
    pub scorings: Vec<String>,
    pub experiment: Arc<Experiment>,
}

/// The oldest comes first. A run that cannot be read is a warning, so that it hides no other.
pub fn list(folder: &Path, events: &Events) -> Vec<ListedRun> {
    let mut listed = Vec::new();
    for path in runs::run_files(folder) {
        match read(&path, events) {
            Ok(run) => listed.push(run),
            Err(error) => events.warn(Warning::UnreadableRun(error)),
        }
    }
    listed.sort_by(|a, b| a.created_at.cmp(&b.created_at));
    listed
}

fn read(path: &Path, events: &Events) -> repeval_storage::Result<ListedRun> {
    let run = runs::snapshot(path, events)?;
    let counts = run.counts()?;
    let scorings = run.scorings()?;
    Ok(ListedRun {
        name: run.name(),
        created_at: run.created_at.clone(),
        counts,
        spending: run.spending()?,
        scorings: scorings.into_iter().map(|scoring| scoring.name).collect(),
        experiment: run.experiment.clone(),
    })
}
