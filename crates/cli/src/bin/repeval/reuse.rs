//! `--reuse`: the earlier runs whose trials a new one takes over.

use std::path::PathBuf;

use repeval_core::text::count;
use repeval_core::{Experiment, Hasher, Model};
use repeval_provider::Endpoint;
use repeval_runner::Route;
use repeval_storage::RunFile;

use crate::exit::Failure;
use crate::{console, locate};

pub(crate) struct EarlierRun {
    path: PathBuf,
    /// Its models, each with the address that it was last called at.
    called: Vec<(Model, String)>,
}

impl EarlierRun {
    pub(crate) fn open(name: &str) -> Result<Self, Failure> {
        let run = RunFile::open(&locate::path(name)?)?;
        let addresses = run
            .last_launch()?
            .map(|launch| launch.base_urls)
            .unwrap_or_default();
        let called = run
            .experiment
            .models
            .iter()
            .filter_map(|model| Some((model.clone(), addresses.get(&model.name)?.clone())));
        Ok(Self {
            path: run.path().to_owned(),
            called: called.collect(),
        })
    }

    /// Returns the run's path. A trial's identity lacks an address that a variable gave, and another host may serve
    /// other weights under the same id.
    pub(crate) fn check(
        self,
        experiment: &Experiment,
        clients: &[Route],
    ) -> Result<PathBuf, Failure> {
        let settings = |model: &Model| model.hash_settings(Hasher::default()).finish();
        let host = |address: &str| {
            Endpoint::parse_base_url(address)
                .ok()
                .and_then(|url| url.host_str().map(str::to_owned))
        };
        for (model, now) in clients.iter().filter_map(|route| {
            Some((
                &experiment.models[route.model],
                route.target.endpoint()?.base_url(),
            ))
        }) {
            for (_, then) in self
                .called
                .iter()
                .filter(|(earlier, then)| then != now && settings(earlier) == settings(model))
            {
                let moved = format!(
                    "{} called `{}` at {then}, and this run would call it at {now}",
                    self.path.display(),
                    model.name
                );
                if host(then) != host(now) {
                    return Err(
                        format!("{moved}; use the same address, or leave --reuse out").into(),
                    );
                }
                console::warn(format!(
                    "{moved}; its replies are reused as the same model's"
                ));
            }
        }
        Ok(self.path)
    }
}

/// Says what a new run has taken over.
pub(crate) fn announce(run: &RunFile) -> Result<(), Failure> {
    match run.reuses()?.iter().map(|reuse| reuse.trials).sum::<u64>() {
        0 => console::warn(
            "no finished trial of --reuse sends the same as one of these, so every call is made; `repeval compare` lists what differs",
        ),
        reused => console::say(format!("Reusing {}, at no cost", count(reused, "trial"))),
    }
    Ok(())
}
