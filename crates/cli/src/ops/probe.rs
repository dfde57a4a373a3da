//! `probe`: measures what each model's provider enforces, and adds it to a file of capabilities.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use repeval_core::{Limits, Model, SamplingChanges};
use repeval_runner::Route;
use repeval_runner::probe::{self as prober, Capabilities, Outcome, Probe, Settings, Tested};
use repeval_suite::{ModelNameError, SuiteModels};
use serde_json::json;

use crate::event::Note;
use crate::output::{self, Writer};
use crate::{Error, Events, calls, suite};

pub struct ProbeOptions {
    pub suite: Option<PathBuf>,
    /// Names from the suite, or `PROVIDER/MODEL`. With none, all of the suite's are probed.
    pub models: Vec<String>,
    /// The file that the results are added to.
    pub out: PathBuf,
    /// Whether to probe schema features one by one, too.
    pub keywords: bool,
    /// Whether to ask for streams, also of models that have no `stream = true`.
    pub stream: bool,
    pub samples: usize,
    /// In place of each model's settings.
    pub sampling: SamplingChanges,
    /// Keys may go to these hosts, though only the suite names them.
    pub hosts: Vec<String>,
}

pub struct ProbedModel {
    pub name: String,
    pub probe: Probe,
    /// Since the model's earlier probes.
    pub changes: Vec<Change>,
}

pub enum Change {
    FirstProbe,
    ModelGone,
    ModelBack,
    /// `subject` is an output mode or a schema feature.
    Outcome {
        subject: String,
        before: Outcome,
        before_at: jiff::Timestamp,
        now: Outcome,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum ProbeError {
    #[error(transparent)]
    BadModel(ModelNameError),
    #[error("the suite names no model; pass --model PROVIDER/MODEL")]
    NoModel,
    #[error(
        "a probe asks what a model's API enforces, and a target has none; name a model with --model"
    )]
    OnlyTargets,
    #[error("`{0}` is the embedded model, which does not stream; leave out --stream")]
    CannotStream(String),
}

/// Calls go one at a time, so a run's patience would make a probe of a dead provider slow.
const MOST_RETRIES: u32 = 2;

impl ProbedModel {
    /// That a model does not exist is a finding, and no stop.
    pub fn stopped_early(&self) -> bool {
        self.probe.error.is_some() && !self.probe.missing
    }
}

pub async fn probe(
    options: ProbeOptions,
    writer: &mut Writer<'_>,
    events: &Events,
) -> Result<Vec<ProbedModel>, Error> {
    let SuiteModels { mut models, limits } = subjects(&options)?;
    for model in &mut models {
        if options.stream && !model.provider.can_stream() {
            return Err(ProbeError::CannotStream(model.name.clone()).into());
        }
        model.stream |= options.stream;
        *model = model.clone().with_changes(&options.sampling);
    }
    let mut capabilities = if options.out.exists() {
        suite::read_capabilities(&options.out)?
    } else {
        Capabilities::default()
    };
    let all: Vec<_> = (0..models.len()).collect();
    let routes =
        calls::connect(&mut models, &all, &options.hosts, &BTreeMap::new(), events).await?;
    // A path that cannot be written fails before anything is paid for.
    save(&capabilities, &options.out, writer)?;

    let settings = Settings {
        samples: options.samples,
        keywords: options.keywords,
        timeout: Duration::from_secs_f64(limits.timeout_s),
        retries: limits.retries.min(MOST_RETRIES),
    };
    let mut probed = Vec::new();
    for route in &routes {
        let model = &models[route.model];
        let probe = probe_model(model, route, &settings, events).await;
        let changes = changes_since(&capabilities, model, &probe);
        capabilities.probes.push(probe.clone());
        save(&capabilities, &options.out, writer)?;
        let manner = if model.stream { " (streamed)" } else { "" };
        probed.push(ProbedModel {
            name: format!("{}{manner}", model.name),
            probe,
            changes,
        });
    }
    Ok(probed)
}

fn subjects(options: &ProbeOptions) -> Result<SuiteModels, Error> {
    if let Some(suite) = &options.suite {
        let mut subjects = repeval_suite::load_models(suite, &options.models)?;
        if Model::are_all_applications(&subjects.models) {
            return Err(ProbeError::OnlyTargets.into());
        }
        subjects
            .models
            .retain(|model| !model.provider.is_application());
        if subjects.models.is_empty() {
            return Err(ProbeError::NoModel.into());
        }
        return Ok(subjects);
    }
    let mut models = Vec::new();
    for name in &options.models {
        models.push(repeval_suite::parse_model_flag(name).map_err(ProbeError::BadModel)?);
    }
    let limits = Limits::default();
    Ok(SuiteModels { models, limits })
}

async fn probe_model(model: &Model, route: &Route, settings: &Settings, events: &Events) -> Probe {
    let on_result = |subject: &str, tested: &Tested| {
        events.note(Note::Probed {
            model: model.name.clone(),
            subject: subject.to_owned(),
            tested: tested.clone(),
        });
    };
    prober::probe(model, route.target.as_ref(), settings, &on_result).await
}

fn save(capabilities: &Capabilities, path: &Path, writer: &mut Writer<'_>) -> Result<(), Error> {
    output::write_text(Some(path), writer, &format!("{:#}\n", json!(capabilities)))
}

fn changes_since(earlier: &Capabilities, model: &Model, now: &Probe) -> Vec<Change> {
    let Some(last) = earlier.of(model).next() else {
        return vec![Change::FirstProbe];
    };
    if !last.missing && now.missing {
        return vec![Change::ModelGone];
    }
    if last.missing && !now.missing && now.error.is_none() {
        return vec![Change::ModelBack];
    }
    now.results()
        .filter_map(|(subject, tested)| change_of(subject, tested.outcome, earlier.of(model)))
        .collect()
}

/// Compares with the newest of the `earlier` probes that settled `subject`.
fn change_of<'a>(
    subject: String,
    now: Outcome,
    earlier: impl Iterator<Item = &'a Probe>,
) -> Option<Change> {
    for probe in earlier {
        let Some((_, tested)) = probe.results().find(|(name, _)| *name == subject) else {
            continue;
        };
        if tested.outcome == Outcome::Unknown {
            continue;
        }
        if tested.outcome == now {
            return None;
        }
        return Some(Change::Outcome {
            subject,
            before: tested.outcome,
            before_at: probe.probed_at,
            now,
        });
    }
    None
}
