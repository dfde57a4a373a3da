//! `--reuse`: the earlier runs whose trials a new one takes over.

use std::path::PathBuf;

use repeval_core::Experiment;
use repeval_core::identity::settings_hash;
use repeval_provider::Endpoint;
use repeval_runner::Route;
use repeval_storage::RunFile;

use super::RunError;
use crate::event::{Note, Warning};
use crate::{Error, Events, runs};

/// A model that an earlier run called at another address.
#[derive(Debug, thiserror::Error)]
#[error("{} called `{model}` at {then}, and this run would call it at {now}", run.display())]
pub struct MovedModel {
    run: PathBuf,
    model: String,
    then: String,
    now: String,
}

pub(super) struct EarlierRun {
    pub(super) path: PathBuf,
    called: Vec<CalledModel>,
}

struct CalledModel {
    /// The hash of its settings under each condition.
    settings: Vec<String>,
    /// Where it was last called.
    base_url: String,
}

impl EarlierRun {
    pub(super) fn open_all(names: &[String], events: &Events) -> Result<Vec<Self>, Error> {
        names.iter().map(|name| Self::open(name, events)).collect()
    }

    fn open(name: &str, events: &Events) -> Result<Self, Error> {
        let run = runs::open_to_read(&runs::locate(name, events)?, events)?;
        if run.experiment.import.is_some() {
            events.warn(Warning::SourceImported(run.path().to_owned()));
        }
        if !run.open_batches()?.is_empty() {
            events.warn(Warning::SourceWaitsForBatch(run.path().to_owned()));
        }
        let launch = run.last_launch()?;
        let base_urls = launch.map(|launch| launch.base_urls).unwrap_or_default();
        let mut called = Vec::new();
        for (index, model) in run.experiment.models.iter().enumerate() {
            if let Some(base_url) = base_urls.get(&model.name) {
                called.push(CalledModel {
                    settings: settings_of(&run.experiment, index),
                    base_url: base_url.clone(),
                });
            }
        }
        let path = run.path().to_owned();
        Ok(Self { path, called })
    }

    /// A trial's identity lacks an address that a variable gave, and another host may serve other
    /// weights under the same id.
    pub(super) fn check_addresses(
        &self,
        experiment: &Experiment,
        routes: &[Route],
        events: &Events,
    ) -> Result<(), RunError> {
        for route in routes {
            let Some(endpoint) = route.target.endpoint() else {
                continue;
            };
            for moved in self.moves(experiment, route.model, endpoint.base_url()) {
                if host(&moved.then) != host(&moved.now) {
                    return Err(RunError::ReuseFromOtherHost(moved));
                }
                events.warn(Warning::ReusedFromOtherAddress(moved));
            }
        }
        Ok(())
    }

    /// Where this run called the same model, other than at `base_url`.
    fn moves(&self, experiment: &Experiment, model: usize, base_url: &str) -> Vec<MovedModel> {
        let settings = settings_of(experiment, model);
        self.called
            .iter()
            .filter(|called| called.base_url != base_url)
            .filter(|called| called.settings.iter().any(|hash| settings.contains(hash)))
            .map(|called| MovedModel {
                run: self.path.clone(),
                model: experiment.models[model].name.clone(),
                then: called.base_url.clone(),
                now: base_url.to_owned(),
            })
            .collect()
    }
}

fn settings_of(experiment: &Experiment, model: usize) -> Vec<String> {
    let cells = experiment.cells_of(model).into_iter();
    cells.map(|cell| settings_hash(experiment, cell)).collect()
}

/// Tells what a new run has taken over.
pub(super) fn announce(run: &RunFile, events: &Events) -> Result<(), Error> {
    for model in &run.experiment.models {
        if model.lacks_a_version() {
            events.warn(Warning::NoVersionToReuse(model.name.clone()));
        }
    }
    let trials: u64 = run.reuses()?.iter().map(|reuse| reuse.trials).sum();
    let replies = run.reused_judge_replies()?;
    if replies > 0 {
        events.note(Note::ReusingJudge { replies });
    }
    if trials == 0 {
        events.warn(Warning::NothingReused);
        return Ok(());
    }
    events.note(Note::Reusing { trials });
    for source in run.reuse_sources()? {
        if source.trials == Some(0) {
            events.warn(Warning::NothingReusedFrom(source.path));
        }
    }
    Ok(())
}

fn host(base_url: &str) -> Option<String> {
    let url = Endpoint::parse_base_url(base_url).ok()?;
    url.host_str().map(str::to_owned)
}
